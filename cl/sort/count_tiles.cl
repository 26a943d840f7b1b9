/* Before each pass of the portable shape, whose work-groups cannot wait for each other: tells each
 * tile how many of each digit the earlier ones hold. */
#include "sort/radix.h"

/* A tile's digit counts. The digit of tuple i is `digits[width * (i + ahead) + byte]`, with i +
 * ahead taken cyclically in the block. */
KERNEL(GROUP_ITEMS)
count_tile(const GLOBAL u8 *digits, u32 width, u32 byte, u32 ahead, const GLOBAL block_span *blocks,
           u32 first_block, u32 block_tiles, GLOBAL u32 *tile_counts)
{
    LOCAL u32 counts[DIGITS];
    const tile_span tile =
        tile_of(blocks, first_block + group_id() / block_tiles, group_id() % block_tiles);
    if (tile.size == 0)
        return;
    for (u32 digit = item_id(); digit < DIGITS; digit += GROUP_ITEMS)
        counts[digit] = 0;
    group_barrier();
    /* All the loads come first, so that their latencies overlap. */
    const bool is_inner = tile.start + TILE_TUPLES + ahead <= tile.block.size;
    if (is_inner) {
        const GLOBAL u8 *own =
            digits + (size_t)(tile.block.start + tile.start + ahead + item_id()) * width + byte;
        u32 loaded[ITEM_TUPLES];
        UNROLL
        for (u32 k = 0; k < ITEM_TUPLES; k++)
            loaded[k] = own[k * GROUP_ITEMS * width];
        UNROLL
        for (u32 k = 0; k < ITEM_TUPLES; k++)
            atomic_inc(&counts[loaded[k]]);
    }
    for (u32 i = item_id(); i < (is_inner ? 0 : tile.size); i += GROUP_ITEMS) {
        u32 position = tile.start + i + ahead;
        if (position >= tile.block.size)
            position %= tile.block.size;
        atomic_inc(&counts[digits[(size_t)(tile.block.start + position) * width + byte]]);
    }
    group_barrier();
    for (u32 digit = item_id(); digit < DIGITS; digit += GROUP_ITEMS)
        counts_of(tile_counts, tile)[digit] = counts[digit];
}

/* One item to each digit of each block. */
KERNEL(GROUP_ITEMS)
scan_tiles(const GLOBAL block_span *blocks, u32 first_block, GLOBAL u32 *tile_counts)
{
    const u32 id = (u32)get_global_id(0);
    const tile_span first = tile_of(blocks, first_block + id / DIGITS, 0);
    scan_column(counts_of(tile_counts, first) + id % DIGITS,
                divide_up(first.block.size, TILE_TUPLES), DIGITS);
}
