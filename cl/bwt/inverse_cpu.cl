/* The inverse of the full transform on a CPU, in place.
 *
 * Following the links gives the text backwards, and misses the cache each time. So many walkers
 * take turns, each from a sampled row until it meets another. They write to a tape, whose pieces
 * are then put in order. The links are a permutation whatever the column, so none is taken twice.
 */
#include "bwt/links_cpu.h"
#include "common/team.h"

typedef struct row_walker {
    u32 row;
    u32 round_end; /* on the tape */
    u32 piece;
} row_walker;

INLINE void close_piece(GLOBAL text_piece *piece, u32 start, u32 previous)
{
    piece->length = piece->end - start;
    piece->previous = previous;
}

/* Each walker writes WALK_ROUND_BYTES. Returns how many still have work; they come first. Takes
 * samples from the front of the part. */
INLINE u32 walk_round(inversion *state, row_walker *walkers, u32 count)
{
    for (u32 written = 0; written < WALK_ROUND_BYTES && count > 0; written += 2) {
        for (u32 i = 0; written % 64 == 32 && i < count; i++)
            fetch_early(state->tape + (walkers[i].round_end - written) - 64);
        for (u32 i = count; i-- > 0;) {
            row_walker *walker = walkers + i;
            const u32 start = walker->round_end - written;
            u32 link = state->links[walker->row];
            if (link >= STOPS) {
                close_piece(state->pieces + walker->piece, start, link - STOPS);
                if (state->first_sample == state->end_sample) {
                    *walker = walkers[--count];
                    continue;
                }
                walker->piece = state->first_sample++;
                state->pieces[walker->piece].end = start;
                link = state->pieces[walker->piece].first_link;
            }
            const link_page page = state->pages[link >> LINK_PAGE_LOG];
            walker->row = link + page.shift;
            fetch_far(state->links + walker->row);
            state->tape[start - 2] = page.bytes[0];
            state->tape[start - 1] = page.bytes[1];
        }
    }
    return count;
}

INLINE void walk_part(inversion *state)
{
    const u32 first_spare = bwt_sample_count(state->size);
    const u32 first_round_piece = first_spare + bwt_most_parts(state->size);
    row_walker walkers[BWT_WALKERS];
    u32 count = min_u32(state->end_sample - state->first_sample, BWT_WALKERS);
    /* Each starts as if it had just finished a spare piece, and so takes a sample. */
    for (u32 i = 0; i < count; i++) {
        walkers[i].row = 0;
        walkers[i].piece = first_spare + state->part;
    }
    while (count > 0 && !is_cancelled()) {
        const u32 first_round = global_add(state->rounds_taken, count);
        for (u32 i = 0; i < count; i++)
            state->pieces[walkers[i].piece].end = walkers[i].round_end =
                (first_round + i + 1) * WALK_ROUND_BYTES;
        count = walk_round(state, walkers, count);
        for (u32 i = 0; i < count; i++) {
            const u32 next = first_round_piece + first_round + i;
            close_piece(state->pieces + walkers[i].piece, walkers[i].round_end - WALK_ROUND_BYTES,
                        next);
            walkers[i].piece = next;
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

INLINE void carve_inversion(inversion *state, GLOBAL u32 *scratch)
{
    state->rounds_taken = scratch;
    state->links = scratch + 1;
    state->pages = (GLOBAL link_page *)(state->links + state->size + 1);
    state->pieces = (GLOBAL text_piece *)(state->pages + bwt_page_count(state->size));
    state->tape = (GLOBAL u8 *)(state->pieces + bwt_piece_count(state->size));
}

/* With one part, each thread takes whole blocks through ALL_PHASES, in `scratch_words` of its own.
 * With more, each phase is a launch, and each block has the scratch. That is bwt_inverse_words() of
 * the largest block. Each thread has BIGRAMS `pair_links`. An index is from 1 to its block's size.
 */
KERNEL(1)
invert_bwt_blocks(GLOBAL u8 *batch, const GLOBAL block_span *blocks, const GLOBAL u32 *indices,
                  u32 block_count, u32 most_parts, u32 phases, GLOBAL u32 *tickets,
                  GLOBAL u32 *scratch, u32 scratch_words, GLOBAL u32 *pair_links)
{
    for (u32 ticket = global_add(tickets, 1); ticket < block_count * most_parts && !is_cancelled();
         ticket = global_add(tickets, 1)) {
        const u32 number = ticket / most_parts, part = ticket % most_parts;
        const block_span block = blocks[number];
        const u32 parts = min_u32(most_parts, bwt_most_parts(block.size));
        if (part >= parts)
            continue;
        inversion state = {.column = batch + block.start,
                           .size = block.size,
                           .index = indices[number],
                           .part = part,
                           .first_sample = bwt_sample_count(block.size) * part / parts,
                           .end_sample = bwt_sample_count(block.size) * (part + 1) / parts,
                           .pair_links = pair_links + group_id() * BIGRAMS};
        carve_inversion(&state,
                        scratch + (u64)(most_parts > 1 ? number : group_id()) * scratch_words);
        if (phases & LINK_PHASE)
            link_part(&state);
        if (phases & STOP_PHASE && part == 0)
            place_stops(&state);
        if (phases & WALK_PHASE)
            walk_part(&state);
        if (phases & JOIN_PHASE && part == 0)
            join_pieces(&state, batch + block.start);
    }
}
