/* Many short copies between two buffers, in one launch. A work-group takes one. It goes byte by
 * byte, since the buffers may be the caller's, which have no slack and no alignment. */
#include "common/platform.h"

KERNEL(GROUP_ITEMS)
copy_spans(const GLOBAL u8 *from, const GLOBAL copy_span *spans, GLOBAL u8 *to)
{
    const copy_span span = spans[group_id()];
    for (u32 i = item_id(); i < span.size; i += GROUP_ITEMS)
        to[span.to + i] = from[span.from + i];
}
