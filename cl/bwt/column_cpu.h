/* From the sorted LMS suffixes to the column. Each suffix that takes its row queues the one before
 * it: first the falling ones, from the top of each byte's rows, then the rising ones, from the
 * bottom.
 *
 * No suffix array is built. Each byte has two queues, which share as many words as it has rows.
 * The one at the front holds suffixes for the present pass, and the one at the back those that
 * wait for the second. So each pass reads only what it places, and branches on nothing. */
#ifndef ST5_CL_BWT_COLUMN_CPU_H
#define ST5_CL_BWT_COLUMN_CPU_H

#include "bwt/loops_cpu.h"

typedef struct byte_cursors {
    u32 ends[2]; /* the free word of each queue */
    u32 row;
    u32 padding;
} byte_cursors;

typedef struct induction {
    const GLOBAL u8 *text;
    GLOBAL u32 *queues;
    GLOBAL u8 *column;
    u32 first_row; /* of suffix 0 */
} induction;

/* Sets 257 entries: where each byte's rows start, and where the last one's end. */
INLINE void find_byte_starts(const GLOBAL u8 *bytes, u32 size, u32 *starts)
{
    byte_counts counts = {{{0}}};
    add_byte_counts(&counts, bytes, size);
    starts[0] = 0;
    for (u32 byte = 0; byte < 256; byte++)
        starts[byte + 1] = starts[byte] + take_byte_count(&counts, byte);
}

INLINE void place_suffix(induction *state, byte_cursors *restrict bytes, u32 position, bool rises)
{
    const u32 byte = state->text[position];
    byte_cursors *cursors = bytes + byte;
    const u32 row = rises ? --cursors->row : cursors->row++;
    if (position == 0) {
        state->first_row = row;
        return;
    }
    const u32 before = state->text[position - 1];
    const u32 waits = !rises && before < byte;
    const u32 place = cursors->ends[waits];
    /* An LMS suffix queues nothing: the next suffix overwrites its word. */
    cursors->ends[waits] = place + (rises ? before <= byte : 1 - 2 * waits);
    fetch_early(state->queues + place + 16 - 32 * waits);
    fetch_early(state->column + row + (rises ? -64 : 64));
    state->queues[place] = position - 1;
    state->column[row] = (u8)before;
}

INLINE void place_queue(induction *state, byte_cursors *bytes, u32 start, const u32 *end,
                        bool rises)
{
    POLLED_FOR (i, start, *end) {
        fetch_early(state->text + state->queues[i + FETCH_AHEAD]);
        place_suffix(state, bytes, state->queues[i], rises);
    }
}

/* The block's last byte takes the place of suffix 0's, but at the top. */
INLINE void close_column(GLOBAL u8 *column, u32 first_row, u8 last_byte)
{
    POLLED_FOR (word, 0, first_row / 8) {
        const u32 row = first_row - 8 - 8 * word;
        store_u64(column, row + 1, load_u64(column, row));
    }
    for (u32 row = first_row % 8; row > 0; row--)
        column[row] = column[row - 1];
    column[0] = last_byte;
}

/* Returns the index. */
INLINE u32 induce_column(const GLOBAL u8 *text, u32 size, const GLOBAL u32 *lms, u32 count,
                         GLOBAL u32 *queues, GLOBAL u8 *column)
{
    u32 starts[257];
    find_byte_starts(text, size, starts);
    if (is_cancelled())
        return 1;
    byte_cursors bytes[256];
    for (u32 byte = 0; byte < 256; byte++) {
        const byte_cursors cursors = {{starts[byte], starts[byte + 1] - 1}, starts[byte], 0};
        bytes[byte] = cursors;
    }
    induction state = {text, queues, column, 0};
    place_suffix(&state, bytes, size - 1, false);
    u32 byte = 0;
    POLLED_FOR (i, 0, count) {
        for (; byte <= text[lms[i]]; byte++)
            place_queue(&state, bytes, starts[byte], &bytes[byte].ends[0], false);
        fetch_early(text + lms[i + FETCH_AHEAD] - 1);
        place_suffix(&state, bytes, lms[i] - 1, false);
    }
    for (; byte < 256; byte++)
        place_queue(&state, bytes, starts[byte], &bytes[byte].ends[0], false);

    for (byte = 0; byte < 256; byte++) {
        bytes[byte].ends[0] = starts[byte];
        bytes[byte].row = starts[byte + 1];
    }
    while (byte-- > 0) {
        place_queue(&state, bytes, starts[byte], &bytes[byte].ends[0], true);
        place_queue(&state, bytes, bytes[byte].ends[1] + 1, &starts[byte + 1], true);
    }
    close_column(column, state.first_row, text[size - 1]);
    return state.first_row + 1;
}

#endif
