/* Restores runs of items that fit a lane. Each run takes three short loops, since a CPU overlaps
 * their turns far better than those of one long loop. */
#ifndef ST5_CL_TOKENS_DECODE_LANES_H
#define ST5_CL_TOKENS_DECODE_LANES_H

#include "common/quads.h"
#include "tokens/tile.h"

/* A number is its top, followed by its count of raw bits. */
typedef struct split_tokens {
    u8 counts[RUN_ITEMS];
    u8 tops[RUN_ITEMS + sizeof(quad)];
} split_tokens;

/* Compilers make vector code of this. A token that is too high still has fewer than 32 bits. */
INLINE void split_run(token_reader *in, size_t first, split_tokens *split)
{
    u8 highest = 0;
    for (size_t k = 0; k < RUN_ITEMS; k++) {
        const u8 token = in->tokens[first + k];
        highest = token > highest ? token : highest;
        split->counts[k] = token < PLAIN_TOKENS ? 0 : (token / 4 - 2) & 31;
        split->tops[k] = token < PLAIN_TOKENS ? token : 4 + token % 4;
    }
    in->highest = max_u32(in->highest, highest);
}

/* Each lane starts with its raw bits. One product sums the counts, a byte for each lane. A quad's
 * bits lie in 16 bytes, and so do all those of short items. */
INLINE unsigned_lanes next_raw_bits(u32 size, token_reader *in, const u8 *counts)
{
    const u64 ones = 0x0101010101010101UL, ends = load_u64(counts, 0) * ones;
    const u64 starts = (ends << 8) + in->position % 8 * ones;
    const u32 step = size > 2 ? starts >> 32 >> 3 & 31 : 0;
    const unsigned_lanes raw = load_quads(in->raw + in->position / 8, step);
    in->position += ends >> 8 * (LANES - 1) & 255;
    const unsigned_lanes own_start =
        pick_bytes(in_all_pairs(starts - step * (8 * ones << 32)), LANE_NUMBERS * LANE_BYTES);
    const unsigned_lanes order = (own_start >> 3 & 31 * LANE_BYTES) + 0x03020100;
    const unsigned_lanes skipped = own_start & 7, bits = pick_bytes(raw, order) >> skipped;
    return size < 4 ? bits : bits | pick_bytes(raw, order + LANE_BYTES) << (8 - skipped);
}

INLINE void read_residuals(u32 size, token_reader *in, size_t first, unsigned_lanes *residuals)
{
    split_tokens split;
    split_run(in, first, &split);
    for (size_t k = 0; k < RUN_ITEMS; k += LANES) {
        const unsigned_lanes counts = load_lanes(split.counts + k, 1, false);
        const unsigned_lanes numbers =
            load_lanes(split.tops + k, 1, false) << counts |
            (next_raw_bits(size, in, split.counts + k) & ~(~0U << counts));
        residuals[k / LANES] = numbers >> 1 ^ -(numbers & 1);
    }
}

/* Returns where it stopped: early enough that no load passes the range. `row` is 0, or at least
 * LANES. */
INLINE u32 restore_runs(u32 size, token_reader *in, item_range range, u32 row, u8 *items)
{
    unsigned_lanes level = in_all_lanes((u32)in->last.level);
    unsigned_lanes slope = in_all_lanes((u32)in->last.slope);
    const u32 margin = row > 0 && row < sizeof(quad) ? sizeof(quad) : 0;
    size_t index = range.first;
    while (index + RUN_ITEMS + margin <= range.end && in->position <= in->end) {
        unsigned_lanes residuals[RUN_ITEMS / LANES];
        read_residuals(size, in, index, residuals);
        for (u32 k = 0; k < RUN_ITEMS / LANES; k++, index += LANES) {
            unsigned_lanes numbers = residuals[k];
            if (in->masks.slope)
                numbers = summed_on(numbers, &slope);
            if (in->masks.level)
                numbers = summed_on(numbers, &level);
            if (row)
                numbers += load_lanes(items + (index - row) * size, size, false);
            store_lanes(items + index * size, size, numbers);
        }
    }
    in->last = (trend){level[0], slope[0]};
    return (u32)index;
}

#endif
