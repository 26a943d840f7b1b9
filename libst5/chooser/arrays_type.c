/* Finds the items in bare bytes. Read at their true size, place and byte order, the differences
 * between items have the fewest significant bits. */
#include "chooser/arrays.h"

#include <stdlib.h>

#define TYPE_DISTANCE 48U /* in bytes: the same channel, in most layouts that have several */
#define TYPE_BYTES 128U   /* of each place */
#define FAR_LAG 31U

/* In 16ths of a bit, with four bits for each token. Zeros at the bottom of items are all but free,
 * or a float's zero byte would pass for the top of the item before. */
INLINE u32 difference_cost(u32 size, const u8 *items, u32 count, u32 distance, bool is_big_endian)
{
    u32 cost = 0;
    for (u32 index = 0; index < count; index++) {
        const u64 a = in_byte_order(load_item(items, size, index), size, is_big_endian);
        const u64 b = in_byte_order(load_item(items + distance, size, index), size, is_big_endian);
        const u32 zeros = trailing_zeros(a | b | (u64)1 << 63);
        const u32 bits = residual_length(b - a, size) + 3 - zeros;
        cost += 16 + ((16 * bits + (zeros >= 8)) & (0U - (a != b)));
    }
    return cost;
}

static u32 compared_bytes(const byte_sample *sample)
{
    const u32 spare = TYPE_DISTANCE + MAX_ITEM_SIZE;
    return min_u32(max_u32(sample->place_bytes, spare) - spare, TYPE_BYTES);
}

/* How much the bytes at each place in a word change, less their top bits: a sign is noise. */
typedef struct byte_changes {
    u32 each[MAX_ITEM_SIZE];
    u32 least;
    u32 most;
} byte_changes;

static byte_changes measure_changes(const byte_sample *sample)
{
    byte_changes changes = {.least = UINT32_MAX};
    for (u32 place = 0; place < sample->places; place++) {
        const u8 *bytes = sample->bytes + place * sample->place_bytes;
        for (u32 at = 0; at < compared_bytes(sample); at++)
            changes.each[at % MAX_ITEM_SIZE] +=
                residual_length(2 * (u64)(bytes[at + TYPE_DISTANCE] - bytes[at]), 1);
    }
    for (u32 k = 0; k < MAX_ITEM_SIZE; k++) {
        changes.least = min_u32(changes.least, changes.each[k]);
        changes.most = max_u32(changes.most, changes.each[k]);
    }
    return changes;
}

/* Items are no longer than the period of the changes, and their top byte is among the quiet ones.
 */
static bool is_plausible(const byte_changes *changes, item_type type)
{
    const u32 top = (type.head + (type.is_big_endian ? 0 : type.size - 1U)) % MAX_ITEM_SIZE;
    bool has_period = false;
    for (u32 k = 0; k < MAX_ITEM_SIZE - type.size / 2U; k++)
        has_period |= (u32)abs((int)(changes->each[k] - changes->each[k + type.size / 2])) >
                      changes->most / 8;
    return type.size == 1 ||
           (type.size != 3 && has_period &&
            changes->each[top] <= changes->most - (changes->most - changes->least) / 4);
}

static u32 type_cost(const byte_sample *sample, item_type type, u32 distance)
{
    const u32 bytes = compared_bytes(sample);
    u32 cost = 0;
    for (u32 place = 0; place < sample->places; place += 1 + (sample->places > MOST_PLACES / 2))
        WITH_ITEM_SIZE(type.size,
                       cost += difference_cost(
                           item_size, sample->bytes + place * sample->place_bytes + type.head,
                           bytes / type.size, distance, type.is_big_endian));
    return cost;
}

/* A float is seldom tiny as an integer, and an integer's neighbours pass through zero, or through
 * the middle of its range, by small steps. */
