/* The inverse's links. Row 0 is the empty suffix, and row `index` is suffix 0, which has no byte in
 * the column. A *step* leads from a row to that of the suffix before it. A link makes two steps at
 * once, which halves the walk's cache misses.
 *
 * The rows that start with the same two bytes have links that start a new page. So a link tells
 * the two bytes as well as its row, for any size of block. */
#ifndef ST5_CL_BWT_LINKS_CPU_H
#define ST5_CL_BWT_LINKS_CPU_H

#include "bwt/loops_cpu.h"

/* In place of a link: the walk stops here, and the piece in the low bits comes before it. */
#define STOPS 0xC0000000U
#define OVERLAPS 0x20000000U   /* the walk has also written that piece's last byte */
#define TEXT_START 0x1FFFFFFFU /* in place of a piece */

#define PAIR_LAG 16U

/* One thread's view of a block. */
typedef struct inversion {
    const GLOBAL u8 *column;
    u32 size;
    u32 index;
    GLOBAL u32 *links;
    GLOBAL link_page *pages;
    GLOBAL text_piece *pieces;
    GLOBAL u8 *tape;
    GLOBAL u32 *rounds_taken;
    /* The rest is its own. */
    u32 part;
    u32 first_sample;
    u32 end_sample;
    GLOBAL u32 *pair_links; /* the next for each pair of bytes; only those that occur are set */
} inversion;

/* Of the first byte at or after `row`. */
INLINE u32 column_offset(const inversion *state, u32 row)
{
    return row - (row > state->index);
}

INLINE void count_rows(const inversion *state, byte_counts *counts, u32 first, u32 end)
{
    const u32 offset = column_offset(state, first);
    add_byte_counts(counts, state->column + offset, column_offset(state, end) - offset);
}

/* Sets the first row that starts with each byte, and the step from the first such byte at or after
 * row `first`. */
INLINE void find_steps(const inversion *state, u32 first, u32 *starts, u32 *steps)
{
    byte_counts earlier = {{{0}}}, later = {{{0}}};
    count_rows(state, &earlier, 0, first);
    count_rows(state, &later, first, state->size + 1);
    starts[0] = 1;
    for (u32 byte = 0; byte < 256; byte++) {
        steps[byte] = starts[byte] + take_byte_count(&earlier, byte);
        starts[byte + 1] = steps[byte] + take_byte_count(&later, byte);
    }
}

/* The rows that start with `late` hold the bytes that come before it, so counting those counts the
 * pairs. Takes no longer for a tiny block than its bytes do. Page 0 is left free. */
INLINE void assign_pages(inversion *state, const u32 *starts, const u32 *steps)
{
    byte_counts earlier = {{{0}}}, later = {{{0}}};
    u32 rows[256];
    for (u32 byte = 0; byte < 256; byte++)
        rows[byte] = starts[byte];
    rows[state->column[0]]++; /* the block's last byte starts no pair */
    u32 page = 1;
    for (u32 late = 0; late < 256 && !is_cancelled(); late++) {
        const u32 first = column_offset(state, starts[late]);
        const u32 length = column_offset(state, starts[late + 1]) - first;
        count_rows(state, &earlier, starts[late], steps[late]);
        count_rows(state, &later, steps[late], starts[late + 1]);
        for (u32 i = 0; i < min_u32(length, 256); i++) {
            const u32 early = length < 256 ? state->column[first + i] : i;
            const u32 skipped = take_byte_count(&earlier, early);
            const u32 end = rows[early] + skipped + take_byte_count(&later, early);
            if (rows[early] < end)
                state->pair_links[late << 8 | early] = (page << LINK_PAGE_LOG) + skipped;
            for (u32 row = rows[early]; row < end; row += 1U << LINK_PAGE_LOG, page++) {
                const link_page next = {row - (page << LINK_PAGE_LOG), {(u8)early, (u8)late}};
                if (state->part == 0)
                    state->pages[page] = next;
            }
            rows[early] = end;
        }
    }
}

