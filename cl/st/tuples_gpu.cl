/* Makes the tuples that a GPU's passes sort (see sort/passes.cl). A work-group takes TUPLE_ROWS
 * rows.
 *
 * A long key does not fit a tuple, so it is sorted in rounds, last bytes first. Between rounds the
 * payload is the position in its block of the row's output byte, which the key bytes follow. */
#include "common/platform.h"
#include "st/layout.h"

/* A tuple gets `payload` bytes, and then `keys` key bytes from number `first_key` on. Rounds after
 * the first start from `positions`, which may be `low`. */
KERNEL(GROUP_ITEMS)
make_tuples(const GLOBAL u8 *restrict text, const GLOBAL block_span *blocks, u32 first_block,
            u32 block_groups, u32 is_first, const GLOBAL u32 *positions, u32 payload, u32 first_key,
            u32 keys, GLOBAL u8 *low, GLOBAL u8 *restrict high)
{
    const block_span block = blocks[first_block + group_id() / block_groups];
    const u32 start = group_id() % block_groups * TUPLE_ROWS;
    const u32 bytes = payload + keys;
    for (u32 row = start + item_id(); row < min(start + TUPLE_ROWS, block.size);
         row += GROUP_ITEMS) {
        const u32 index = block.start + row;
        const u32 position = is_first ? (row ? row : block.size) - 1 : positions[index];
        const u64 window = cyclic_bytes(text, block, position + first_key);
        const u32 carried = first_key > 0        ? position
                            : PAYLOAD_BYTES == 1 ? (u8)window
                                                 : block.start + position;
        const u64 value = window >> 8 << 8 * payload | carried;
        store_narrow(low, index, (u32)value, min(bytes, 4U));
        if (bytes > 4)
            store_narrow(high, index, (u32)(value >> 32), bytes - 4);
    }
}
