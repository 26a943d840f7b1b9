/* One stable 8-bit pass over tiles of tuples, for both GPU shapes.
 *
 * A tile's tuples are striped over groups of 32 items, called warps here whatever the hardware
 * does. The shapes differ in three primitives: summing across the work-group, finding the items
 * of a warp that hold the same digit, and learning what the earlier tiles hold. */
#ifndef ST5_CL_RADIX_H
#define ST5_CL_RADIX_H

#include "common/team.h"

#define DIGITS 256
#define WARPS (GROUP_ITEMS / 32)
#define TILE_TUPLES (GROUP_ITEMS * ITEM_TUPLES)
#define ITEM_DIGITS (DIGITS / GROUP_ITEMS)
#define SCAN_BUNCH 16
#define TILE_COUNT_MASK 0x3FFFFFFFU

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

#ifdef SHAPE_NVIDIA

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

#else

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

INLINE void clear_offsets(LOCAL radix_memory *memory)
{
    UNROLL
    for (u32 i = 0; i < WARPS * ITEM_DIGITS; i++)
        (&memory->offsets[0][0])[i * GROUP_ITEMS + item_id()] = 0;
}

/* `totals` gets the counts of the item's own ITEM_DIGITS digits. */
INLINE void count_digits(LOCAL radix_memory *memory, const tuple *tuples, u32 bytes, u32 *totals)
{
    UNROLL
    for (u32 k = 0; k < ITEM_TUPLES; k++)
        atomic_inc(&memory->offsets[item_id() / 32][digit_of(tuples[k], bytes)]);
    group_barrier();
    UNROLL
    for (u32 i = 0; i < ITEM_DIGITS; i++) {
        totals[i] = 0;
        UNROLL
        for (u32 warp = 0; warp < WARPS; warp++)
            totals[i] += memory->offsets[warp][item_id() * ITEM_DIGITS + i];
    }
}

INLINE void stage_tuple(LOCAL u32 *stage, u32 place, tuple value, u32 bytes)
{
    stage[place] = value.lo;
    if (bytes == 5)
        ((LOCAL u8 *)(stage + TILE_TUPLES))[place] = (u8)value.hi;
    else if (bytes == 6)
        ((LOCAL u16 *)(stage + TILE_TUPLES))[place] = (u16)value.hi;
    else if (bytes > 6)
        stage[TILE_TUPLES + place] = value.hi;
}

INLINE tuple staged_tuple(const LOCAL u32 *stage, u32 place, u32 bytes)
{
    tuple value = {stage[place], 0};
    if (bytes == 5)
        value.hi = ((const LOCAL u8 *)(stage + TILE_TUPLES))[place];
    else if (bytes == 6)
        value.hi = ((const LOCAL u16 *)(stage + TILE_TUPLES))[place];
    else if (bytes > 6)
        value.hi = stage[TILE_TUPLES + place];
    return value;
}

/* The tuple's place in the sorted tile. The last of its peers moves the warp's offset on. */
INLINE u32 rank_digit(LOCAL radix_memory *memory, u32 digit, u32 peers)
{
    LOCAL u32 *offset = &memory->offsets[item_id() / 32][digit];
    const u32 below = (1U << item_id() % 32) - 1;
    const u32 place = *offset + popcount(peers & below);
    warp_barrier();
    if (peers <= 2 * below + 1)
        *offset = place + 1;
    warp_barrier();
    return place;
}

INLINE void rank_and_stage(LOCAL radix_memory *memory, LOCAL u32 *stage, const tuple *tuples,
                           u32 bytes, u32 pass)
{
#ifdef SHAPE_NVIDIA
    group_barrier();
#define peers_of(k, digit) match_digit(digit, pass)
#else
    (void)pass;
    u32 peers[ITEM_TUPLES];
    find_peers(stage, tuples, bytes, peers);
#define peers_of(k, digit) peers[k]
#endif
    UNROLL
    for (u32 k = 0; k < ITEM_TUPLES; k++) {
        const u32 digit = digit_of(tuples[k], bytes);
        stage_tuple(stage, rank_digit(memory, digit, peers_of(k, digit)), tuples[k], bytes);
    }
}

/* After a barrier the tile is sorted in `stage`, and its i-th tuple belongs at i +
 * memory->targets[digit] if its digit goes to `starts`. A short tile is padded with digit 255. */
INLINE void sort_counted(LOCAL radix_memory *memory, LOCAL u32 *stage, const tuple *tuples,
                         u32 bytes, const u32 *totals, u32 pass, const GLOBAL u32 *starts)
{
    const u32 first_digit = item_id() * ITEM_DIGITS;
    u32 targets[ITEM_DIGITS]; /* loaded early, to arrive during the scan */
    u32 sum = 0;
    UNROLL
    for (u32 i = 0; i < ITEM_DIGITS; i++) {
        targets[i] = starts[first_digit + i];
        sum += totals[i];
    }
    u32 place = group_scan(memory->sums, sum);
    UNROLL
    for (u32 i = 0; i < ITEM_DIGITS; i++) {
        memory->targets[first_digit + i] = targets[i] - place;
        UNROLL
        for (u32 warp = 0; warp < WARPS; warp++) {
            const u32 count = memory->offsets[warp][first_digit + i];
            memory->offsets[warp][first_digit + i] = place;
            place += count;
        }
    }
    rank_and_stage(memory, stage, tuples, bytes, pass);
}

/* The same, where each digit's start must move past the earlier tiles. `tile_counts` is this
 * tile's row. */
INLINE void sort_tile(LOCAL radix_memory *memory, LOCAL u32 *stage, const tuple *tuples, u32 bytes,
                      u32 tile, u32 pass, u32 turn, const GLOBAL u32 *digit_starts,
                      GLOBAL u32 *tile_counts)
{
    const u32 first_digit = item_id() * ITEM_DIGITS;
    u32 totals[ITEM_DIGITS];
    (void)tile;
    count_digits(memory, tuples, bytes, totals);
    UNROLL
    for (u32 i = 0; i < ITEM_DIGITS; i++)
        announce_count(tile_counts + first_digit + i, tile, turn, totals[i]);
    sort_counted(memory, stage, tuples, bytes, totals, pass, digit_starts);
    UNROLL
    for (u32 i = 0; i < ITEM_DIGITS; i++)
        memory->targets[first_digit + i] +=
            count_before(tile_counts + first_digit + i, tile, turn, totals[i]);
    group_barrier();
}

/* Turns one digit's counts in `tiles` rows of `stride` words into the counts before each, and
 * returns their sum. Loads go in bunches so that their latencies overlap. */
INLINE u32 scan_column(GLOBAL u32 *column, u32 tiles, u32 stride)
{
    u32 before = 0;
    for (u32 tile = 0; tile < tiles; tile += SCAN_BUNCH) {
        u32 counts[SCAN_BUNCH];
        UNROLL
        for (u32 i = 0; i < SCAN_BUNCH; i++)
            counts[i] = tile + i < tiles ? column[(tile + i) * stride] : 0;
        UNROLL
        for (u32 i = 0; i < SCAN_BUNCH; i++) {
            if (tile + i < tiles)
                column[(tile + i) * stride] = before;
            before += counts[i];
        }
    }
    return before;
}

#endif
