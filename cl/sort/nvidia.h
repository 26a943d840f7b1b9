/* What a pass leaves to the shape, with warp instructions, and tiles that look back at the earlier
 * ones. */
#ifndef ST5_CL_SORT_NVIDIA_H
#define ST5_CL_SORT_NVIDIA_H

#include "sort/tile.h"

INLINE u32 group_scan(LOCAL u32 *sums, u32 value)
{
    const u32 inclusive = warp_scan(value);
    if (item_id() % 32 == 31)
        sums[item_id() / 32] = inclusive;
    group_barrier();
    u32 before = inclusive - value;
    UNROLL
    for (u32 warp = 0; warp < WARPS - 1; warp++)
        before += warp < item_id() / 32 ? sums[warp] : 0;
    return before;
}

#define warp_barrier() __asm__ volatile("bar.warp.sync -1;" ::: "memory")

/* The items whose digit agrees with this one's in `bit`. The logic unit is the busiest, so the
 * multiplier does the inverting, by a -1 that the compiler cannot see through. */
INLINE u32 vote_alike(u32 digit, u32 bit)
{
    u32 alike;
    __asm__ volatile("{ .reg .pred p; .reg .b32 b; and.b32 b, %1, %2; setp.ne.u32 p, b, 0;"
                     "vote.sync.ballot.b32 b, p, -1; @!p mad.lo.u32 b, b, %3, %3; mov.b32 %0, b; }"
                     : "=r"(alike)
                     : "r"(digit), "r"(bit), "r"((u32)get_global_offset(0) - 1));
    return alike;
}

INLINE u32 match_digit(u32 digit, u32 pass)
{
    u32 peers = ~0U;
    if (MATCH_ANY >> pass & 1) {
        __asm__ volatile("match.any.sync.b32 %0, %1, -1;" : "=r"(peers) : "r"(digit));
        return peers;
    }
    UNROLL
    for (u32 bit = 1; bit < DIGITS; bit <<= 2)
        __asm__("lop3.b32 %0, %0, %1, %2, 0x80;" /* the AND of all three */
                : "+r"(peers)
                : "r"(vote_alike(digit, bit)), "r"(vote_alike(digit, 2 * bit)));
    return peers;
}

/* Neighbouring tickets go to different blocks, so that a tile's predecessor has usually finished.
 */
INLINE tile_span tile_of_ticket(const GLOBAL block_span *blocks, u32 first_block, u32 block_tiles,
                                u32 ticket)
{
    const u32 block_count = (u32)get_num_groups(0) / block_tiles;
    const u32 first = ticket / (INTERLEAVED_BLOCKS * block_tiles) * INTERLEAVED_BLOCKS;
    const u32 width = min(block_count - first, (u32)INTERLEAVED_BLOCKS);
    const u32 within = ticket - first * block_tiles;
    return tile_of(blocks, first_block + first + within % width, within / width);
}

/* Tickets make sure that every tile a group waits for has started. */
INLINE tile_span claim_tile(LOCAL radix_memory *memory, const GLOBAL block_span *blocks,
                            GLOBAL u32 *tickets, u32 first_block, u32 block_tiles)
{
    if (item_id() == 0)
        memory->ticket = atomic_inc(tickets);
    group_barrier();
    return tile_of_ticket(blocks, first_block, block_tiles, memory->ticket);
}

#define TILE_COUNT_MASK 0x3FFFFFFFU

/* A word's top two bits say whether it counts one tile or all up to it. The codes rotate with
 * the `turn` of a pass in its sort, so what the previous pass left reads as "not yet" and one clear
 * serves a sort. */
INLINE u32 tile_state(u32 turn, bool inclusive)
{
    return (2 * turn + 1 + inclusive) << 30;
}

INLINE void announce_count(volatile GLOBAL u32 *word, u32 tile, u32 turn, u32 count)
{
    *word = tile_state(turn, tile == 0) | count;
}

INLINE u32 count_before(volatile GLOBAL u32 *word, u32 tile, u32 turn, u32 count)
{
    if (tile == 0)
        return 0;
    u32 before = 0;
    for (volatile GLOBAL u32 *earlier = word - DIGITS;;) {
        const u32 seen = *earlier;
        if ((seen & ~TILE_COUNT_MASK) == tile_state(turn, true)) {
            before += seen & TILE_COUNT_MASK;
            break;
        }
        if ((seen & ~TILE_COUNT_MASK) == tile_state(turn, false)) {
            before += seen & TILE_COUNT_MASK;
            earlier -= DIGITS;
        }
    }
    *word = tile_state(turn, true) | (before + count);
    return before;
}

#endif
