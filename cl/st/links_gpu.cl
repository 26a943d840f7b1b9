/* Builds what a GPU's walk follows, for blocks of up to 16 MiB. A group takes a tile of rows.
 *
 * sort_rows() leaves in each row its first byte and the row that continues it, so one read
 * for each byte spells out a row's context. Contexts are numbered where they end. A link is the
 * number of the context that a row leads to << 8 | the row's output byte.
 *
 * A context is mixed if its rows differ in their output byte. Any other always leads the same way,
 * so a link may skip it. The byte that it would have output is the first of the context after it,
 * and a link shows a skip by holding a different byte. */
#include "common/team.h"

#define ITEM_ROWS (LINK_TILE_ROWS / GROUP_ITEMS)
#define TILE_STRIPS (LINK_TILE_ROWS / STRIP_ROWS)
#define MIXED_REACH 16 /* in strips; a context that is longer counts as mixed */
#define TOP_ROW (1U << (STRIP_ROWS - 1))

typedef struct link_tile {
    block_span block;
    u32 block_number;
    u32 start; /* in the block */
    u32 first; /* the place of the block's first tile among all */
    u32 place; /* and this one's */
} link_tile;

INLINE link_tile link_tile_of(const GLOBAL block_span *blocks, u32 block_tiles)
{
    const u32 number = group_id() / block_tiles;
    const u32 within = group_id() % block_tiles;
    const u32 first = first_tile_of(blocks[number], number, LINK_TILE_ROWS);
    const link_tile tile = {blocks[number], number, within * LINK_TILE_ROWS, first, first + within};
    return tile;
}

/* Past the block's end an item repeats the last row, so that no branch parts its loads. */
INLINE u32 row_of(link_tile tile, u32 k)
{
    return min(tile.start + k * GROUP_ITEMS + item_id(), tile.block.size - 1);
}

/* Moves each entry `depth` rows on, at most four, and leaves the bytes that it passed in `tails`.
 * The extra entry is the row after the tile, which only item 0 follows. */
INLINE void spell_contexts(const GLOBAL u32 *sorted, u32 *entries, u32 depth, LOCAL u32 *tails)
{
    u32 bytes[ITEM_ROWS + 1] = {0};
    for (; depth > 0; depth--) {
        UNROLL
        for (u32 k = 0; k <= ITEM_ROWS; k++) {
            if (k < ITEM_ROWS || item_id() == 0)
                entries[k] = sorted[entries[k] >> 8];
            bytes[k] = bytes[k] << 8 | (entries[k] & 255);
        }
    }
    UNROLL
    for (u32 k = 0; k <= ITEM_ROWS; k++)
        if (k < ITEM_ROWS || item_id() == 0)
            tails[k * GROUP_ITEMS + item_id()] = bytes[k];
}

/* Bit k says that the context of the item's k-th row differs from the next row's past byte 0. */
INLINE u64 compare_tails(const GLOBAL u32 *sorted, link_tile tile, u32 order, LOCAL u32 *tails)
{
    u32 entries[ITEM_ROWS + 1];
    UNROLL
    for (u32 k = 0; k <= ITEM_ROWS; k++)
        entries[k] = sorted[row_of(tile, k)];
    u64 differs = 0;
    for (u32 known = 1; known < order; known += 4) {
        spell_contexts(sorted, entries, min(order - known, 4U), tails);
        group_barrier();
        UNROLL
        for (u32 k = 0; k < ITEM_ROWS; k++) {
            const u32 i = k * GROUP_ITEMS + item_id();
            differs |= (u64)(tails[i] != tails[i + 1]) << k;
        }
        group_barrier();
    }
    return differs;
}

/* Fills each strip's `ends` and `changes`, and counts each tile's ends. */
KERNEL(GROUP_ITEMS)
mark_contexts(const GLOBAL u32 *restrict all_sorted, const GLOBAL u8 *restrict columns,
              const GLOBAL block_span *blocks, const GLOBAL u8 *orders, u32 block_tiles,
              GLOBAL row_strip *restrict strips, GLOBAL u32 *counts)
{
    LOCAL u32 tails[LINK_TILE_ROWS + 1];
    LOCAL u8 flags[LINK_TILE_ROWS] __attribute__((aligned(8)));
    const link_tile tile = link_tile_of(blocks, block_tiles);
    const GLOBAL u32 *sorted = all_sorted + tile.block.start;
    const GLOBAL u8 *column = columns + tile.block.start;
    const u32 last = tile.block.size - 1;
    if (tile.start >= tile.block.size)
        return;
    const u64 differs = compare_tails(sorted, tile, orders[tile.block_number], tails);
    UNROLL
    for (u32 k = 0; k < ITEM_ROWS; k++) {
        const u32 i = k * GROUP_ITEMS + item_id();
        const u32 row = row_of(tile, k);
        const u32 next = min(row + 1, last);
        const bool ends =
            (differs >> k & 1) | ((u8)sorted[row] != (u8)sorted[next]) | (tile.start + i == last);
        flags[i] = ends ? 1 : 2 * (column[row] != column[next]);
    }
    group_barrier();
    for (u32 strip = item_id(); strip < TILE_STRIPS; strip += GROUP_ITEMS) {
        row_strip made = {0, 0, 0, 0};
        UNROLL
        for (u32 bit = 0; bit < STRIP_ROWS; bit += 8) {
            const u64 eight = ((const LOCAL aliased_u64 *)flags)[(strip * STRIP_ROWS + bit) / 8];
            made.ends |= low_bits_of_bytes(eight) << bit;
            made.changes |= low_bits_of_bytes(eight >> 1) << bit;
        }
        strips[tile.place * TILE_STRIPS + strip] = made;
        global_add(&counts[tile.place], popcount(made.ends));
    }
}

