/* A column is priced by its gaps: how far each byte is from its last occurrence. Where a byte has
 * the probability p, the harmonic number below its gap averages -ln p (Coron's form of Maurer's
 * test), so the gaps follow a changing source as an adaptive coder does, with nothing to learn.
 *
 * The digits that pass k + 1 of a radix sort scatters are the column of order k. So one sort prices
 * every order. Prefix doubling goes on from there as far as the shortest match, which stands for
 * the full transform. */
#include "chooser/estimate.h"

#include <string.h>

#define MARGIN (MIN_MATCH + 1) /* of the sample's end, copied in front of it */
#define PRICE_ONE 256U
#define LONGEST_GAP 1024U

/* By the rows between two equal bytes. They are near the harmonic numbers, and a little above, as
 * the coders are. */
// clang-format off
static const u16 gap_prices[LONGEST_GAP + 1] = {
    6, 400, [2 ... 3] = 640, [4 ... 7] = 900, [8 ... 15] = 1180, [16 ... 31] = 1460,
    [32 ... 63] = 1740, [64 ... 127] = 2010, [128 ... 255] = 2280, [256 ... 511] = 2540,
    [512 ... 1023] = 2700, 2850};
// clang-format on

typedef struct sample_sort {
    const u8 *text; /* cyclic, as far back as MARGIN */
    u32 size;
    u32 *rows; /* positions, sorted by the bytes before them, the earliest of those first */
    u32 *next_rows;
    u32 starts[256];
} sample_sort;

u32 fixed_log2(u32 value)
{
    const u32 whole = 31 - (u32)__builtin_clz(value | 1);
    const u32 part = value << (31 - whole) >> 15 & 0xFFFF;
    /* A parabola corrects the straight line between two powers to within 0.008. */
    return whole * 256 + ((part + (part * (65536 - part) >> 16) * 89 / 256 + 128) >> 8);
}

u64 entropy_bits(const u32 *counts, u32 symbols)
{
    u32 total = 0;
    u64 known = 0;
    for (u32 symbol = 0; symbol < symbols; symbol++) {
        total += counts[symbol];
        if (counts[symbol] > 1)
            known += (u64)counts[symbol] * fixed_log2(counts[symbol]);
    }
    return ((u64)total * fixed_log2(total) - known) / 256;
}

static void count_bytes(const u8 *bytes, u32 size, u32 counts[256])
{
    /* Alternate counters, so that a run does not wait on its own increments. */
    u32 odd[256] = {0};
    memset(counts, 0, sizeof odd);
    for (u32 i = 1; i < size; i += 2) {
        counts[bytes[i - 1]]++;
        odd[bytes[i]]++;
    }
    if (size % 2)
        counts[bytes[size - 1]]++;
    for (u32 byte = 0; byte < 256; byte++)
        counts[byte] += odd[byte];
}

u64 unsorted_bits(const u8 *bytes, u32 size)
{
    u32 counts[256];
    count_bytes(bytes, size, counts);
    return entropy_bits(counts, 256);
}

static void begin_sort(sample_sort *sort, stream_sample sample, bool is_reversed, u32 *scratch)
{
    const u32 size = sample.size;
    u8 *text = (u8 *)(scratch + 4 * (size_t)size) + MARGIN;
    *sort = (sample_sort){.text = text, .size = size, .rows = scratch, .next_rows = scratch + size};
    for (u32 i = 0; i < size; i++) {
        text[i] = sample.bytes[is_reversed ? size - 1 - i : i];
        scratch[i] = i;
    }
    for (u8 *at = text - 1; at >= text - MARGIN; at--)
        *at = at[size];
    u32 counts[256];
    count_bytes(text, size, counts);
    for (u32 byte = 1; byte < 256; byte++)
        sort->starts[byte] = sort->starts[byte - 1] + counts[byte - 1];
}

static void swap_rows(sample_sort *sort)
{
    u32 *const rows = sort->rows;
    sort->rows = sort->next_rows;
    sort->next_rows = rows;
}

INLINE u32 price_of_gap(u32 gap)
{
    return gap_prices[min_u32(gap, LONGEST_GAP)];
}

/* Of the rows, which are sorted to `order`. Sorting them one deeper as well doubles its time. */
INLINE u32 price_column(sample_sort *sort, u32 order, bool sorts)
{
    const u8 *column = sort->text - order - 1;
    const u32 *restrict rows = sort->rows;
    u32 *restrict next_rows = sort->next_rows;
    const u32 size = sort->size;
    u32 cursors[256], gap_starts[256], price = 0;
    memcpy(cursors, sort->starts, sizeof cursors);
    for (u32 byte = 0; byte < 256; byte++)
        gap_starts[byte] = 0 - LONGEST_GAP;
    /* Two rows at a time, since in a run each would wait for the last one's stores. */
    for (u32 row = 0; row + 1 < size; row += 2) {
        const u32 position = rows[row], first = column[position];
        const u32 next_position = rows[row + 1], second = column[next_position];
        const u32 start = gap_starts[first], earlier = gap_starts[second];
        const u32 next_start = first == second ? row + 1 : earlier;
        if (sorts) {
            const u32 place = cursors[first], next_place = cursors[second] + (first == second);
            cursors[first] = place + 1;
            cursors[second] = next_place + 1;
            next_rows[place] = position;
            next_rows[next_place] = next_position;
        }
        price += price_of_gap(row - start) + price_of_gap(row + 1 - next_start);
        gap_starts[first] = row + 1;
        gap_starts[second] = row + 2;
    }
    if (size % 2) {
        const u32 last = column[rows[size - 1]];
        next_rows[cursors[last]] = rows[size - 1];
        price += price_of_gap(size - 1 - gap_starts[last]);
    }
    if (sorts)
        swap_rows(sort);
    return price / PRICE_ONE;
}

