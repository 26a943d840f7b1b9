/* Finds the best filter for each region, and what it would gain, from the bytes alone. */
#include "filter/survey_calls.h"
#include "filter/survey_planes.h"

#define MIN_CONTROL_BYTES 4U  /* of 512, where random bytes have 42 */
#define CLEAR_GAIN_SHARE 256U /* code that gains more than this part of itself holds no records */

/* Text has no control codes but for tabs, line ends, escapes and padding. */
INLINE bool is_binary(LOCAL survey_memory *memory, const GLOBAL u8 *text, u32 size)
{
    u32 found = 0;
    for (u32 stripe = item_id(); stripe < STRIPES; stripe += GROUP_ITEMS) {
        const u64 word = load_u64(text, stripe_start(stripe, size));
        UNROLL
        for (u32 k = 0; k < 8; k++) {
            const u8 byte = (u8)(word >> 8 * k);
            found += ((u8)(byte - 1) < 8) | ((u8)(byte - 14) < 13);
        }
    }
    return region_sum(&memory->total, found) >= MIN_CONTROL_BYTES;
}

/* `forced_kind` is NO_FILTER, or the only kind to consider. `item_size` is the width of forced
 * planes; otherwise it is a hint of MIN_WIDTH to MAX_WIDTH, or 0. */
KERNEL(GROUP_ITEMS)
survey_regions(const GLOBAL u8 *content, const GLOBAL segment_state *segments, u32 stride,
               u32 regions, u32 forced_kind, u32 item_size, GLOBAL region_survey *surveys)
{
    LOCAL survey_memory memory;
    const region_span region = region_of(segments, stride, regions);
    const GLOBAL u8 *text = content + region.base + region.start;
    region_survey survey = {{NO_FILTER, 0, 0}, 0, {0, 0}};
    if (region.size >= MIN_SURVEYED_BYTES &&
        (forced_kind != NO_FILTER || is_binary(&memory, text, region.size))) {
        const region_filter code = likely_code(&memory, text, region.size, forced_kind);
        if (code.kind != NO_FILTER && forced_kind != PLANES_FILTER)
            survey = survey_calls(&memory, text, region.size, code);
        u32 width = forced_kind == PLANES_FILTER ? item_size : 0;
        if (forced_kind == NO_FILTER && survey.gain <= (i32)(region.size / CLEAR_GAIN_SHARE))
            width = likely_width(&memory, text, region.size, item_size);
        if (width != 0) {
            const region_survey planes = survey_planes(&memory, text, region.size, width);
            if (survey.filter.kind == NO_FILTER || planes.gain > 0)
                survey = planes;
        }
    }
    if (item_id() == 0)
        surveys[group_id()] = survey;
}
