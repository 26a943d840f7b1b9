/* Runs each region of a batch through its filter, or back. The host has checked the filters. */
#include "filter/calls.h"
#include "filter/planes.h"

#ifdef ENCODES
KERNEL(GROUP_ITEMS)
filter_regions(const GLOBAL u8 *content, const GLOBAL stream_slice *slices,
               const GLOBAL region_filter *filters, GLOBAL u8 *filtered)
{
    const region_span region = region_of(slices);
    const region_filter filter = filters[group_id()];
    const u32 at = region.base + region.start;
    if (filter.kind == PLANES_FILTER)
        split_planes(filtered + at, content + at, region.size, filter);
    else
        convert_calls(filtered + at, content + at, region, filter, 1);
}
#endif

#ifdef DECODES
KERNEL(GROUP_ITEMS)
unfilter_regions(const GLOBAL u8 *filtered, const GLOBAL stream_slice *slices,
                 const GLOBAL region_filter *filters, GLOBAL u8 *content)
{
    LOCAL u8 sums[GROUP_ITEMS];
    const region_span region = region_of(slices);
    const region_filter filter = filters[group_id()];
    const u32 at = region.base + region.start;
    if (filter.kind == PLANES_FILTER)
        join_planes(content + at, filtered + at, region.size, filter, sums);
    else
        convert_calls(content + at, filtered + at, region, filter, -1);
}
#endif
