/* A filter gives copies of the same bytes different forms, so that they no longer match. These
 * kernels lower a region's gain by the share of its strings that recur in its stream. */
#include "filter/region.h"

#define WIDE_GOLDEN 0x9E3779B97F4A7C15UL
#define NO_HASH 0xFFFFFFFFU
#define LONG_STRING_BYTES 32U

/* Takes one string in 256, by its first bytes. Values are strings of 4 bytes: those that recur
 * only far apart look like noise within a region. */
INLINE void draw_sketch(LOCAL u32 *hashes, const GLOBAL u8 *text, u32 size, u32 sketch)
{
    const u64 factor = sketch == SHORT_VALUES ? WIDE_GOLDEN << 32 : WIDE_GOLDEN;
    for (u32 first = 8 * item_id(); first + 8 + LONG_STRING_BYTES <= size;
         first += 8 * GROUP_ITEMS) {
        UNROLL
        for (u32 k = 0; k < 8; k++) {
            u64 hash = (load_u64(text + first, k) + (WIDE_GOLDEN >> 32)) * factor;
            if (hash >> 56 != 0)
                continue;
            for (u32 at = 8; at < LONG_STRING_BYTES && sketch == LONG_STRINGS; at += 8)
                hash = ((hash ^ hash >> 32) + load_u64(text + first, k + at)) * WIDE_GOLDEN;
            hash = (hash ^ hash >> 32) * WIDE_GOLDEN;
            local_min(&hashes[sketch * SKETCH_HASHES + (u32)(hash >> 60)], (u32)(hash >> 28));
        }
    }
}

KERNEL(GROUP_ITEMS)
sketch_regions(const GLOBAL u8 *content, const GLOBAL stream_slice *slices,
               const GLOBAL region_survey *surveys, GLOBAL region_sketches *sketches)
{
    LOCAL u32 hashes[SKETCHES * SKETCH_HASHES];
    const region_span region = region_of(slices);
    const GLOBAL u8 *text = content + region.base + region.start;
    const GLOBAL region_survey *survey = surveys + group_id();
    region_fill(hashes, SKETCHES * SKETCH_HASHES, NO_HASH);
    if (survey->filter.kind != NO_FILTER)
        draw_sketch(hashes, text, region.size, LONG_STRINGS);
    if (survey->at_stake[SHORT_VALUES] > 0)
        draw_sketch(hashes, text, region.size, SHORT_VALUES);
    group_barrier();
    for (u32 k = item_id(); k < SKETCHES * SKETCH_HASHES; k += GROUP_ITEMS)
        sketches[group_id()].hashes[k] = hashes[k];
}

/* The least hashes of a short region are seldom those of a whole one, so it goes by the one before.
 */
KERNEL(GROUP_ITEMS)
discount_repeats(const GLOBAL stream_slice *slices, const GLOBAL region_sketches *sketches,
                 GLOBAL region_survey *surveys)
{
    LOCAL u32 recurring; /* a bit for each hash */
    const region_span region = region_of(slices);
    const u32 judged = group_id() - (region.start > 0 && region.size < REGION_BYTES / 2);
    GLOBAL region_survey *survey = surveys + group_id();
    const GLOBAL u32 *own = sketches[judged].hashes;
    const u32 first = group_id() - region.start / REGION_BYTES;
    const u32 regions = divide_up(slices[group_id()].size, REGION_BYTES);
    const u32 end = survey->filter.kind == NO_FILTER ? first : first + regions;
    region_fill(&recurring, 1, 0);
    for (u32 other = first + item_id(); other < end; other += GROUP_ITEMS) {
        u32 found = 0;
        for (u32 k = 0; k < SKETCHES * SKETCH_HASHES; k++)
            found |= (u32)(sketches[other].hashes[k] == own[k] && own[k] != NO_HASH) << k;
        if (found != 0 && other != judged)
            local_or(&recurring, found);
    }
    group_barrier();
    for (u32 sketch = 0; sketch < SKETCHES && item_id() == 0; sketch++) {
        u32 used = 0, found = 0;
        for (u32 k = sketch * SKETCH_HASHES; k < (sketch + 1) * SKETCH_HASHES; k++) {
            used += own[k] != NO_HASH;
            found += recurring >> k & 1;
        }
        survey->gain -= (i32)(survey->at_stake[sketch] * found / max_u32(used, 1));
    }
}
