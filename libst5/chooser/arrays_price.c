/* What planes, ranks and tokens would make of a sample. */
#include "chooser/arrays.h"

#define NOISE_PRICE (7 * ONE_BIT_PRICE + 210)
#define STRING_BYTES 6U

/* In 256ths of a bit. A sample looks more skewed than its source by about 0.72 bits for each
 * value that occurs. */
static u32 source_entropy(const u32 counts[256])
{
    u32 present = 0;
    for (u32 byte = 0; byte < 256; byte++)
        present += counts[byte] > 0;
    return ONE_BIT_PRICE * (u32)entropy_bits(counts, 256) + 185 * (present - (present > 0));
}

/* Returns the number of bytes in each plane. */
static u32 count_planes(const byte_sample *sample, item_type type, u32 counts[MAX_ITEM_SIZE][256])
{
    const u32 words = (sample->place_bytes - type.head) / MAX_ITEM_SIZE;
    for (u32 place = 0; place < sample->places; place++) {
        for (u32 word = 0; word < words; word++) {
            u64 bits = load_item(sample->bytes + place * sample->place_bytes + type.head, 8, word);
            bits = type.is_float ? pairs_rotated_left(bits) : bits;
            UNROLL
            for (u32 k = 0; k < MAX_ITEM_SIZE; k++)
                counts[k][bits >> 8 * k & 255]++;
        }
    }
    return sample->places * words;
}

static plane_trial price_planes(u32 counts[MAX_ITEM_SIZE][256], u32 plane_bytes, item_type type)
{
    plane_trial trial = {.type = type};
    for (u32 k = 0; k < type.size; k++) {
        const u32 price = source_entropy(counts[k]) / plane_bytes;
        trial.noise |= (u32)(price >= NOISE_PRICE) << k;
        trial.byte_price += price >= NOISE_PRICE ? 8 * ONE_BIT_PRICE : price;
    }
    trial.byte_price /= type.size;
    return trial;
}

/* Wider items than the type's suit a file that has several types. */
plane_trial try_planes(const byte_sample *sample, item_type type, bool binds)
{
    u32 counts[MAX_ITEM_SIZE][256] = {{0}};
    u32 plane_bytes = max_u32(count_planes(sample, type, counts), 1);
    const u32 margin = ONE_BIT_PRICE / sample->places, own_size = max_u32(type.size, 2);
    plane_trial best = {.byte_price = 8 * ONE_BIT_PRICE};
    for (u32 size = MAX_ITEM_SIZE; size >= 2; size /= 2, plane_bytes *= 2) {
        const item_type wide = {(u8)size, (u8)(type.head % size), type.is_float, 0};
        const bool is_own = size >= own_size && size < 2 * own_size;
        if (wide.head + size <= sample->place_bytes && (is_own || !binds)) {
            const plane_trial trial = price_planes(counts, plane_bytes, wide);
            best = binds || trial.byte_price <= best.byte_price + margin ? trial : best;
        }
        for (u32 k = 0; k < size / 2; k++)
            for (u32 byte = 0; byte < 256; byte++)
                counts[k][byte] += counts[k + size / 2][byte];
    }
    return best;
}

