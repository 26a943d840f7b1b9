/* A tile of tuples, which one work-group sorts. Its tuples are striped over groups of 32 items,
 * called warps here whatever the hardware does. */
#ifndef ST5_CL_SORT_TILE_H
#define ST5_CL_SORT_TILE_H

#include "common/team.h"

#define DIGITS 256
#define WARPS (GROUP_ITEMS / 32)
#define TILE_TUPLES (GROUP_ITEMS * ITEM_TUPLES)
#define ITEM_DIGITS (DIGITS / GROUP_ITEMS)

/* `bytes` little-endian bytes, `lo` and then `hi`; the top one is the digit. It is a vector
 * because Mesa 25 drops loads into an array of structs. */
typedef uint2 tuple;

typedef struct tile_span {
    block_span block;
    u32 block_number;
    u32 number; /* in the block */
    u32 start;  /* likewise */
    u32 size;
} tile_span;

typedef struct radix_memory {
    u32 offsets[WARPS][DIGITS];
    u32 targets[DIGITS];
    u32 sums[GROUP_ITEMS + WARPS];
    u32 ticket;
} radix_memory;

/* Words of local memory that hold a tile of tuples. find_peers() borrows them first. */
#ifdef SHAPE_NVIDIA
#define LEAST_STAGE_BYTES 4
#else
#define LEAST_STAGE_BYTES 5
#endif
#define STAGE_WORDS(bytes)                                                                         \
    (TILE_TUPLES * ((bytes) <= 4 ? LEAST_STAGE_BYTES : (bytes) <= 6 ? (bytes) : 8) / 4)
#define STAGE_ALIGNED __attribute__((aligned(16)))

INLINE u32 digit_of(tuple value, u32 bytes)
{
    return (bytes > 4 ? value.hi >> (8 * (bytes - 5)) : value.lo >> (8 * (bytes - 1))) & 255;
}

/* Where an item's k-th tuple lies in the tile before the pass. */
INLINE u32 striped(u32 k)
{
    return item_id() / 32 * (32 * ITEM_TUPLES) + item_id() % 32 + 32 * k;
}

INLINE tile_span tile_of(const GLOBAL block_span *blocks, u32 block_number, u32 number)
{
    const block_span block = blocks[block_number];
    const u32 start = number * TILE_TUPLES;
    const tile_span tile = {block, block_number, number, start,
                            min(sub_sat(block.size, start), (u32)TILE_TUPLES)};
    return tile;
}

/* The tile's row of counts. */
INLINE GLOBAL u32 *counts_of(GLOBAL u32 *tile_counts, tile_span tile)
{
    const u32 row = first_tile_of(tile.block, tile.block_number, TILE_TUPLES) + tile.number;
    return tile_counts + (size_t)row * DIGITS;
}

#endif
