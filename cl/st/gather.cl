/* Turns sorted positions into output bytes. A work-group takes `span` rows of one block. */
#include "common/platform.h"

INLINE block_span rows_of_group(const GLOBAL block_span *blocks, u32 block_groups, u32 span)
{
    const block_span block = blocks[group_id() / block_groups];
    const u32 start = group_id() % block_groups * span;
    const block_span rows = {block.start + start, min(sub_sat(block.size, start), span)};
    return rows;
}

KERNEL(GROUP_ITEMS)
gather_buffer(const GLOBAL u8 *restrict text, const GLOBAL u32 *restrict positions,
              const GLOBAL block_span *blocks, u32 block_groups, u32 span, GLOBAL u8 *restrict out)
{
    const block_span rows = rows_of_group(blocks, block_groups, span);
#pragma unroll 8
    for (u32 row = rows.start + item_id(); row < rows.start + rows.size; row += GROUP_ITEMS)
        out[row] = text[positions[row]];
}

#ifdef HAS_IMAGES

/* The image holds `window_size` bytes of the text from `window_start`, four to a pixel. Rows
 * that point elsewhere are left for another launch. */
KERNEL(GROUP_ITEMS)
gather_image(__read_only image1d_buffer_t window, u32 window_start, u32 window_size,
             const GLOBAL u32 *restrict positions, const GLOBAL block_span *blocks,
             u32 block_groups, u32 span, GLOBAL u8 *restrict out)
{
    const block_span block = blocks[group_id() / block_groups];
    if (block.start >= window_start + window_size || block.start + block.size <= window_start)
        return;
    const block_span rows = rows_of_group(blocks, block_groups, span);
#pragma unroll 8
    for (u32 row = rows.start + item_id(); row < rows.start + rows.size; row += GROUP_ITEMS) {
        const u32 offset = positions[row] - window_start;
        const uint4 pixel = read_imageui(window, (int)(min(offset, window_size - 1) / 4));
        const uint2 half_pixel = offset & 2 ? pixel.zw : pixel.xy;
        if (offset < window_size)
            out[row] = (u8)(offset & 1 ? half_pixel.y : half_pixel.x);
    }
}

#endif