/* Returns the indexes of the numbers, in their order as signed integers. */
static const u16 *sort_numbers(const number_sample *sample, rank_scratch *scratch)
{
    const u32 count = sample->places * sample->place_items;
    const u64 sign = (u64)1 << (8 * sample->item_size - 1);
    for (u32 index = 0; index < count; index++)
        scratch->orders[0][index] = (u16)index;
    for (u32 pass = 0; pass < sample->item_size; pass++) {
        const u16 *from = scratch->orders[pass % 2];
        u16 starts[257] = {0}, *to = scratch->orders[1 - pass % 2];
        for (u32 index = 0; index < count; index++)
            starts[1 + ((sample->numbers[index] ^ sign) >> 8 * pass & 255)]++;
        for (u32 digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (u32 k = 0; k < count; k++)
            to[starts[(sample->numbers[from[k]] ^ sign) >> 8 * pass & 255]++] = from[k];
    }
    return scratch->orders[sample->item_size % 2];
}

/* Where any value may occur, two that differ by one are twice as likely as two that are equal. The
 * values not seen are guessed from those seen once and twice, as Chao does for species. A run of
 * equal items is one sighting. */
rank_trial try_ranks(number_sample *sample, u32 item_count, rank_scratch *scratch)
{
    const u32 count = sample->places * sample->place_items;
    const u16 *order = sort_numbers(sample, scratch);
    u64 *numbers = sample->numbers;
    u32 distinct = 0, adjacent = 0, once = 0, twice = 0;
    for (u32 k = 0, sightings = 1; k < count; k++) {
        const u64 gap = k + 1 < count ? numbers[order[k + 1]] - numbers[order[k]] : 2;
        const bool is_last = gap != 0;
        distinct += is_last;
        adjacent += gap == 1;
        once += is_last & (sightings == 1);
        twice += is_last & (sightings == 2);
        sightings = is_last ? 1 : sightings + (order[k + 1] != order[k] + 1);
    }
    const u32 recurring = distinct - once;
    const u32 values = min_u32(distinct + once * once / (2 * twice + 2), item_count);
    const rank_trial trial = {recurring >= 6 && recurring > 2 * adjacent, once < count / 8, values,
                              fixed_log2(values) - fixed_log2(distinct)};
    u64 last = numbers[order[0]];
    for (u32 k = 0, rank = 0; k < count && trial.is_sparse; k++) {
        rank += numbers[order[k]] != last;
        last = numbers[order[k]];
        numbers[order[k]] = rank;
    }
    return trial;
}

u32 guess_token_price(const number_sample *sample, u32 lag, u32 hidden_price)
{
    u32 lengths = 0, changes = 0;
    for (u32 place = 0; place < sample->places; place++) {
        const u64 *numbers = sample->numbers + place * sample->place_items;
        for (u32 index = lag; index < sample->place_items; index++) {
            lengths += residual_length(numbers[index] - numbers[index - lag], sample->item_size);
            changes += numbers[index] != numbers[index - lag];
        }
    }
    return (lengths * ONE_BIT_PRICE + changes * (3 * ONE_BIT_PRICE / 2 + hidden_price)) /
           max_u32(sample->places * (sample->place_items - lag), 1);
}

INLINE void count_tokens(u32 size, const u8 *own, const u8 *above, u32 items, item_type type,
                         u32 counts[MAX_DIFFERENCES + 1][256])
{
    u64 last[MAX_DIFFERENCES + 1] = {0};
    for (u32 index = 0; index < items + MAX_DIFFERENCES; index++) {
        u64 residual = number_of_item(load_item(own, size, index), size, type);
        if (above)
            residual -= number_of_item(load_item(above, size, index), size, type);
        UNROLL
        for (u32 k = 0; k <= MAX_DIFFERENCES; k++) {
            const u64 before = last[k];
            counts[k][token_of(fold_sign(sign_extended(residual, size)))] +=
                index >= MAX_DIFFERENCES;
            last[k] = residual;
            residual -= before;
        }
    }
}

void price_tokens(const run_pairs *runs, item_type type, u32 prices[MAX_DIFFERENCES + 1])
{
    u32 counts[MAX_DIFFERENCES + 1][256] = {{0}};
    for (u32 k = 0; k < runs->count; k++)
        WITH_ITEM_SIZE(type.size, count_tokens(item_size, runs->own[k], runs->above[k], runs->items,
                                               type, counts));
    for (u32 k = 0; k <= MAX_DIFFERENCES; k++) {
        u32 price = source_entropy(counts[k]);
        for (u32 token = PLAIN_TOKENS; token < 256; token++)
            price += counts[k][token] * raw_bits_of_token(token) * ONE_BIT_PRICE;
        prices[k] = price / (runs->count * runs->items);
    }
}

u32 repeated_share(const byte_sample *sample, u32 item_size, u32 seen[STRING_SLOTS])
{
    const u32 size = sample->places * sample->place_bytes, unused = 64 - 8 * STRING_BYTES;
    u32 repeats = 0;
    memset(seen, 0, STRING_SLOTS * sizeof *seen);
    for (u32 at = item_size; at < size; at++) {
        const u64 string = load_u64(sample->bytes, at) << unused;
        const u64 hash = (string >> unused) * 0x9E3779B97F4A7C15ULL;
        u32 *slot = &seen[hash >> 52];
        repeats += (*slot == (u32)(hash >> 20)) &
                   (string != load_u64(sample->bytes, at - item_size) << unused);
        *slot = (u32)(hash >> 20);
    }
    return 256 * repeats / size;
}
