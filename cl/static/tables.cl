/* From token counts to the 6-bit codes that a stream stores, and from those to the cumulative
 * frequencies that rANS uses. One item handles one table. */
#include "static/model.h"

#define TABLE_GROUPS ((TABLE_COUNT + GROUP_ITEMS - 1) / GROUP_ITEMS)

INLINE u32 weight_of(u32 code)
{
    return code ? (4 + (code & 3)) << (code >> 2) : 0;
}

INLINE u32 code_of(u32 count, u32 largest)
{
    if (count == 0)
        return 0;
    const u32 scaled = (u32)((u64)count * 458752 / largest);
    u32 code = 1;
    while (code < 63 && weight_of(code) + weight_of(code + 1) <= scaled)
        code++;
    return code;
}

/* A table with no codes gives everything to symbol 0. */
INLINE void build_cdf(const GLOBAL u8 *codes, GLOBAL u16 *cdf)
{
    u32 present = 0;
    u32 weights = 0;
    u32 top = 0;
    for (u32 symbol = 0; symbol < 16; symbol++) {
        present += codes[symbol] != 0;
        weights += weight_of(codes[symbol]);
        top = codes[symbol] > codes[top] ? symbol : top;
    }
    u32 total = 0;
    for (u32 symbol = 0; symbol < 16; symbol++) {
        cdf[symbol] = (u16)total;
        if (codes[symbol])
            total += 1 + weight_of(codes[symbol]) * (PROBABILITY_ONE - present) / weights;
    }
    for (u32 symbol = top + 1; symbol < 16; symbol++)
        cdf[symbol] = (u16)(cdf[symbol] + PROBABILITY_ONE - total);
}

/* What a symbol costs in 256ths of a bit, rounded down. */
INLINE u32 cost_of(u32 frequency)
{
    const u32 whole = 63 - leading_zeros(frequency);
    u32 mantissa = frequency << (15 - whole);
    u32 logarithm = whole;
    for (u32 bit = 0; bit < 8; bit++) {
        mantissa = mantissa * mantissa >> 15;
        logarithm = 2 * logarithm + (mantissa >> 16);
        mantissa >>= mantissa >> 16;
    }
    return PROBABILITY_BITS * 256 - min_u32(logarithm + 1, PROBABILITY_BITS * 256);
}

/* Also estimates the coded size, so that noise need not be coded to learn that it grows. */
KERNEL(GROUP_ITEMS)
choose_codes(const GLOBAL u32 *all_counts, GLOBAL u8 *all_codes, GLOBAL u16 *cdfs,
             GLOBAL coder_state *states)
{
    const u32 stream = group_id() / TABLE_GROUPS;
    const u32 table = group_id() % TABLE_GROUPS * GROUP_ITEMS + item_id();
    if (table >= TABLE_COUNT)
        return;
    const u32 first = stream * TABLE_SLOTS + 16 * table;
    const GLOBAL u32 *counts = all_counts + first;
    const u32 first_cdf = stream * CDF_SLOTS + 16 * table;
    GLOBAL u16 *cdf = cdfs + first_cdf;
    u32 largest = 0;
    for (u32 symbol = 0; symbol < 16; symbol++)
        largest = max_u32(largest, counts[symbol]);
    for (u32 symbol = 0; symbol < 16; symbol++)
        all_codes[first + symbol] = (u8)code_of(counts[symbol], largest);
    build_cdf(all_codes + first, cdf);
    if (table == TABLE_COUNT - 1)
        cdf[16] = 0;

    u64 cost = 0;
    for (u32 symbol = 0; symbol < 16; symbol++)
        if (counts[symbol])
            cost += (u64)counts[symbol] *
                    cost_of((symbol < 15 ? cdf[symbol + 1] : PROBABILITY_ONE) - cdf[symbol]);
    if (cost)
        global_add(&states[stream].estimated_size, (u32)(cost / 2048));
}

KERNEL(GROUP_ITEMS) expand_codes(const GLOBAL u8 *all_codes, GLOBAL u16 *cdfs)
{
    const u32 stream = group_id() / TABLE_GROUPS;
    const u32 table = group_id() % TABLE_GROUPS * GROUP_ITEMS + item_id();
    if (table >= TABLE_COUNT)
        return;
    const u32 first = stream * TABLE_SLOTS + 16 * table;
    const u32 first_cdf = stream * CDF_SLOTS + 16 * table;
    build_cdf(all_codes + first, cdfs + first_cdf);
    if (table == TABLE_COUNT - 1)
        cdfs[first_cdf + 16] = 0;
}
