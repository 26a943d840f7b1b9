/* One pass measures each piece's columns, and a second writes them. */

#ifdef SHAPE_CPU

typedef u32 line_memory; /* there is nothing to share */

/* Moves each column's cursor past its cells. With `ends`, it also puts them in `cells`. */
INLINE void deal_cells(LOCAL line_memory *memory, const GLOBAL u8 *text, block_span span,
                       const GLOBAL column_piece *piece, u32 *cursors, const u32 *ends,
                       GLOBAL u8 *cells)
{
    (void)memory;
    const u32 columns = piece->columns, delimiter = piece->delimiter;
    for (u32 at = span.start, column = 0; at < span_end(span);) {
        const cell_part part = read_cell(text, at, span_end(span) - at, column, columns, delimiter);
        if (ends)
            put_bytes(cells, cursors[column], ends[column], part.word, part.size);
        cursors[column] += part.size;
        at += part.size;
        column = part.next_column;
    }
}

#else

typedef place_memory line_memory;

INLINE bool deal_lines(place_queue *lines, LOCAL line_memory *memory, const GLOBAL u8 *text,
                       u32 *start)
{
    while (lacks_places(lines)) {
        const u64 newlines = ends_in(load_u64(text, word_to_mark(lines)), '\n');
        add_places(lines, memory, marks_in_piece(lines, newlines));
    }
    return deal_places(lines, memory, start);
}

/* With its end. */
INLINE u32 cell_size(const GLOBAL u8 *text, u32 start, u32 end, u32 delimiter)
{
    for (u32 at = start; at < end; at += 8) {
        const u32 before = bytes_before(ends_in(load_u64(text, at), delimiter));
        if (before < 8)
            return min_u32(at + before + 1, end) - start;
    }
    return end - start;
}

/* Each item takes a line, and all move through the columns together, so that their cells are
 * neighbours. */
INLINE void deal_cells(LOCAL line_memory *memory, const GLOBAL u8 *text, block_span span,
                       const GLOBAL column_piece *piece, u32 *cursors, const u32 *ends,
                       GLOBAL u8 *cells)
{
    const u32 columns = piece->columns, delimiter = piece->delimiter, end = span_end(span);
    place_queue lines = open_places(memory, span);
    for (u32 at = 0; deal_lines(&lines, memory, text, &at);) {
        for (u32 column = 0; column < columns; column++) {
            const u32 size = cell_size(text, at, end, column + 1 < columns ? delimiter : '\n');
            u32 to = cursors[column];
            to += team_scan(memory->shared, size, &cursors[column]);
            for (u32 i = 0; i < size && ends; i += 8)
                put_bytes(cells, to + i, to + size, load_u64(text, at + i), size - i);
            at = size > 0 && text[at + size - 1] != '\n' ? at + size : end;
        }
    }
}

#endif

KERNEL(TEAM_ITEMS)
measure_columns(const GLOBAL u8 *restrict text, GLOBAL column_piece *pieces)
{
    LOCAL line_memory memory;
    GLOBAL column_piece *piece = pieces + group_id();
    const block_span span = piece_at(text, piece->stream, piece->text.start, COLUMN_STRIDE, '\n');
    u32 sizes[MAX_COLUMNS] = {0};
    deal_cells(&memory, text, span, piece, sizes, 0, 0);
    global_barrier();
    if (item_id() == 0)
        piece->text = span;
    for (u32 column = item_id(); column < piece->columns; column += TEAM_ITEMS)
        piece->cells[column].size = sizes[column];
}

KERNEL(TEAM_ITEMS)
split_columns(const GLOBAL u8 *restrict text, const GLOBAL column_piece *restrict pieces,
              GLOBAL u8 *restrict cells)
{
    LOCAL line_memory memory;
    const GLOBAL column_piece *piece = pieces + group_id();
    u32 cursors[MAX_COLUMNS], ends[MAX_COLUMNS];
    open_cells(piece, cursors, ends);
    deal_cells(&memory, text, piece->text, piece, cursors, ends, cells);
}
