/* Drops the matches that the full transform codes better than the match list does.
 *
 * A match is *repetitive* if it is short and repeats itself, as the rows of a table do. Such bytes
 * cost the transform next to nothing, and cutting them out breaks up their contexts. They are slow
 * to sort, though, so they go back only into a stream that has enough of them to gain much. */
#include "common/team.h"

/* These shape the output. */
#define REPETITIVE_LENGTH 512U
#define REPETITIVE_VARIETY 98U

#define SEEN_WORDS 16U

/* About how many different 6-byte strings a match starts with: 107 for prose, DNA or noise. The
 * item's words of `seen` lie TEAM_ITEMS apart, so in a bank of their own. */
INLINE u32 variety_at(LOCAL u32 *seen, const GLOBAL u8 *text, u32 start)
{
    for (u32 word = 0; word < SEEN_WORDS; word++)
        seen[word * TEAM_ITEMS] = 0;
    for (u32 i = 0; i < MIN_MATCH - 8; i += 3) {
        const u64 bytes = load_u64(text, start + i);
        UNROLL
        for (u32 k = 0; k < 3; k++) {
            const u32 hash = (u32)((bytes >> 8 * k << 16) * 0x9E3779B97F4A7C15UL >> 55);
            local_or(&seen[hash / 32 * TEAM_ITEMS], 1U << hash % 32);
        }
    }
    u32 variety = 0;
    for (u32 word = 0; word < SEEN_WORDS; word++)
        variety += count_ones(seen[word * TEAM_ITEMS]);
    return variety;
}

/* Fills `is_repetitive`, a byte for each entry of `found`, and adds up each stream's repetitive
 * bytes. */
KERNEL(TEAM_ITEMS)
weigh_matches(const GLOBAL u8 *batch, const GLOBAL stream_slice *slices,
              const GLOBAL match_span *found, const GLOBAL slice_tally *tallies,
              GLOBAL u8 *is_repetitive, GLOBAL u32 *repetitive_bytes)
{
    LOCAL u32 seen[SEEN_WORDS * TEAM_ITEMS];
    const stream_slice slice = slices[group_id()];
    const u32 first = (slice.base + slice.start) / MIN_MATCH;
    u32 bytes = 0;
    for (u32 i = first + item_id(); i < first + tallies[group_id()].matches; i += TEAM_ITEMS) {
        /* The same distance again is one long repeat with edits, perhaps from another block. */
        const bool resumes = i > first && found[i].distance == found[i - 1].distance;
        is_repetitive[i] =
            !resumes && found[i].length < REPETITIVE_LENGTH &&
            variety_at(seen + item_id(), batch, slice.base + found[i].start) < REPETITIVE_VARIETY;
        bytes += is_repetitive[i] ? found[i].length : 0;
    }
    if (bytes > 0)
        global_add(&repetitive_bytes[slice.stream], bytes);
}

/* Drops them from each stream that is over its limit. An item takes a slice. */
KERNEL(TEAM_ITEMS)
drop_repetitive_matches(const GLOBAL stream_slice *slices, u32 slice_count,
                        const GLOBAL u8 *is_repetitive, const GLOBAL u32 *repetitive_bytes,
                        const GLOBAL u32 *limits, GLOBAL match_span *found,
                        GLOBAL slice_tally *tallies)
{
    const u32 slice = group_id() * TEAM_ITEMS + item_id();
    if (slice >= slice_count ||
        repetitive_bytes[slices[slice].stream] <= limits[slices[slice].stream])
        return;
    const u32 first = (slices[slice].base + slices[slice].start) / MIN_MATCH;
    slice_tally kept = {0, tallies[slice].literals};
    for (u32 i = first; i < first + tallies[slice].matches; i++) {
        if (is_repetitive[i])
            kept.literals += found[i].length;
        else
            found[first + kept.matches++] = found[i];
    }
    tallies[slice] = kept;
}
