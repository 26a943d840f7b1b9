/* Drops the matches that the full transform codes better than the match list does.
 *
 * A match is *dull* if it is short and repeats itself, as the rows of a table do. Such bytes cost
 * the transform next to nothing, and cutting them out breaks up their contexts. They are slow to
 * sort, though, so they go back only into a segment that has enough of them to gain much. */
#include "common/team.h"

/* These shape the output. */
#define DULL_LENGTH 512U
#define DULL_VARIETY 98U

/* About how many different 6-byte strings a match starts with: 107 for prose, DNA or noise. */
INLINE u32 variety_at(const GLOBAL u8 *text, u32 start)
{
    u32 seen[16] = {0};
    for (u32 i = 0; i < MIN_MATCH - 8; i++) {
        const u32 hash = (u32)((load_u64(text, start + i) << 16) * 0x9E3779B97F4A7C15UL >> 55);
        seen[hash / 32] |= 1U << hash % 32;
    }
    u32 variety = 0;
    for (u32 word = 0; word < 16; word++)
        variety += count_ones(seen[word]);
    return variety;
}

/* Fills `is_dull`, a byte for each entry of `found`, and adds up each segment's dull bytes. */
KERNEL(TEAM_ITEMS)
weigh_matches(const GLOBAL u8 *batch, u32 stride, u32 slices, const GLOBAL match_span *found,
              const GLOBAL slice_tally *tallies, GLOBAL u8 *is_dull, GLOBAL u32 *dull_bytes)
{
    const u32 segment = group_id() / slices;
    const u32 first = (segment * stride + group_id() % slices * SLICE_BYTES) / MIN_MATCH;
    u32 bytes = 0;
    for (u32 i = first + item_id(); i < first + tallies[group_id()].matches; i += TEAM_ITEMS) {
        /* The same distance again is one long repeat with edits, perhaps from another block. */
        const bool resumes = i > first && found[i].distance == found[i - 1].distance;
        is_dull[i] = !resumes && found[i].length < DULL_LENGTH &&
                     variety_at(batch, segment * stride + found[i].start) < DULL_VARIETY;
        bytes += is_dull[i] ? found[i].length : 0;
    }
    if (bytes > 0)
        global_add(&dull_bytes[segment], bytes);
}

/* Drops them from each segment that is over its limit. An item takes a slice. */
KERNEL(TEAM_ITEMS)
drop_dull_matches(u32 stride, u32 slices, u32 slice_count, const GLOBAL u8 *is_dull,
                  const GLOBAL u32 *dull_bytes, const GLOBAL u32 *dull_limits,
                  GLOBAL match_span *found, GLOBAL slice_tally *tallies)
{
    const u32 slice = group_id() * TEAM_ITEMS + item_id();
    const u32 segment = slice / slices;
    if (slice >= slice_count || dull_bytes[segment] <= dull_limits[segment])
        return;
    const u32 first = (segment * stride + slice % slices * SLICE_BYTES) / MIN_MATCH;
    slice_tally kept = {0, tallies[slice].literals};
    for (u32 i = first; i < first + tallies[slice].matches; i++) {
        if (is_dull[i])
            kept.literals += found[i].length;
        else
            found[first + kept.matches++] = found[i];
    }
    tallies[slice] = kept;
}
