/* The inverse on a GPU, for blocks of up to 16 MiB.
 *
 * sort_rows() leaves in each row its first byte and the row that continues it, so five reads
 * spell out a row's context. Contexts are numbered where they change. A link is the number of the
 * context that a row leads to << 8 | the row's output byte. A team takes a tile of rows. */
#include "team.h"

typedef struct link_tile {
    block_span block;
    u32 start; /* in the block */
    u32 end;
} link_tile;

INLINE link_tile link_tile_of(const GLOBAL block_span *blocks, u32 block_tiles)
{
    const block_span block = blocks[group_id() / block_tiles];
    const u32 start = group_id() % block_tiles * LINK_TILE_ROWS;
    const link_tile tile = {block, start, min(block.size, start + LINK_TILE_ROWS)};
    return tile;
}

/* A header that is about to take `row`. Damaged input can exhaust a context, so the cursor stops
 * at row 0. */
INLINE context_header header_at(const GLOBAL u32 *rows, u32 row)
{
    const context_header header = {row - (row > 0), rows[row]};
    return header;
}

/* Flags the last row of each context, and counts them. */
KERNEL(TEAM_ITEMS)
mark_contexts(const GLOBAL u32 *restrict all_sorted, const GLOBAL block_span *blocks,
              u32 block_tiles, GLOBAL u8 *restrict is_last, GLOBAL u32 *counts)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const link_tile tile = link_tile_of(blocks, block_tiles);
    const GLOBAL u32 *sorted = all_sorted + tile.block.start;
    u32 count = 0;
#pragma unroll 4
    for (u32 row = tile.start + item_id(); row < tile.end; row += TEAM_ITEMS) {
        u32 differs = row + 1 == tile.block.size;
        u32 mine = row << 8;
        u32 next = (row + 1 - differs) << 8;
        UNROLL
        for (u32 depth = 0; depth < 5; depth++) {
            mine = sorted[mine >> 8];
            next = sorted[next >> 8];
            differs |= (mine ^ next) & 255;
        }
        is_last[tile.block.start + row] = differs != 0;
        count += differs != 0;
    }
    u32 total = 0;
    team_scan(shared, count, &total);
    if (item_id() == 0)
        counts[group_id()] = total;
}

INLINE u32 contexts_before(LOCAL u32 *shared, const GLOBAL u32 *counts, u32 block_tiles)
{
    u32 count = 0;
    for (u32 tile = group_id() - group_id() % block_tiles + item_id(); tile < group_id();
         tile += TEAM_ITEMS)
        count += counts[tile];
    u32 total = 0;
    team_scan(shared, count, &total);
    return total;
}

KERNEL(TEAM_ITEMS)
write_links(const GLOBAL u32 *restrict sorted, const GLOBAL u8 *restrict is_last,
            const GLOBAL u32 *counts, const GLOBAL block_span *blocks, u32 block_tiles,
            GLOBAL u32 *restrict rows)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const link_tile tile = link_tile_of(blocks, block_tiles);
    u32 passed = contexts_before(shared, counts, block_tiles);
    for (u32 first = tile.start; first < tile.end; first += TEAM_ITEMS) {
        const bool is_row = first + item_id() < tile.end;
        const u32 place = tile.block.start + first + item_id();
        const u32 source = is_row ? sorted[place] : 0;
        u32 context = passed;
        context += team_scan(shared, is_row ? is_last[place] : 0, &passed);
        if (is_row)
            rows[tile.block.start + (source >> 8)] = context << 8 | (source & 255);
    }
}

KERNEL(TEAM_ITEMS)
write_headers(const GLOBAL u32 *restrict rows, const GLOBAL u8 *restrict is_last,
              const GLOBAL u32 *counts, const GLOBAL block_span *blocks, u32 block_tiles,
              GLOBAL context_header *restrict headers)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const link_tile tile = link_tile_of(blocks, block_tiles);
    u32 passed = contexts_before(shared, counts, block_tiles);
    for (u32 first = tile.start; first < tile.end; first += TEAM_ITEMS) {
        const u32 row = first + item_id();
        const u32 ends_context = row < tile.end ? is_last[tile.block.start + row] : 0;
        u32 context = passed;
        context += team_scan(shared, ends_context, &passed);
        if (ends_context)
            headers[tile.block.start + context] = header_at(rows + tile.block.start, row);
    }
}

/* Takes up to WALK_STEPS steps after the first `done`, last byte first. `states` starts as the
 * primary indices, and then keeps each block's link between launches. */
KERNEL(1)
walk_blocks(const GLOBAL u32 *restrict all_rows, GLOBAL context_header *restrict all_headers,
            const GLOBAL block_span *blocks, GLOBAL u32 *states, u32 done, GLOBAL u8 *restrict out)
{
    const block_span block = blocks[group_id()];
    const GLOBAL u32 *rows = all_rows + block.start;
    GLOBAL context_header *headers = all_headers + block.start;
    u32 link = done ? states[group_id()] : rows[states[group_id()]];
    context_header header = headers[link >> 8];
    const u32 stop = sub_sat(block.size, done + WALK_STEPS);
    for (u32 position = sub_sat(block.size, done); position > stop; position--) {
        /* Both reads are issued before the store, which would otherwise hold the second back. */
        const context_header following = headers[header.link >> 8];
        const context_header refilled = header_at(rows, header.cursor);
        out[block.start + position - 1] = (u8)link;
        headers[link >> 8] = refilled;
        const bool stays = header.link >> 8 == link >> 8;
        link = header.link;
        header = stays ? refilled : following;
    }
    states[group_id()] = link;
}
