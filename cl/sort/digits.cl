/* Finds where each digit's rows start in each block, once for all the passes on it. */
#include "sort/radix.h"

/* A rotation's first 8 bytes, the first one highest. */
INLINE u64 rotation_key(const GLOBAL u8 *text, block_span block, u32 position)
{
    u64 key = 0;
    for (u32 i = 0; i < 8; i++) {
        key = key << 8 | text[block.start + position];
        position = position + 1 < block.size ? position + 1 : 0;
    }
    return key;
}

/* The block is cyclic, so its byte counts serve all passes. Also counts the rotations that
 * sort before rotation 0, which is its index. */
KERNEL(GROUP_ITEMS)
count_bytes(const GLOBAL u8 *text, const GLOBAL block_span *blocks, const GLOBAL u8 *orders,
            u32 slices, GLOBAL u32 *digit_starts, GLOBAL u32 *indices)
{
    LOCAL u32 counts[DIGITS];
    LOCAL u32 smaller_total;
    const u32 block_number = group_id() / slices;
    const block_span block = blocks[block_number];
    const stream_slice slice = {block_number, block.start, block.size,
                                group_id() % slices * SLICE_BYTES};
    for (u32 digit = item_id(); digit < DIGITS; digit += GROUP_ITEMS)
        counts[digit] = 0;
    if (item_id() == 0)
        smaller_total = 0;
    group_barrier();

    const u32 unused_bits = 8 * sub_sat(8U, (u32)orders[block_number]);
    const u64 first_key = rotation_key(text, block, 0) >> unused_bits << unused_bits;
    u32 smaller = 0;
    for (u32 i = slice.start + 8 * item_id(); i < slice_end(slice); i += 8 * GROUP_ITEMS) {
        if (i + 16 <= block.size) {
            const u64 bytes = load_u64(text, block.start + i);
            const u64 beyond = load_u64(text, block.start + i + 8);
            u32 fours[12]; /* the four bytes from each position, first one highest */
            UNROLL
            for (u32 k = 0; k < 12; k++) {
                const u64 from = k < 4   ? bytes
                                 : k < 8 ? upsample((u32)beyond, (u32)(bytes >> 32))
                                         : beyond;
                fours[k] = as_uint(as_uchar4((u32)(from >> 8 * (k % 4))).wzyx);
            }
            UNROLL
            for (u32 k = 0; k < 8; k++) {
                atomic_inc(&counts[fours[k] >> 24]);
                smaller += upsample(fours[k], fours[k + 4]) < first_key;
            }
        } else {
            for (u32 k = i; k < min(i + 8, slice_end(slice)); k++) {
                const u64 key = rotation_key(text, block, k);
                atomic_inc(&counts[key >> 56]);
                smaller += key < first_key;
            }
        }
    }
    if (smaller)
        atomic_add(&smaller_total, smaller);
    group_barrier();

    for (u32 digit = item_id(); digit < DIGITS; digit += GROUP_ITEMS)
        if (counts[digit])
            atomic_add(&digit_starts[block_number * DIGITS + digit], counts[digit]);
    if (item_id() == 0 && smaller_total)
        atomic_add(&indices[block_number], smaller_total);
}

/* Turns a block's counts into where each digit starts. */
KERNEL(GROUP_ITEMS) scan_bytes(const GLOBAL block_span *blocks, GLOBAL u32 *digit_starts)
{
    LOCAL u32 sums[GROUP_ITEMS + WARPS];
    const block_span block = blocks[group_id()];
    GLOBAL u32 *mine = digit_starts + group_id() * DIGITS + item_id() * ITEM_DIGITS;
    u32 sum = 0;
    for (u32 i = 0; i < ITEM_DIGITS; i++)
        sum += mine[i];
    u32 start = group_scan(sums, sum);
    for (u32 i = 0; i < ITEM_DIGITS; i++) {
        const u32 count = mine[i];
        mine[i] = block.start + start;
        start += count;
    }
}
