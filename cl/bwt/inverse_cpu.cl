/* The inverse of the full transform on a CPU: each worker takes whole blocks and restores them in
 * place.
 *
 * Following the links gives the text backwards, and misses the cache each time. So many walkers
 * take turns, each from a sampled row until it meets another. They write to a tape, whose pieces
 * are then put in order. The links are a permutation whatever the column, so none is taken twice.
 */
#include "bwt/links_cpu.h"
#include "common/team.h"

typedef struct row_walker {
    u32 row;
    u32 lap_end; /* on the tape */
    u32 piece;
} row_walker;

INLINE void close_piece(GLOBAL text_piece *piece, u32 start, u32 previous)
{
    piece->length = piece->end - start;
    piece->previous = previous;
}

/* Each walker writes LAP_BYTES. Returns how many still have work; they come first. */
INLINE u32 walk_lap(inversion *state, row_walker *walkers, u32 count)
{
    for (u32 written = 0; written < LAP_BYTES && count > 0; written += 2) {
        for (u32 i = 0; written % 64 == 32 && i < count; i++)
            fetch_early(state->tape + (walkers[i].lap_end - written) - 64);
        for (u32 i = count; i-- > 0;) {
            row_walker *walker = walkers + i;
            const u32 start = walker->lap_end - written;
            u32 link = state->links[walker->row];
            if (link >= STOPS) {
                close_piece(state->pieces + walker->piece, start, link - STOPS);
                if (state->taken_count == state->sample_count) {
                    *walker = walkers[--count];
                    continue;
                }
                walker->piece = state->taken_count++;
                state->pieces[walker->piece].end = start;
                link = state->pieces[walker->piece].first_link;
            }
            const link_page page = state->pages[link >> LINK_PAGE_LOG];
            walker->row = link + page.shift;
            fetch_early(state->links + walker->row);
            state->tape[start - 2] = page.bytes[0];
            state->tape[start - 1] = page.bytes[1];
        }
    }
    return count;
}

INLINE void walk_rows(inversion *state)
{
    row_walker walkers[BWT_WALKERS];
    u32 count = min_u32(state->sample_count, BWT_WALKERS);
    u32 piece_count = state->sample_count + 1;
    u32 tape_used = 0;
    /* Each starts as if it had just finished a spare piece, and so takes a sample. */
    for (u32 i = 0; i < count; i++) {
        walkers[i].row = 0;
        walkers[i].piece = state->sample_count;
    }
    while (count > 0 && !is_cancelled()) {
        for (u32 i = 0; i < count; i++) {
            tape_used += LAP_BYTES;
            state->pieces[walkers[i].piece].end = walkers[i].lap_end = tape_used;
        }
        count = walk_lap(state, walkers, count);
        for (u32 i = 0; i < count; i++) {
            close_piece(state->pieces + walkers[i].piece, walkers[i].lap_end - LAP_BYTES,
                        piece_count);
            walkers[i].piece = piece_count++;
        }
    }
}

/* A column that is no transform may reach the text's start early. Zeros then fill the rest. */
INLINE void join_pieces(const inversion *state, GLOBAL u8 *text)
{
    u32 left = state->size;
    for (u32 number = 0; number != TEXT_START && !is_cancelled();) {
        const text_piece piece = state->pieces[number];
        const u32 length = min_u32(piece.length, left);
        team_copy(text, left - length, state->tape, piece.end - length, length);
        left += (piece.previous >= OVERLAPS) - piece.length;
        number = piece.previous & TEXT_START;
    }
    POLLED_FOR (position, 0, min_u32(left, state->size))
        text[position] = 0;
}

INLINE void restore_block(GLOBAL u8 *column, u32 size, u32 index, GLOBAL u32 *scratch)
{
    inversion state = {.column = column, .size = size, .index = index, .pair_links = scratch};
    state.links = state.pair_links + BIGRAMS;
    state.pages = (GLOBAL link_page *)(state.links + size + 1);
    state.pieces = (GLOBAL text_piece *)(state.pages + bwt_page_count(size));
    state.tape = (GLOBAL u8 *)(state.pieces + bwt_piece_count(size));
    link_and_sample(&state);
    place_stops(&state);
    walk_rows(&state);
    join_pieces(&state, column);
}

/* Each worker has `scratch_words` of its own: bwt_inverse_words() of the largest block. Each index
 * is from 1 to its block's size. */
KERNEL(1)
invert_bwt_blocks(GLOBAL u8 *batch, const GLOBAL block_span *blocks, const GLOBAL u32 *indices,
                  u32 block_count, GLOBAL u32 *tickets, GLOBAL u32 *scratch, u32 scratch_words)
{
    for (u32 number = global_add(tickets, 1); number < block_count && !is_cancelled();
         number = global_add(tickets, 1))
        restore_block(batch + blocks[number].start, blocks[number].size, indices[number],
                      scratch + (u64)group_id() * scratch_words);
}