INLINE u32 position_before(const sample_sort *sort, u32 position, u32 distance)
{
    return position - distance + (position < distance ? sort->size : 0);
}

/* A context's rank is its first row. With no `shorter` ranks the rows are of order 8, and otherwise
 * of twice `half`. Returns how many contexts there are. */
INLINE u32 rank_contexts(const sample_sort *sort, const u32 *shorter, u32 half, u32 *ranks)
{
    u64 before = 0;
    u32 contexts = 0;
    for (u32 row = 0, rank = 0; row < sort->size; row++) {
        const u32 position = sort->rows[row];
        u64 context = 0;
        if (shorter)
            context = (u64)shorter[position] << 32 | shorter[position_before(sort, position, half)];
        else
            memcpy(&context, sort->text + position - sizeof context, sizeof context);
        rank = context == before ? rank : row;
        before = context;
        ranks[position] = rank;
        contexts += rank == row;
    }
    return contexts;
}

/* Takes ranked rows of order 8 deeper, and returns their order. */
static u32 deepen(sample_sort *sort, u32 *ranks, u32 *cursors)
{
    u32 order = MAX_ORDER;
    for (bool has_ties = true; has_ties && order < sort->size;) {
        for (u32 row = 0; row < sort->size; row++)
            cursors[row] = row;
        for (u32 row = 0; row < sort->size; row++) {
            const u32 position = sort->rows[row];
            sort->next_rows[cursors[ranks[position_before(sort, position, order)]]++] = position;
        }
        swap_rows(sort);
        has_ties = 2 * order < MIN_MATCH && rank_contexts(sort, ranks, order, cursors) < sort->size;
        u32 *const longer = cursors;
        cursors = ranks;
        ranks = longer;
        order *= 2;
    }
    return order;
}

/* In 1024ths, what the full transform gains on a short order from the rest of its long blocks. That
 * is most where the sample's contexts help, and are still new. Where nearly all are old, the rest
 * only mixes distant parts of the stream, which a short sample has too few of to show. */
static i32 unseen_gain(stream_sample sample, u32 contexts, const u32 *bits)
{
    const bool is_short = sample.size < MAX_SAMPLE_BYTES / 2;
    const u32 doublings = fixed_log2(sample.length / sample.size) / 256;
    const u32 reach = min_u32(6 * doublings, is_short ? 22 : 32);
    const u32 saved = bits[1] - min_u32(bits[MAX_ORDER], bits[1]);
    const i32 most = (i32)min_u32(reach, 256 * saved / max_u32(bits[1], 1));
    const i32 least = is_short ? -(i32)reach : 0;
    const i32 gain = (i32)(512 * contexts / sample.size) - 72;
    return gain < least ? least : gain > most ? most : gain;
}

static u32 price_full(sample_sort *sort, stream_sample sample, const u32 *bits, u32 *spare)
{
    const u32 contexts = rank_contexts(sort, NULL, 0, spare);
    const u32 order = deepen(sort, spare, spare + sort->size);
    return (u32)((u64)price_column(sort, order, false) *
                 (u32)(1024 - unseen_gain(sample, contexts, bits)) / 1024);
}

void estimate_orders(stream_sample sample, bool is_reversed, u32 last, u32 *scratch,
                     u32 bits[FULL_ORDER + 1])
{
    memset(bits, sample.size ? 0xFF : 0, (FULL_ORDER + 1) * sizeof *bits);
    if (sample.size == 0)
        return;
    sample_sort sort;
    begin_sort(&sort, sample, is_reversed, scratch);
    const u32 deepest = min_u32(last, MAX_ORDER);
    for (u32 order = 0, least = UINT32_MAX; order <= deepest; order++) {
        bits[order] =
            order < deepest ? price_column(&sort, order, true) : price_column(&sort, order, false);
        least = min_u32(least, bits[order]);
        if (order >= 4 && bits[order] > least + least / 12)
            return;
    }
    if (last == FULL_ORDER)
        bits[FULL_ORDER] = price_full(&sort, sample, bits, scratch + 2 * (size_t)sample.size);
}

u32 least_bits(stream_sample sample, u32 last, u32 *scratch)
{
    u32 bits[FULL_ORDER + 1];
    estimate_orders(sample, true, last, scratch, bits);
    u32 least = bits[0];
    for (u32 order = 1; order <= last; order++)
        least = min_u32(least, bits[order]);
    return least;
}
