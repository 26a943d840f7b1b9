/* One stable 8-bit pass over a tile of tuples, for both GPU shapes.
 *
 * The shapes differ in three primitives: summing across the work-group, finding the items of a warp
 * that hold the same digit, and learning what the earlier tiles hold. */
#ifndef ST5_CL_SORT_RADIX_H
#define ST5_CL_SORT_RADIX_H

#include "sort/tile.h"

#ifdef SHAPE_NVIDIA
#include "sort/nvidia.h"
#else
#include "sort/portable.h"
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

#define SCAN_BUNCH 16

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
