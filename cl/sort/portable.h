/* What a pass leaves to the shape, with local memory, and tiles that were counted beforehand. */
#ifndef ST5_CL_SORT_PORTABLE_H
#define ST5_CL_SORT_PORTABLE_H

#include "sort/tile.h"

INLINE u32 group_scan(LOCAL u32 *sums, u32 value)
{
    sums[item_id()] = value;
    group_barrier();
    u32 before = 0;
    for (u32 item = item_id() & ~31U; item < item_id(); item++)
        before += sums[item];
    if (item_id() % 32 == 31)
        sums[GROUP_ITEMS + item_id() / 32] = before + value;
    group_barrier();
    for (u32 warp = 0; warp < item_id() / 32; warp++)
        before += sums[GROUP_ITEMS + warp];
    return before;
}

#define warp_barrier() group_barrier()

/* For each tuple, the items of its warp whose k-th tuple has the same digit. A row of 32 digits
 * becomes a word for each bit, and then a word for each value of each nibble. Atomics would be
 * simpler, but those on one digit take turns. */
INLINE void find_peers(LOCAL u32 *stage, const tuple *tuples, u32 bytes, u32 *peers)
{
    const u32 item = item_id() % 32, row_start = item_id() - item;
    LOCAL u32 *bit_words = stage + TILE_TUPLES;
    UNROLL
    for (u32 k = 0; k < ITEM_TUPLES; k++)
        ((LOCAL u8 *)stage)[k * GROUP_ITEMS + row_start + item % 8 * 4 + item / 8] =
            (u8)digit_of(tuples[k], bytes);
    group_barrier();
    UNROLL
    for (u32 first = 0; first < TILE_TUPLES / 4; first += GROUP_ITEMS) {
        const u32 word = min(first + item_id(), TILE_TUPLES / 4U - 1);
        const LOCAL uint4 *row = (const LOCAL uint4 *)stage + word / 8 * 2;
        const uint4 bits =
            (row[0] >> word % 8 & 0x01010101U) + (row[1] >> word % 8 & 0x01010101U) * 16;
        bit_words[word] = bits.x + 2 * bits.y + 4 * bits.z + 8 * bits.w;
    }
    group_barrier();
    const uint4 flips = ((uint4)(item, item >> 1, item >> 2, item >> 3) & 1U) - 1U;
    UNROLL
    for (u32 k = 0; k < ITEM_TUPLES; k++) {
        const uint4 alike =
            ((const LOCAL uint4 *)bit_words)[k * (GROUP_ITEMS / 16) + item_id() / 16] ^ flips;
        stage[k * GROUP_ITEMS + item_id()] = alike.x & alike.y & alike.z & alike.w;
    }
    group_barrier();
    UNROLL
    for (u32 k = 0; k < ITEM_TUPLES; k++) {
        const LOCAL u32 *row = stage + k * GROUP_ITEMS + row_start;
        const u32 digit = digit_of(tuples[k], bytes);
        peers[k] = row[digit % 16] & row[16 + digit / 16];
    }
}

INLINE tile_span claim_tile(LOCAL radix_memory *memory, const GLOBAL block_span *blocks,
                            GLOBAL u32 *tickets, u32 first_block, u32 block_tiles)
{
    (void)memory;
    (void)tickets;
    group_barrier();
    return tile_of(blocks, first_block + group_id() / block_tiles, group_id() % block_tiles);
}

/* count_tile() and scan_tiles() have left the answers in place. */
#define announce_count(word, tile, turn, count) ((void)(turn))
#define count_before(word, tile, turn, count) (*(word))

#endif
