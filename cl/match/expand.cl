/* Puts the matches back among the literals. A stream's list starts and ends with an empty match,
 * at its two ends. */
#include "common/team.h"

#ifdef SHAPE_CPU

KERNEL(1)
expand_streams(const GLOBAL u8 *literals, const GLOBAL placed_match *matches,
               const GLOBAL match_list *lists, GLOBAL u8 *content)
{
    const match_list list = lists[group_id()];
    const u32 base = list.base;
    for (u32 i = list.first + 1; i < list.end; i++) {
        const placed_match last = matches[i - 1];
        const placed_match match = matches[i];
        const u32 gap = last.start + last.length;
        team_copy(content, base + gap, literals, base + gap - last.removed, match.start - gap);
        /* A match that overlaps its source is periodic, so each copy may be twice the last. */
        for (u32 done = 0; done < match.length; done += match.distance + done)
            team_copy(content, base + match.start + done, content,
                      base + match.start - match.distance,
                      min_u32(match.distance + done, match.length - done));
    }
}

#else

#define MAX_HOPS 64U
#define CELL_GROUPS (SLICE_MATCHES / GROUP_ITEMS) /* to a slice */
#define WORD_GROUPS (SLICE_BYTES / 8 / GROUP_ITEMS)

/* For each MIN_MATCH bytes, the last match that starts at or before them. */
KERNEL(GROUP_ITEMS)
index_matches(const GLOBAL stream_slice *slices, const GLOBAL placed_match *matches,
              const GLOBAL match_list *lists, GLOBAL u32 *cells)
{
    const stream_slice slice = slices[group_id() / CELL_GROUPS];
    const u32 cell = slice.start / MIN_MATCH + group_id() % CELL_GROUPS * GROUP_ITEMS + item_id();
    u32 low = lists[slice.stream].first;
    for (u32 high = lists[slice.stream].end - 1; high - low > 1;) {
        const u32 middle = (low + high) / 2;
        const bool is_before = matches[middle].start <= cell * MIN_MATCH;
        low = is_before ? middle : low;
        high = is_before ? high : middle;
    }
    if (cell * MIN_MATCH < slice.size)
        cells[slice.base / MIN_MATCH + cell] = low;
}

/* Follows matches back from `position` to a literal, and cuts `*size` to what lies there in one
 * piece. Returns UINT_MAX if the way is too long. */
INLINE u32 find_literal(const GLOBAL placed_match *matches, const GLOBAL u32 *cells, u32 position,
                        u32 *size)
{
    for (u32 hop = 0; hop < MAX_HOPS; hop++) {
        u32 number = cells[position / MIN_MATCH];
        number += matches[number + 1].start <= position;
        const placed_match match = matches[number];
        const u32 offset = position - match.start;
        if (offset >= match.length) {
            *size = min(*size, matches[number + 1].start - position);
            return position - match.removed;
        }
        const u32 phase = offset < match.distance ? offset : offset % match.distance;
        *size = min(*size, min(match.length - offset, match.distance - phase));
        position = match.start - match.distance + phase;
    }
    return UINT_MAX;
}

/* An item restores 8 bytes from the literals alone, so that no match waits for another. */
KERNEL(GROUP_ITEMS)
expand_words(const GLOBAL u8 *restrict literals, const GLOBAL stream_slice *restrict slices,
             const GLOBAL placed_match *restrict matches, const GLOBAL u32 *restrict cells,
             GLOBAL u8 *restrict content, GLOBAL u32 *too_deep)
{
    const stream_slice slice = slices[group_id() / WORD_GROUPS];
    const u32 base = slice.base;
    const u32 start = slice.start + (group_id() % WORD_GROUPS * GROUP_ITEMS + item_id()) * 8;
    const u32 wanted = min(sub_sat(slice.size, start), 8U);
    u64 word = 0;
    for (u32 done = 0, size = 0; done < wanted; done += size) {
        size = wanted - done;
        const u32 literal = find_literal(matches, cells + base / MIN_MATCH, start + done, &size);
        if (literal == UINT_MAX)
            atomic_or(&too_deep[slice.stream], 1);
        else
            word |= load_u64(literals, base + literal) << (64 - 8 * size) >> 8 * (8 - size - done);
    }
    if (wanted > 0)
        store_u64(content, base + start, word);
}

/* Where matches are nested too deeply for that, a group copies them again, one after another. */
KERNEL(GROUP_ITEMS)
expand_in_order(const GLOBAL placed_match *matches, const GLOBAL match_list *lists,
                const GLOBAL u32 *too_deep, GLOBAL u8 *content)
{
    const match_list list = lists[group_id()];
    const u32 end = too_deep[group_id()] ? list.end : 0;
    for (u32 i = list.first; i < end; i++) {
        const placed_match match = matches[i];
        GLOBAL u8 *source = content + list.base + match.start - match.distance;
        for (u32 first = 0; first < match.length; first += GROUP_ITEMS)
            if (first + item_id() < match.length)
                source[match.distance + first + item_id()] =
                    source[(first + item_id()) % match.distance];
        global_barrier();
    }
}

#endif
