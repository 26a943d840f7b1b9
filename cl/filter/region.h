/* A work-group takes one region. Every item must reach each call here. */
#ifndef ST5_CL_FILTER_REGION_H
#define ST5_CL_FILTER_REGION_H

#include "common/platform.h"
#include "filter/layout.h"

typedef struct region_span {
    u32 base;  /* of the stream, in the batch */
    u32 start; /* in the stream */
    u32 size;
} region_span;

INLINE region_span region_of(const GLOBAL stream_slice *slices)
{
    const stream_slice slice = slices[group_id()];
    const region_span region = {slice.base, slice.start, slice_end(slice) - slice.start};
    return region;
}

INLINE void region_fill(LOCAL u32 *words, u32 count, u32 value)
{
    group_barrier();
    for (u32 i = item_id(); i < count; i += GROUP_ITEMS)
        words[i] = value;
    group_barrier();
}

INLINE u32 region_sum(LOCAL u32 *total, u32 value)
{
    region_fill(total, 1, 0);
    if (value != 0)
        local_add(total, value);
    group_barrier();
    return *total;
}

/* Both addresses must be aligned. */
INLINE void region_copy(GLOBAL u8 *target, const GLOBAL u8 *source, u32 size)
{
    for (u32 i = 8 * item_id(); i + 8 <= size; i += 8 * GROUP_ITEMS)
        store_u64(target, i, load_u64(source, i));
    for (u32 i = (size & ~7U) + item_id(); i < size; i += GROUP_ITEMS)
        target[i] = source[i];
}

#endif
