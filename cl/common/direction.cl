/* Under a short order, text mostly codes smaller when it is sorted on the bytes that precede, and
 * logs much smaller. Machine code does better on those that follow. So a block may be reversed. */
#include "common/team.h"

#define DIRECTION_SAMPLES 1024U

/* Bytes 1 to 8 mark binary data. Zeros do not, because archives of text are padded with them. */
KERNEL(TEAM_ITEMS)
choose_directions(const GLOBAL u8 *batch, const GLOBAL block_span *blocks, GLOBAL u8 *is_reversed)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const block_span block = blocks[group_id()];
    u32 found = 0;
    for (u32 sample = item_id(); sample < DIRECTION_SAMPLES; sample += TEAM_ITEMS) {
        /* The golden ratio spreads the samples, whatever the size of the data's records. */
        const u32 position = (u32)((u64)(sample * 0x9E3779B1U) * block.size >> 32);
        found += (u8)(batch[block.start + position] - 1) < 8;
    }
    u32 total = 0;
    team_scan(shared, found, &total);
    if (item_id() == 0 && is_reversed[group_id()] == BY_CONTENT)
        is_reversed[group_id()] = total < DIRECTION_SAMPLES / 64;
}

/* A group swaps half a slice of a block's first half with its mirror image. */
KERNEL(GROUP_ITEMS)
reverse_blocks(GLOBAL u8 *batch, const GLOBAL block_span *blocks, u32 block_slices,
               const GLOBAL u8 *is_reversed)
{
    const block_span block = blocks[group_id() / block_slices];
    GLOBAL u8 *text = batch + block.start;
    u32 low = group_id() % block_slices * (SLICE_BYTES / 2);
    const u32 end = min_u32(low + SLICE_BYTES / 2, block.size / 2);
    if (!is_reversed[group_id() / block_slices])
        return;
#ifdef SHAPE_CPU
    for (; low + 8 <= end; low += 8) {
        const u64 word = load_u64(text, low);
        store_u64(text, low, reversed_bytes(load_u64(text, block.size - 8 - low)));
        store_u64(text, block.size - 8 - low, reversed_bytes(word));
    }
#endif
    for (low += item_id(); low < end; low += GROUP_ITEMS) {
        const u8 byte = text[low];
        text[low] = text[block.size - 1 - low];
        text[block.size - 1 - low] = byte;
    }
}
