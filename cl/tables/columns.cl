/* Deals the cells of each line out to their columns, and gathers them again. A cell ends with a
 * newline or the delimiter, but in the last column only with a newline. */
#include "common/team.h"
#include "tables/pieces.h"

/* The next part of a cell: up to 8 of the `left` bytes at `at`. */
typedef struct cell_part {
    u64 word;
    u32 size;
    u32 next_column;
} cell_part;

INLINE cell_part read_cell(const GLOBAL u8 *text, u32 at, u32 left, u32 column, u32 columns,
                           u32 delimiter)
{
    const u64 word = load_u64(text, at);
    const u32 before = bytes_before(ends_in(word, column + 1 < columns ? delimiter : '\n'));
    cell_part part = {word, min_u32(left, 8), column};
    if (before < part.size) {
        part.size = before + 1;
        part.next_column = (u8)(word >> 8 * before) == '\n' ? 0 : column + 1;
    }
    return part;
}

/* Where each column's next cell lies, and where its cells end. */
INLINE void open_cells(const GLOBAL column_piece *piece, u32 *cursors, u32 *ends)
{
    for (u32 column = 0; column < piece->columns; column++) {
        cursors[column] = piece->cells[column].start;
        ends[column] = span_end(piece->cells[column]);
    }
}

#ifdef ENCODES
#include "tables/split.cl"
#endif

#ifdef DECODES

/* The host has checked that a piece's cells lie in their streams, and add up to its text. */
KERNEL(PIECE_ITEMS)
join_columns(const GLOBAL u8 *restrict cells, const GLOBAL column_piece *restrict pieces, u32 count,
             GLOBAL u8 *restrict text, GLOBAL u32 *damage)
{
    const u32 own = piece_number(count);
    if (own >= count)
        return;
    const GLOBAL column_piece *piece = pieces + own;
    const u32 columns = piece->columns, delimiter = piece->delimiter, end = span_end(piece->text);
    u32 cursors[MAX_COLUMNS], ends[MAX_COLUMNS];
    open_cells(piece, cursors, ends);
    u32 at = piece->text.start;
    for (u32 column = 0; cursors[column] < ends[column];) {
        const u32 from = cursors[column];
        const cell_part part =
            read_cell(cells, from, ends[column] - from, column, columns, delimiter);
        put_bytes(text, at, end, part.word, part.size);
        cursors[column] = from + part.size;
        at += part.size;
        column = part.next_column;
    }
    if (at < end)
        global_add(damage + piece->segment, 1);
}

#endif
