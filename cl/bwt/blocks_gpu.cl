/* The steps of the full transform that go through the blocks row by row, a stretch to a group. */
#include "bwt/keys_gpu.h"

INLINE block_span stretch_rows(block_span block, u32 stretch)
{
    const u32 offset = min(stretch * STRETCH_ROWS, block.size);
    const block_span rows = {block.start + offset, min(block.size - offset, STRETCH_ROWS)};
    return rows;
}

/* Makes each block one bucket. `befores` has the byte before each row's suffix, and moves with
 * `positions`. A stretch is `waiting` if a small bucket ends in it. */
KERNEL(GROUP_ITEMS)
open_blocks(const GLOBAL u8 *restrict text, const GLOBAL block_span *blocks, u32 stretches,
            GLOBAL u32 *restrict positions, GLOBAL u8 *restrict befores, GLOBAL u32 *restrict marks,
            GLOBAL u32 *waiting, GLOBAL large_bucket *list, GLOBAL round_tally *tally)
{
    const block_span block = blocks[group_id() / stretches];
    const block_span rows = stretch_rows(block, group_id() % stretches);
    const u32 last = block.start + block.size - 1;
    const bool is_small = block.size <= WINDOW_ROWS;
#pragma unroll 4
    for (u32 row = rows.start + item_id(); row < rows.start + rows.size; row += GROUP_ITEMS) {
        const u32 position = last - (row - block.start);
        if (is_small) {
            positions[row] = position;
            befores[row] = text[row == last ? last : position - 1];
        }
        marks[row] = is_small ? row_mark(MARK_SMALL, 0, row - block.start) : 0;
    }
    if (item_id() != 0)
        return;
    waiting[group_id()] = is_small && rows.size;
    if (!is_small && rows.start == block.start)
        list_bucket(list, ~0U, tally,
                    new_bucket(block, group_id() / stretches, block.start, block.size, 0));
}

/* The start of the small bucket that holds `row`, if one does. */
INLINE u32 cut_before(const GLOBAL u32 *marks, u32 row, u32 end)
{
    if (row >= end)
        return end;
    const u32 mark = marks[row];
    return mark & MARK_SMALL ? row - distance_of(mark) : row;
}

/* Moves the ends of each waiting stretch so that they part no small bucket; an item to each. */
KERNEL(GROUP_ITEMS)
cut_stretches(const GLOBAL block_span *blocks, u32 stretches, u32 count, const GLOBAL u32 *marks,
              GLOBAL u32 *waiting, GLOBAL block_span *cuts)
{
    const u32 number = group_id() * GROUP_ITEMS + item_id();
    if (number >= count)
        return;
    block_span cut = {0, 0};
    if (waiting[number]) {
        const block_span block = blocks[number / stretches];
        const block_span rows = stretch_rows(block, number % stretches);
        cut.start = cut_before(marks, rows.start, block.start + block.size);
        cut.size = cut_before(marks, rows.start + rows.size, block.start + block.size) - cut.start;
    }
    cuts[number] = cut;
    waiting[number] = 0;
}

/* A suffix's rank is where its bucket starts in the block. */
KERNEL(GROUP_ITEMS)
update_ranks(const GLOBAL block_span *blocks, u32 stretches, const GLOBAL u32 *restrict positions,
             GLOBAL u32 *restrict marks, GLOBAL u32 *restrict ranks)
{
    const block_span block = blocks[group_id() / stretches];
    const block_span rows = stretch_rows(block, group_id() % stretches);
    for (u32 row = rows.start + item_id(); row < rows.start + rows.size; row += GROUP_ITEMS) {
        const u32 mark = marks[row];
        if (mark & MARK_MOVED) {
            ranks[positions[row]] = row - distance_of(mark) - block.start;
            marks[row] = mark & ~MARK_MOVED;
        }
    }
}

/* The column is `befores` with the byte of suffix 0, which is the block's last, moved to the top.
 */
KERNEL(TEAM_ITEMS)
write_columns(const GLOBAL u8 *restrict befores, const GLOBAL block_span *blocks, u32 stretches,
              const GLOBAL u32 *indices, GLOBAL u8 *restrict columns)
{
    const block_span block = blocks[group_id() / stretches];
    const block_span rows = stretch_rows(block, group_id() % stretches);
    if (rows.size == 0)
        return;
    const u32 unmoved = block.start + indices[group_id() / stretches];
    const u32 start = max(rows.start, block.start + 1);
    const u32 end = rows.start + rows.size;
    const u32 middle = clamp(unmoved, start, end);
    team_copy(columns, start, befores, start - 1, middle - start);
    team_copy(columns, middle, befores, middle, end - middle);
    if (rows.start == block.start && item_id() == 0)
        columns[block.start] = befores[unmoved - 1];
}