/* The two bytes before a row's suffix, the later one highest; or BIGRAMS for suffix 1. */
INLINE u32 take_pair(const GLOBAL u8 *column, u32 index, u32 late, u32 *steps)
{
    const u32 middle = steps[late]++;
    fetch_early(column + middle + 64);
    return middle == index ? BIGRAMS : late << 8 | column[middle - (middle > index)];
}

/* For rows on one side of the index. A pair waits in its row's link for PAIR_LAG rows, since a
 * processor stalls on a counter whose address has only just come from another. */
INLINE void link_side(const inversion *state, u32 *restrict steps, u32 first, u32 end)
{
    const GLOBAL u8 *restrict column = state->column;
    GLOBAL u32 *restrict links = state->links;
    GLOBAL u32 *restrict pair_links = state->pair_links;
    const u32 index = state->index;
    const u32 skipped = first > index;
    for (u32 ahead = first; ahead < end + PAIR_LAG; ahead++) {
        if (ahead < end)
            links[ahead] = take_pair(column, index, column[ahead - skipped], steps);
        if (ahead < first + PAIR_LAG)
            continue;
        const u32 row = ahead - PAIR_LAG;
        if (links[row] < BIGRAMS) {
            links[row] = pair_links[links[row]]++;
            continue;
        }
        /* Suffix 1's second step goes round to row 0, with a byte that is thrown away. */
        const link_page last = {0, {0, column[row - skipped]}};
        state->pages[0] = last;
        links[row] = 0;
    }
}

/* `steps` has the next row for each byte. */
INLINE void link_range(const inversion *state, u32 *steps, u32 first, u32 end)
{
    link_side(state, steps, first, min_u32(end, state->index));
    link_side(state, steps, max_u32(first, state->index + 1), end);
}

/* Sample 0 is row 0. The others are scattered, so that no period of the text avoids them. */
INLINE u32 sampled_row(const inversion *state, u32 sample)
{
    const u32 offset = sample * sample * 0x9E3779B1U >> (32 - SAMPLE_GAP_LOG);
    const u32 row = (sample << SAMPLE_GAP_LOG) + offset;
    return row ^ (row == state->index);
}

/* Links the rows around the part's samples. Each part counts the whole column for itself, which
 * takes less time than linking and saves two phases. Until the walk, a piece's `previous` is the
 * row a step after its sample. */
INLINE void link_part(inversion *state)
{
    const bool is_last = state->end_sample == bwt_sample_count(state->size);
    u32 linked = state->first_sample << SAMPLE_GAP_LOG;
    u32 starts[257], steps[256];
    find_steps(state, linked, starts, steps);
    assign_pages(state, starts, steps);
    for (u32 sample = state->first_sample; sample < state->end_sample && !is_cancelled();
         sample++) {
        const u32 row = sampled_row(state, sample);
        link_range(state, steps, linked, row);
        linked = row;
        state->pieces[sample].previous = steps[state->column[column_offset(state, row)]];
    }
    if (!is_cancelled())
        link_range(state, steps, linked,
                   is_last ? state->size + 1 : state->end_sample << SAMPLE_GAP_LOG);
}

/* A link may pass over a sampled row, so the row a step later stops the walk too. */
INLINE void place_stops(inversion *state)
{
    GLOBAL text_piece *pieces = state->pieces;
    POLLED_FOR (i, 0, bwt_sample_count(state->size))
        pieces[i].first_link = state->links[sampled_row(state, i)];
    POLLED_FOR (i, 0, bwt_sample_count(state->size)) {
        state->links[sampled_row(state, i)] = STOPS | i;
        state->links[pieces[i].previous] = STOPS | OVERLAPS | i;
    }
    state->links[state->index] = STOPS | TEXT_START;
    state->links[0] = STOPS | OVERLAPS | TEXT_START;
    *state->rounds_taken = 0;
}

#endif
