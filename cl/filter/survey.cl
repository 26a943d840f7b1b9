/* Finds the best filter for each region, and what it would gain, from the bytes alone. */
#include "filter/survey_calls.h"
#include "filter/survey_planes.h"

#define NOT_SURVEYED (-4 * (i32)REGION_BYTES) /* a gain below any that is estimated */
#define MIN_CONTROL_BYTES 4U                  /* of 512, where random bytes have 42 */
#define CLEAR_GAIN_SHARE 256U /* code that gains more than this part of itself holds no records */

/* An item's share. Text has no control codes but for tabs, line ends, escapes and padding. */
INLINE u32 count_controls(const GLOBAL u8 *text, u32 size)
{
    u32 found = 0;
    for (u32 probe = item_id(); probe < PROBES; probe += GROUP_ITEMS) {
        const u64 word = load_u64(text, probe_start(probe, size));
        UNROLL
        for (u32 k = 0; k < 8; k++) {
            const u8 byte = (u8)(word >> 8 * k);
            found += ((u8)(byte - 1) < 8) | ((u8)(byte - 14) < 13);
        }
    }
    return found;
}

/* `forced_kind` is NO_FILTER, or the only kind to consider. */
KERNEL(GROUP_ITEMS)
survey_code(const GLOBAL u8 *content, const GLOBAL stream_slice *slices, u32 forced_kind,
            GLOBAL region_survey *surveys)
{
    LOCAL survey_memory memory;
    const region_span region = region_of(slices);
    const GLOBAL u8 *text = content + region.base + region.start;
    const bool is_long = region.size >= MIN_SURVEYED_BYTES;
    const u32 controls = region_sum(&memory.total, is_long ? count_controls(text, region.size) : 0);
    const bool is_binary = is_long && (forced_kind != NO_FILTER || controls >= MIN_CONTROL_BYTES);
    if (item_id() == 0) {
        const region_survey none = {{NO_FILTER, 0, 0}, is_binary ? 0 : NOT_SURVEYED, {0, 0}};
        surveys[group_id()] = none;
    }
    if (!is_binary || forced_kind == PLANES_FILTER)
        return;
    const region_filter code = likely_code(&memory, text, region.size, forced_kind);
    if (code.kind == NO_FILTER)
        return;
    const region_survey survey = survey_calls(&memory, text, region.size, code);
    if (item_id() == 0)
        surveys[group_id()] = survey;
}

/* Follows survey_code(). `item_size` is the width if that is forced; otherwise it is a hint of
 * MIN_WIDTH to MAX_WIDTH, or 0. */
KERNEL(GROUP_ITEMS)
survey_records(const GLOBAL u8 *content, const GLOBAL stream_slice *slices, u32 is_forced,
               u32 item_size, GLOBAL region_survey *surveys)
{
    LOCAL survey_memory memory;
    const region_span region = region_of(slices);
    const GLOBAL u8 *text = content + region.base + region.start;
    const region_survey code = surveys[group_id()];
    global_barrier();
    if (code.gain == NOT_SURVEYED || code.gain > (i32)(region.size / CLEAR_GAIN_SHARE))
        return;
    const u32 likely = likely_width(&memory, text, region.size, item_size);
    if (likely == 0)
        return;
    const region_survey planes =
        survey_planes(&memory, text, region.size, is_forced ? item_size : likely);
    if (item_id() == 0 && (code.filter.kind == NO_FILTER || planes.gain > 0))
        surveys[group_id()] = planes;
}
