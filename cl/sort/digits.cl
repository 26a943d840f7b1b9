/* Finds where each digit's rows start in each block, once for all the passes on it. */
#include "sort/radix.h"

/* Eight bytes, the first one lowest. */
INLINE u64 cyclic_bytes(const GLOBAL u8 *text, block_span block, u32 position)
{
    if (position + 8 <= block.size)
        return load_u64(text, block.start + position);
    u64 bytes = 0;
    NO_UNROLL
    for (u32 i = 0; i < 8; i++)
        bytes |= (u64)text[block.start + (position + i) % block.size] << 8 * i;
    return bytes;
}

#define rotation_key(text, block, position) reversed_bytes(cyclic_bytes(text, block, position))

/* Counts 16 aligned bytes, which 8 more follow. Returns how many of their keys are below `key`. */
INLINE u32 count_sixteen(LOCAL u32 *counts, const GLOBAL u8 *bytes, u64 key)
{
    const uint4 own = *(const GLOBAL uint4 *)bytes;
    const uint2 beyond = *(const GLOBAL uint2 *)(bytes + 16);
    const u32 words[6] = {own.x, own.y, own.z, own.w, beyond.x, beyond.y};
    u32 fours[20]; /* the four bytes from each position, first one highest */
    UNROLL
    for (u32 k = 0; k < 20; k++) {
        const u32 four = (u32)(upsample(words[k / 4 + 1], words[k / 4]) >> 8 * (k % 4));
        fours[k] = as_uint(as_uchar4(four).wzyx);
    }
    u32 smaller = 0;
    UNROLL
    for (u32 k = 0; k < 16; k++) {
        atomic_inc(&counts[fours[k] >> 24]);
        smaller += upsample(fours[k], fours[k + 4]) < key;
    }
    return smaller;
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
    const u32 start = block.start + slice.start, end = block.start + slice_end(slice);
    u32 smaller = 0;
    for (u32 at = start / 16 * 16 + 16 * item_id(); at < end; at += 16 * GROUP_ITEMS) {
        if (at >= start && at + 16 <= end && at + 24 <= block.start + block.size) {
            smaller += count_sixteen(counts, text + at, first_key);
        } else {
            for (u32 k = max(at, start); k < min(at + 16, end); k++) {
                const u64 key = rotation_key(text, block, k - block.start);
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
