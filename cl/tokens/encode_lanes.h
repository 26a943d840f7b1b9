/* Makes the tokens of a whole run of items that fit a lane. An item lies at the top of its lane, so
 * that differences wrap as they should. */
#ifndef ST5_CL_TOKENS_ENCODE_LANES_H
#define ST5_CL_TOKENS_ENCODE_LANES_H

#include "common/quads.h"
#include "tokens/tile.h"

typedef struct token_run {
    u8 tokens[RUN_ITEMS];
    u32 counts[RUN_ITEMS];
    u32 raw[RUN_ITEMS];
} token_run;

/* All of the run must have a row above it, or none. */
INLINE bool suits_lanes(u32 size, token_tile tile, item_range run)
{
    const u32 row = tile.prediction.row;
    return size <= 4 && run.end - run.first == RUN_ITEMS && (run.first >= row || run.end <= row);
}

INLINE unsigned_lanes load_numbers(u32 size, const u8 *items, item_type type, size_t index)
{
    const u32 unused = 32 - 8 * size, inverted = type.is_float ? ~0U << unused << 1 >> 1 : 0;
    const unsigned_lanes bits = load_lanes(items + index * size, size, type.is_big_endian)
                                << unused;
    return bits ^ (to_unsigned(to_signed(bits) >> 31) & inverted);
}

/* A float's exponent and first two bits make a long number's token. The next bit is cleared, so
 * that no rounding reaches them. */
INLINE void tokenize_lanes(unsigned_lanes numbers, token_run *made, u32 k)
{
    typedef float real_lanes __attribute__((vector_size(sizeof(lanes))));
    const lanes halves = to_signed(numbers >> 1), is_long = halves >= (i32)PLAIN_TOKENS / 2;
    const real_lanes real = __builtin_convertvector(halves & ~(halves >> 3), real_lanes);
    const lanes tokens = ((lanes)real >> 21) - 4 * 126;
    const unsigned_lanes counts = to_unsigned(((tokens >> 2) - 2) & is_long);
    store_lanes(made->tokens + k, 1, to_unsigned(choose(is_long, tokens, to_signed(numbers))));
    store_lanes(made->counts + k, 4, counts);
    store_lanes(made->raw + k, 4, numbers & ~(~0U << counts));
}

INLINE void tokenize_in_lanes(u32 size, const u8 *items, token_tile tile, size_t first, trend *last,
                              token_run *made)
{
    const u32 unused = 32 - 8 * size, row = first >= tile.prediction.row ? tile.prediction.row : 0;
    const trend masks = trend_masks(tile.prediction);
    unsigned_lanes last_level = in_all_lanes((u32)last->level << unused);
    unsigned_lanes last_slope = in_all_lanes((u32)last->slope << unused);
    for (u32 k = 0; k < RUN_ITEMS; k += LANES) {
        unsigned_lanes level = load_numbers(size, items, tile.array.type, first + k);
        if (row)
            level -= load_numbers(size, items, tile.array.type, first + k - row);
        const unsigned_lanes slope = level - (previous_lanes(last_level, level) & (u32)masks.level);
        const lanes residual =
            to_signed(slope - (previous_lanes(last_slope, slope) & (u32)masks.slope)) >> unused;
        tokenize_lanes(to_unsigned(residual) << 1 ^ to_unsigned(residual >> 31), made, k);
        last_level = level;
        last_slope = slope;
    }
    *last = (trend){last_level[LANES - 1] >> unused, last_slope[LANES - 1] >> unused};
}

#endif
