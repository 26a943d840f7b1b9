/* The inverse of the full transform on a GPU: many short walks, put in order afterwards.
 *
 * link_rows() gives each row the place in the column that continues it. Whatever the column holds,
 * that is a permutation, so a walk from one sampled row always comes to another, and no two walks
 * share a row. Each writes a chain of pieces. Pieces that never lead to the text's end belong to no
 * true column, and are dropped. The samples follow a seed so that no input can avoid them. */
#include "bwt/keys_gpu.h"

#define NO_PIECE 0xFFFFFFFFU
#define STORE_BYTES 32U /* a whole sector, so that memory need not read it first */

/* The piece that follows, and the bytes from this one's start to that one's. */
typedef uint2 piece_link;

typedef struct sample_plan {
    u32 seed;
    u32 shift; /* makes the text's first row a sample */
} sample_plan;

INLINE u32 sampled_row(sample_plan plan, u32 sample)
{
    return sample * SAMPLE_ROWS + ((scramble(plan.seed + sample) >> 16) + plan.shift) % SAMPLE_ROWS;
}

INLINE u32 first_row_of(block_span block, u32 index)
{
    return min(index - 1, block.size - 1);
}

/* `tree` has the row where each byte starts, level by level. */
INLINE u32 first_byte_of(const LOCAL u32 *tree, u32 row)
{
    u32 node = 1;
    UNROLL
    for (u32 level = 0; level < 8; level++)
        node = 2 * node + (row >= tree[node]);
    return node - DIGITS;
}

INLINE ulong4 with_byte(ulong4 bytes, u32 place, u32 byte)
{
    const u64 word = (u64)byte << place % 8 * 8;
    return bytes | (ulong4)(place / 8 == 0 ? word : 0, place / 8 == 1 ? word : 0,
                            place / 8 == 2 ? word : 0, place / 8 == 3 ? word : 0);
}

/* A block has `block_pieces` pieces: one for each sample, and then `extras` for longer walks. An
 * item takes one walk. */
KERNEL(GROUP_ITEMS)
walk_samples(const GLOBAL u32 *restrict all_links, const GLOBAL u32 *digit_starts,
             const GLOBAL block_span *blocks, const GLOBAL u32 *indices, u32 block_groups,
             u32 block_pieces, u32 seed, GLOBAL u32 *extras, GLOBAL piece_link *restrict chain,
             GLOBAL u16 *restrict sizes, GLOBAL u8 *restrict pieces)
{
    LOCAL u32 tree[DIGITS];
    const u32 number = group_id() / block_groups;
    const block_span block = blocks[number];
    for (u32 node = item_id(); node < DIGITS; node += GROUP_ITEMS)
        tree[node] = digit_starts[number * DIGITS + digit_at_node(node)] - block.start;
    group_barrier();

    const GLOBAL u32 *links = all_links + block.start;
    const u32 samples = divide_up(block.size, SAMPLE_ROWS);
    const u32 first_row = first_row_of(block, indices[number]);
    sample_plan plan = {seed, 0};
    plan.shift = first_row - sampled_row(plan, first_row / SAMPLE_ROWS);
    u32 piece = group_id() % block_groups * GROUP_ITEMS + item_id();
    u32 row = sampled_row(plan, piece), size = 0;
    ulong4 bytes = 0;
    for (bool has_arrived = piece >= samples; !has_arrived;) {
        const size_t place = (size_t)number * block_pieces + piece;
        const bool is_row = row < block.size; /* the last sample may lie past the end */
        const u32 link = is_row ? links[row] : 0;
        bytes = with_byte(bytes, size % STORE_BYTES, first_byte_of(tree, row));
        row = link == 0 ? first_row : link - (link <= first_row);
        has_arrived = row == sampled_row(plan, row / SAMPLE_ROWS);
        if (has_arrived || (size + 1) % STORE_BYTES == 0) {
            ((GLOBAL ulong4 *)(pieces + place * PIECE_BYTES))[size / STORE_BYTES] = bytes;
            bytes = 0;
        }
        size += is_row;
        if (has_arrived || size == PIECE_BYTES) {
            piece = has_arrived ? row / SAMPLE_ROWS : samples + atomic_inc(&extras[number]);
            chain[place] = (piece_link)(link == 0 ? NO_PIECE : piece, size);
            sizes[place] = (u16)size;
            size = 0;
        }
    }
}

INLINE u32 used_pieces(const GLOBAL block_span *blocks, const GLOBAL u32 *extras, u32 number)
{
    return divide_up(blocks[number].size, SAMPLE_ROWS) + extras[number];
}

/* Pointer jumping, an item to a piece. In the end each knows how far it is from the text's end. */
KERNEL(GROUP_ITEMS)
jump_pieces(const GLOBAL piece_link *restrict chain, const GLOBAL block_span *blocks,
            const GLOBAL u32 *extras, u32 block_groups, u32 block_pieces,
            GLOBAL piece_link *restrict jumped)
{
    const u32 number = group_id() / block_groups;
    const u32 piece = group_id() % block_groups * GROUP_ITEMS + item_id();
    if (piece >= used_pieces(blocks, extras, number))
        return;
    piece_link link = {piece, 0};
    for (u32 jump = 0; jump < PIECE_JUMPS && link.x != NO_PIECE; jump++)
        link = chain[number * block_pieces + link.x] + (piece_link)(0, link.y);
    jumped[number * block_pieces + piece] = link;
}

/* A false column gives too short a text, and zeros go before it. */
KERNEL(GROUP_ITEMS)
place_pieces(const GLOBAL u8 *restrict pieces, const GLOBAL piece_link *restrict chain,
             const GLOBAL u16 *restrict sizes, const GLOBAL block_span *blocks,
             const GLOBAL u32 *indices, const GLOBAL u32 *extras, u32 block_groups,
             u32 block_pieces, GLOBAL u8 *restrict text)
{
    const u32 number = group_id() / block_groups;
    const u32 id = group_id() % block_groups * GROUP_ITEMS + item_id();
    const u32 piece = id / COPY_ITEMS;
    const block_span block = blocks[number];
    const u32 length =
        chain[number * block_pieces + first_row_of(block, indices[number]) / SAMPLE_ROWS].y;
    for (u32 i = id; i < block.size - length; i += block_groups * GROUP_ITEMS)
        text[block.start + i] = 0;
    if (piece >= used_pieces(blocks, extras, number))
        return;
    const size_t place = (size_t)number * block_pieces + piece;
    const piece_link link = chain[place];
    const u32 size = link.x == NO_PIECE ? sizes[place] : 0;
    const u32 to = block.start + block.size - link.y;
    const GLOBAL u8 *source = pieces + place * PIECE_BYTES;
    const u32 item = item_id() % COPY_ITEMS;
    const u32 head = min(size, (0U - to) % 8), tail = size - (size - head) % 8;
    if (item < head)
        text[to + item] = source[item];
    for (u32 i = head + 8 * item; i < tail; i += 8 * COPY_ITEMS)
        store_u64(text, to + i, load_u64(source, i));
    if (tail + item < size)
        text[to + tail + item] = source[tail + item];
}
