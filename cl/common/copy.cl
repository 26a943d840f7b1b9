/* Many copies between two buffers, in one launch. Each is shared out among some work-groups. */
#include "common/platform.h"

#define COPY_LINE_BYTES 32U /* that a GPU writes at once */

/* The buffers may be the caller's, which have no slack and no alignment. So a span's ends go byte
 * by byte, and are long enough that the words which are read lie inside it. */
KERNEL(GROUP_ITEMS)
copy_spans(const GLOBAL u8 *restrict from, const GLOBAL copy_span *spans, u32 sharers,
           GLOBAL u8 *restrict to)
{
    const copy_span span = spans[group_id() / sharers];
    const u32 size = (u32)span.size, sharer = group_id() % sharers;
    from += span.from;
    to += span.to;
    const u32 head = min_u32(size, 8 + (0U - (u32)(size_t)(to + 8)) % COPY_LINE_BYTES);
    const u32 words = max_u32((size - head) / 8, 1) - 1;
    const u32 skew = (u32)(size_t)(from + head) % 8;
    const GLOBAL aliased_u64 *source = (const GLOBAL aliased_u64 *)(from + head - skew);
    GLOBAL aliased_u64 *target = (GLOBAL aliased_u64 *)(to + head);
    const u32 share = divide_up(words, sharers * GROUP_ITEMS) * GROUP_ITEMS;
    const u32 end = min_u32(words, sharer * share + share);
#ifdef __OPENCL_VERSION__
#pragma unroll 4
#endif
    for (u32 i = sharer * share + item_id(); i < end; i += GROUP_ITEMS)
        target[i] = source[i] >> 8 * skew | source[i + 1] << 8 << (56 - 8 * skew);
    for (u32 i = item_id(); sharer == 0 && i < size - 8 * words; i += GROUP_ITEMS) {
        const u32 at = i < head ? i : i + 8 * words;
        to[at] = from[at];
    }
}
