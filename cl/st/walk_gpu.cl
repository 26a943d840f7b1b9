/* The serial part of the inverse on a GPU: one item follows a block's links (see links_gpu.cl). */
#include "common/platform.h"

/* Restores up to WALK_BYTES bytes before the last `done`. `states` starts as the primary indices,
 * and then keeps each block's link between launches. */
KERNEL(1)
walk_blocks(const GLOBAL u32 *restrict all_links, GLOBAL context_header *restrict all_headers,
            const GLOBAL block_span *blocks, GLOBAL u32 *states, u32 done, GLOBAL u8 *restrict out)
{
    const block_span block = blocks[group_id()];
    const GLOBAL u32 *links = all_links + block.start;
    GLOBAL context_header *headers = all_headers + block.start;
    u32 link = done ? states[group_id()] : links[states[group_id()]];
    context_header header = headers[link >> 8];
    const u32 stop = block.start + sub_sat(block.size, done + WALK_BYTES);
    for (u32 position = block.start + sub_sat(block.size, done); position > stop;) {
        const u32 context = link >> 8;
        const u8 first_byte = (u8)header.cursor;
        const bool has_skipped = (u8)link != first_byte;
        if (has_skipped && position - 1 == stop) {
            out[stop] = (u8)link;
            link = context << 8 | first_byte;
            break;
        }
        /* Both reads are issued before the stores, which would otherwise hold them back. */
        const context_header following = headers[header.link >> 8];
        const bool moves = header.cursor >> 8;
        context_header refilled = header;
        if (moves) {
            refilled.cursor -= 256;
            refilled.link = links[refilled.cursor >> 8];
        }
        if (has_skipped)
            out[--position] = (u8)link;
        out[--position] = first_byte;
        if (moves)
            headers[context] = refilled;
        link = header.link;
        header = link >> 8 == context ? refilled : following;
    }
    states[group_id()] = link;
}