/* Whether a change comes before an end, looking from strip `from` by steps of 1 or -1. */
INLINE bool meets_change(const GLOBAL row_strip *strips, i32 from, i32 step, i32 count)
{
    for (i32 at = from; at != from + step * MIXED_REACH; at += step) {
        if (at < 0 || at >= count)
            return false;
        const u32 changes = strips[at].changes;
        const u32 either = strips[at].ends | changes;
        if (either)
            return changes & (step > 0 ? either & -either : TOP_ROW >> clz(either));
    }
    return true;
}

/* Fills each strip's `before` and `mixed`. */
KERNEL(TEAM_ITEMS)
number_contexts(const GLOBAL u32 *counts, const GLOBAL block_span *blocks, u32 block_tiles,
                GLOBAL row_strip *all_strips)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const link_tile tile = link_tile_of(blocks, block_tiles);
    GLOBAL row_strip *strips = all_strips + tile.first * TILE_STRIPS;
    const i32 count = (i32)divide_up(tile.block.size, STRIP_ROWS);
    if (tile.start >= tile.block.size)
        return;
    u32 earlier = 0;
    for (u32 other = tile.first + item_id(); other < tile.place; other += TEAM_ITEMS)
        earlier += counts[other];
    u32 passed = 0;
    team_scan(shared, earlier, &passed);
    for (u32 k = item_id(); k < TILE_STRIPS; k += TEAM_ITEMS) {
        const i32 at = (i32)(tile.start / STRIP_ROWS + k);
        const u32 ends = strips[at].ends;
        u32 before = passed;
        before += team_scan(shared, popcount(ends), &passed);
        strips[at].before = before;
        /* A change carries up through its context's other rows, and lands on the end. */
        const u64 sum = (u64)~ends + strips[at].changes + meets_change(strips, at - 1, -1, count);
        const bool is_open_and_mixed =
            !(ends & TOP_ROW) && (sum >> STRIP_ROWS || meets_change(strips, at + 1, 1, count));
        strips[at].mixed = ((u32)sum & ends) | (is_open_and_mixed ? TOP_ROW : 0);
    }
}

typedef struct row_context {
    u32 number;
    bool is_mixed;
    bool ends_here;
} row_context;

INLINE row_context context_of(const GLOBAL row_strip *strips, u32 row)
{
    const row_strip strip = strips[row / STRIP_ROWS];
    const u32 bit = 1U << row % STRIP_ROWS;
    const u32 later = (strip.ends | TOP_ROW) & -bit;
    const row_context context = {strip.before + popcount(strip.ends & (bit - 1)),
                                 strip.mixed & later & -later, strip.ends & bit};
    return context;
}

/* The walk goes from the row `source` through `middle` to `row`; each row is one row's source. */
KERNEL(GROUP_ITEMS)
write_links(const GLOBAL u32 *restrict all_sorted, const GLOBAL row_strip *restrict all_strips,
            const GLOBAL block_span *blocks, u32 block_tiles, GLOBAL u32 *restrict links,
            GLOBAL u8 *restrict first_bytes)
{
    const link_tile tile = link_tile_of(blocks, block_tiles);
    const GLOBAL u32 *sorted = all_sorted + tile.block.start;
    const GLOBAL row_strip *strips = all_strips + tile.first * TILE_STRIPS;
    if (tile.start >= tile.block.size)
        return;
    UNROLL
    for (u32 k = 0; k < ITEM_ROWS; k++) {
        const u32 row = row_of(tile, k);
        const u32 middle = sorted[row];
        const u32 source = sorted[middle >> 8];
        const row_context second = context_of(strips, row);
        const row_context first = context_of(strips, middle >> 8);
        const bool skips = !first.is_mixed && (u8)source != (u8)middle;
        links[tile.block.start + (source >> 8)] =
            (skips ? second.number : first.number) << 8 | (source & 255);
        if (second.ends_here)
            first_bytes[tile.block.start + second.number] = (u8)middle;
    }
}

/* Here a cursor is the row of the header's link << 8 | the context's first byte. Row 0 keeps the
 * link for good. */
KERNEL(GROUP_ITEMS)
write_headers(const GLOBAL u32 *restrict links, const GLOBAL row_strip *restrict all_strips,
              const GLOBAL u8 *restrict first_bytes, const GLOBAL block_span *blocks,
              u32 block_tiles, GLOBAL context_header *restrict headers)
{
    const link_tile tile = link_tile_of(blocks, block_tiles);
    if (tile.start >= tile.block.size)
        return;
    UNROLL
    for (u32 k = 0; k < ITEM_ROWS; k++) {
        const u32 row = row_of(tile, k);
        const row_context context = context_of(all_strips + tile.first * TILE_STRIPS, row);
        const u32 place = tile.block.start + context.number;
        if (context.ends_here) {
            const context_header header = {(context.is_mixed ? row << 8 : 0) | first_bytes[place],
                                           links[tile.block.start + row]};
            headers[place] = header;
        }
    }
}