static bool looks_like_floats(const byte_sample *sample, item_type type)
{
    const u32 size = type.size, count = (sample->place_bytes - type.head) / size,
              top = 8 * size - 1;
    u32 tiny = 0, nonzero = 0, crossings = 0, gentle = 0;
    for (u32 place = 0; place < sample->places; place++) {
        const u8 *items = sample->bytes + place * sample->place_bytes + type.head;
        u64 before = 0;
        for (u32 index = 0; index < min_u32(count, TYPE_BYTES / 4); index++) {
            const u64 bits = in_byte_order(load_item(items, size, index), size, type.is_big_endian);
            const bool crosses = index > 0 && (bits ^ before) >> top;
            nonzero += bits != 0;
            tiny += bits != 0 && residual_length(bits, size) < top - 2;
            crossings += crosses;
            gentle += crosses && residual_length(bits - before, size) < top - 1;
            before = bits;
        }
    }
    return size > 1 && 2 * tiny < nonzero && 2 * gentle <= crossings;
}

item_type find_item_type(const byte_sample *sample, item_type hint, bool binds)
{
    static const u8 sizes[] = {1, 2, 3, 4, MAX_ITEM_SIZE};
    const byte_changes changes = measure_changes(sample);
    item_type best = {.size = 1};
    u32 least = UINT32_MAX;
    binds = binds && hint.size <= sample->place_bytes && hint.size > 0;
    for (const u8 *size = sizes; size < sizes + COUNT_OF(sizes); size++) {
        for (u32 k = 0; k < (*size > 1 ? 2U * *size : 1); k++) {
            const item_type type = {*size, (u8)(k / 2), 0, (u8)(k % 2)};
            const bool is_hinted = *size == hint.size && type.is_big_endian == hint.is_big_endian;
            if (type.head + *size > sample->place_bytes ||
                !(is_hinted || (!binds && is_plausible(&changes, type))))
                continue;
            /* Most arrays are aligned, and most hints are right. */
            u32 cost =
                min_u32(type_cost(sample, type, *size), type_cost(sample, type, TYPE_DISTANCE));
            cost += cost / 128 * ((type.head % 4 != 0) + !is_hinted);
            best = cost < least ? type : best;
            least = min_u32(cost, least);
        }
    }
    best.is_float = binds ? hint.is_float : looks_like_floats(sample, best);
    return best;
}

INLINE void read_place(u32 size, const u8 *items, item_type type, u32 count, u64 *numbers)
{
    for (u32 index = 0; index < count; index++)
        numbers[index] = number_of_item(load_item(items, size, index), size, type);
}

void read_numbers(const byte_sample *sample, item_type type, u32 places, number_sample *numbers)
{
    const u32 count = min_u32((sample->place_bytes - type.head) / type.size, PLACE_ITEMS);
    numbers->places = min_u32(sample->places, places);
    numbers->place_items = count;
    numbers->item_size = type.size;
    for (u32 k = 0; k < numbers->places; k++) {
        const u8 *place =
            sample->bytes + k * sample->places / numbers->places * sample->place_bytes;
        WITH_ITEM_SIZE(type.size, read_place(item_size, place + type.head, type, count,
                                             numbers->numbers + k * count));
    }
}

u32 nearest_lag(const number_sample *sample, u32 gain)
{
    const u32 end = min_u32(sample->place_items, FAR_LAG + 1 + PLACE_ITEMS / 2);
    u32 lengths[LONGEST_SHORT_ROW + 1] = {0}, changes = 0; /* the first is for FAR_LAG */
    for (u32 place = 0; place < sample->places; place++) {
        const u64 *numbers = sample->numbers + place * sample->place_items;
        for (u32 index = FAR_LAG; index < end; index++) {
            changes += numbers[index] != numbers[index - FAR_LAG];
            UNROLL
            for (u32 lag = 0; lag <= LONGEST_SHORT_ROW; lag++)
                lengths[lag] += residual_length(
                    numbers[index] - numbers[index - (lag ? lag : FAR_LAG)], sample->item_size);
        }
    }
    u32 best = 0;
    for (u32 lag = 1; lag <= LONGEST_SHORT_ROW; lag++)
        if (lengths[lag] + changes * gain / ONE_BIT_PRICE < lengths[best])
            best = lag;
    return best;
}
