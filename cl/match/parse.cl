/* Grows the candidates into matches, greedily and in each slice on its own, and cuts those out. */
#include "common/team.h"

#define NOT_FOUND 0xFFFFFFFFU

/* The first candidate's cell in [cell, end), or NOT_FOUND. */
INLINE u32 next_candidate(LOCAL u32 *shared, const GLOBAL u32 *cells, u32 cell, u32 end)
{
    u32 found = NOT_FOUND;
    for (; cell < end && found == NOT_FOUND; cell += 4 * TEAM_ITEMS) {
        UNROLL
        for (u32 k = 4; k > 0; k--) {
            const u32 mine = cell + (k - 1) * TEAM_ITEMS + item_id();
            found = mine < end && cells[mine] ? mine : found;
        }
        found = team_min(shared, found);
    }
    return found;
}

/* How many bytes from `position` repeat those `distance` earlier, up to `limit`. */
INLINE u32 extend_forward(LOCAL u32 *shared, const GLOBAL u8 *text, u32 position, u32 distance,
                          u32 limit)
{
    u32 length = NOT_FOUND;
    for (u32 done = 0; done < limit && length == NOT_FOUND; done += 8 * TEAM_ITEMS) {
        const u32 mine = done + 8 * item_id();
        if (mine < limit) {
            const u64 differs =
                load_u64(text, position + mine) ^ load_u64(text, position + mine - distance);
            length = differs ? mine + trailing_zeros(differs) / 8 : NOT_FOUND;
        }
        length = team_min(shared, length);
    }
    return min_u32(length, limit);
}

INLINE u32 extend_backward(LOCAL u32 *shared, const GLOBAL u8 *text, u32 position, u32 distance,
                           u32 limit)
{
    u32 length = NOT_FOUND;
    for (u32 done = 0; done < limit && length == NOT_FOUND; done += TEAM_ITEMS) {
        const u32 mine = done + item_id();
        if (mine < limit && text[position - 1 - mine] != text[position - 1 - mine - distance])
            length = mine;
        length = team_min(shared, length);
    }
    return min_u32(length, limit);
}

#define MAX_PERIOD 64U
#define PERIODIC_BYTES 256U

/* The least period of the PERIODIC_BYTES from `position`, or NOT_FOUND. */
INLINE u32 period_at(LOCAL u32 *shared, const GLOBAL u8 *text, u32 position)
{
    for (u32 first = 1; first <= MAX_PERIOD;) {
        const u32 mine = first + item_id();
        const bool may_repeat =
            mine <= MAX_PERIOD && load_u64(text, position) == load_u64(text, position - mine);
        const u32 period = team_min(shared, may_repeat ? mine : NOT_FOUND);
        if (extend_forward(shared, text, position, period,
                           period == NOT_FOUND ? 0 : PERIODIC_BYTES) == PERIODIC_BYTES)
            return period;
        first = period == NOT_FOUND ? first + TEAM_ITEMS : period + 1;
    }
    return NOT_FOUND;
}

/* A stream that is known to be mostly short periods would be slow to sort for nothing. So there,
 * the start of each PERIODIC_BYTES that have one becomes a candidate too. */
KERNEL(TEAM_ITEMS)
find_periods(const GLOBAL u8 *batch, const GLOBAL stream_slice *slices,
             const GLOBAL u8 *is_periodic, GLOBAL u32 *cells)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const stream_slice slice = slices[group_id() / SLICE_SHARES];
    const u32 stop =
        is_periodic[slice.stream] ? share_start(slice, group_id() % SLICE_SHARES + 1) : 0;
    for (u32 position = share_start(slice, group_id() % SLICE_SHARES) + MAX_PERIOD;
         position < stop && position + PERIODIC_BYTES <= slice_end(slice);
         position += PERIODIC_BYTES) {
        const u32 period = period_at(shared, batch + slice.base, position);
        if (period != NOT_FOUND && item_id() == 0)
            cells[(slice.base + position) / CELL_BYTES] = period << 3;
    }
}

/* Writes each slice's repeats at the start of its own SLICE_MATCHES entries. */
KERNEL(TEAM_ITEMS)
parse_slices(const GLOBAL u8 *batch, const GLOBAL stream_slice *slices, const GLOBAL u32 *cells,
             const GLOBAL u8 *is_periodic, GLOBAL match_span *found, GLOBAL slice_tally *tallies)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const stream_slice slice = slices[group_id()];
    const u32 base = slice.base, end = slice_end(slice);
    const GLOBAL u8 *text = batch + base;
    const GLOBAL u32 *candidates = cells + base / CELL_BYTES;
    const u32 end_cell = divide_up(end, CELL_BYTES);
    slice_tally tally = {0, end - slice.start};
    u32 covered = slice.start;
    u32 cell = next_candidate(shared, candidates, slice.start / CELL_BYTES, end_cell);
    while (cell != NOT_FOUND) {
        const u32 position = cell * CELL_BYTES + (candidates[cell] & 7);
        const u32 distance = candidates[cell] >> 3;
        const u32 room = position >= covered ? end - position : 0;
        const u32 ahead = extend_forward(shared, text, position, distance, room);
        /* A period's first turn stays literal, or a GPU would trace each slice to the last. */
        const u32 kept = distance <= MAX_PERIOD && is_periodic[slice.stream] ? distance : 0;
        const u32 reach =
            room > 0 && ahead >= min_u32(MIN_MATCH, room)
                ? min_u32(position - min_u32(covered + kept, position), position - distance)
                : 0;
        const u32 behind = extend_backward(shared, text, position, distance, reach);
        if (behind + ahead >= MIN_MATCH) {
            const match_span match = {position - behind, behind + ahead, distance};
            if (item_id() == 0)
                found[(base + slice.start) / MIN_MATCH + tally.matches] = match;
            tally.matches++;
            tally.literals -= match.length;
            covered = position + ahead;
        }
        cell =
            next_candidate(shared, candidates, max_u32(cell + 1, covered / CELL_BYTES), end_cell);
    }
    if (item_id() == 0)
        tallies[group_id()] = tally;
}

/* Closes up the literals of each stream, and the repeats of the whole batch. `places` has one
 * entry more than there are slices. */
KERNEL(TEAM_ITEMS)
pack_slices(const GLOBAL u8 *batch, const GLOBAL stream_slice *slices,
            const GLOBAL match_span *found, const GLOBAL slice_tally *places, GLOBAL u8 *literals,
            GLOBAL match_span *packed)
{
    const u32 number = group_id() / SLICE_SHARES, share = group_id() % SLICE_SHARES;
    const stream_slice slice = slices[number];
    const u32 start = share_start(slice, share), end = share_start(slice, share + 1);
    const slice_tally place = places[number];
    const u32 count = places[number + 1].matches - place.matches;
    const GLOBAL match_span *matches = found + (slice.base + slice.start) / MIN_MATCH;
    for (u32 i = share * TEAM_ITEMS + item_id(); i < count; i += SLICE_SHARES * TEAM_ITEMS)
        packed[place.matches + i] = matches[i];
    u32 to = slice.base + place.literals;
    for (u32 i = 0, from = slice.start; from < end; i++) {
        const u32 stop = i < count ? min_u32(matches[i].start, end) : end;
        const u32 skipped = min_u32(max_u32(from, start), stop) - from;
        if (from + skipped < stop)
            team_copy(literals, to + skipped, batch, slice.base + from + skipped,
                      stop - from - skipped);
        to += stop - from;
        from = stop + (i < count ? matches[i].length : 0);
    }
}
