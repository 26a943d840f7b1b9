/* The transform on a GPU: a stable pass for each key byte, last one first, over many blocks at
 * once.
 *
 * A tuple is a payload and then the key bytes still to be sorted on. Each pass drops its digit,
 * so tuples shrink. The payload is the output byte (PAYLOAD_BYTES 1), or its position for a later
 * gather (4). A tuple's first four bytes lie in a low plane and the rest in a high one. */
#include "sort/radix.h"

/* Tuples come from the text in ST5's first pass, and in the passes that the inverses use. */
enum tuple_source { FROM_PLANES, FROM_ROTATIONS, FROM_ROWS_AND_BYTES, FROM_ROWS };

INLINE u32 load_narrow(const GLOBAL u8 *plane, size_t index, u32 bytes)
{
    return bytes == 1   ? plane[index]
           : bytes == 2 ? ((const GLOBAL u16 *)plane)[index]
                        : ((const GLOBAL u32 *)plane)[index];
}

INLINE void store_narrow(GLOBAL u8 *plane, u32 index, u32 value, u32 bytes)
{
    if (bytes == 1)
        plane[index] = (u8)value;
    else if (bytes == 2)
        ((GLOBAL u16 *)plane)[index] = (u16)value;
    else
        ((GLOBAL u32 *)plane)[index] = value;
}

/* A rotation's tuple is only its digit and its place in the tile. The rest comes from a copy of the
 * tile's text, which starts a byte before the first rotation, and lies after the staged tuples. */
#define ROTATION_BYTES 3
#define TEXT_WORDS (TILE_TUPLES / 4 + 2)
#define tile_text(stage) ((stage) + STAGE_WORDS(ROTATION_BYTES))

INLINE void copy_text(LOCAL u32 *stage, const GLOBAL u8 *text, tile_span tile)
{
    LOCAL u64 *words = (LOCAL u64 *)tile_text(stage);
    if (tile.start > 0 && tile.start + 4 * TEXT_WORDS <= tile.block.size) {
        UNROLL
        for (u32 first = 0; first < TEXT_WORDS / 2; first += GROUP_ITEMS) {
            const u32 word = min(first + item_id(), TEXT_WORDS / 2U - 1);
            words[word] = load_u64(text, tile.block.start + tile.start - 1 + 8 * word);
        }
    } else {
        NO_UNROLL
        for (u32 first = 0; first < TEXT_WORDS / 2; first += GROUP_ITEMS) {
            const u32 word = min(first + item_id(), TEXT_WORDS / 2U - 1);
            words[word] = cyclic_bytes(
                text, tile.block, (tile.start + 8 * word + tile.block.size - 1) % tile.block.size);
        }
    }
    group_barrier();
}

/* What is left of a rotation after its pass. */
INLINE tuple rotation_tuple(const LOCAL u32 *stage, tile_span tile, u32 place)
{
    const u32 from = place + (PAYLOAD_BYTES == 4);
    const LOCAL u32 *words = tile_text(stage) + from / 4;
    const u64 window = upsample(words[1], words[0]) >> from % 4 * 8;
    const u32 position = tile.start + place;
    return PAYLOAD_BYTES == 4
               ? (tuple)(tile.block.start + (position ? position : tile.block.size) - 1,
                         (u32)window)
               : (tuple)((u32)window, (u32)(window >> 32));
}

INLINE tuple load_tuple(const GLOBAL u8 *low, const GLOBAL u8 *high, const LOCAL u32 *stage,
                        tile_span tile, u32 k, u32 bytes, enum tuple_source source)
{
    const size_t index = (size_t)(tile.block.start + tile.start + striped(0)) + 32 * k;
    const u32 position = tile.start + striped(k);
    if (source == FROM_ROTATIONS)
        return (tuple)(((const LOCAL u8 *)tile_text(stage))[striped(k) + 5] << 16 | striped(k), 0);
    if (source == FROM_PLANES)
        return (tuple)(load_narrow(low, index, min(bytes, 4U)),
                       bytes > 4 ? load_narrow(high, index, bytes - 4) : 0);
    return (tuple)(source == FROM_ROWS ? position : position << 8 | low[index], low[index]);
}

INLINE void load_tile(tuple *tuples, const GLOBAL u8 *low, const GLOBAL u8 *high, LOCAL u32 *stage,
                      tile_span tile, u32 bytes, enum tuple_source source)
{
    const tuple padding = {~0U, ~0U};
    if (source == FROM_ROTATIONS)
        copy_text(stage, low, tile);
    if (tile.size == TILE_TUPLES) {
        UNROLL
        for (u32 k = 0; k < ITEM_TUPLES; k++)
            tuples[k] = load_tuple(low, high, stage, tile, k, bytes, source);
    } else {
        UNROLL
        for (u32 k = 0; k < ITEM_TUPLES; k++)
            tuples[k] = striped(k) < tile.size
                            ? load_tuple(low, high, stage, tile, k, bytes, source)
                            : padding;
    }
}

#ifdef SHAPE_NVIDIA

#define TILES_AHEAD 128U /* about as many start while memory answers */

/* An item asks for one line of the cache. */
INLINE void prefetch_plane(const GLOBAL u8 *plane, tile_span tile, u32 width)
{
    const u32 at = item_id() * (128 / width);
    const size_t offset = (size_t)(tile.block.start + tile.start + at) * width;
    if (at < tile.size)
        __asm__ volatile("prefetch.global.L2 [%0];" : : "l"(plane + offset));
}

INLINE void prefetch_tile(const GLOBAL u8 *low, const GLOBAL u8 *high,
                          const GLOBAL block_span *blocks, u32 first_block, u32 block_tiles,
                          u32 ticket, u32 bytes, enum tuple_source source)
{
    if (ticket >= get_num_groups(0))
        return;
    const tile_span tile = tile_of_ticket(blocks, first_block, block_tiles, ticket);
    prefetch_plane(low, tile, source != FROM_PLANES ? 1 : bytes == 2 ? 2 : 4);
    if (source == FROM_PLANES && bytes > 4)
        prefetch_plane(high, tile, bytes > 6 ? 4 : bytes - 4);
}

#endif

INLINE void store_tuple(GLOBAL u8 *low, GLOBAL u8 *high, LOCAL radix_memory *memory,
                        const LOCAL u32 *stage, tile_span tile, u32 place, u32 bytes,
                        enum tuple_source source)
{
    tuple value = staged_tuple(stage, place, bytes);
    const u32 index = place + memory->targets[digit_of(value, bytes)];
    const u32 kept = source == FROM_ROTATIONS ? PAYLOAD_BYTES + 4 : bytes - 1;
    if (source == FROM_ROTATIONS)
        value = rotation_tuple(stage, tile, value.lo & 0xFFFF);
    store_narrow(low, index, value.lo, min(kept, 4U));
    if (kept > 4)
        store_narrow(high, index, value.hi, kept - 4);
}

#define PASS_PARAMETERS                                                                            \
    const GLOBAL u8 *restrict low_in, const GLOBAL u8 *restrict high_in,                           \
        GLOBAL u8 *restrict low_out, GLOBAL u8 *restrict high_out,                                 \
        const GLOBAL block_span *blocks, u32 first_block, u32 block_tiles, u32 turn,               \
        const GLOBAL u32 *digit_starts, GLOBAL u32 *tile_counts, GLOBAL u32 *tickets

INLINE void radix_pass(PASS_PARAMETERS, LOCAL radix_memory *memory, LOCAL u32 *stage, u32 pass,
                       u32 bytes, enum tuple_source source)
{
    clear_offsets(memory);
    const tile_span tile = claim_tile(memory, blocks, tickets + turn, first_block, block_tiles);
    if (tile.size == 0)
        return;
    tuple tuples[ITEM_TUPLES];
    load_tile(tuples, low_in, high_in, stage, tile, bytes, source);
#ifdef SHAPE_NVIDIA
    prefetch_tile(low_in, high_in, blocks, first_block, block_tiles, memory->ticket + TILES_AHEAD,
                  bytes, source);
#endif
    sort_tile(memory, stage, tuples, bytes, tile.number, pass, turn,
              digit_starts + tile.block_number * DIGITS, counts_of(tile_counts, tile));
    if (tile.size == TILE_TUPLES) {
        UNROLL
        for (u32 k = 0; k < ITEM_TUPLES; k++)
            store_tuple(low_out, high_out, memory, stage, tile, k * GROUP_ITEMS + item_id(), bytes,
                        source);
    } else {
        /* Every item goes round equally often: PoCL 3.1 miscompiles the plainer loop. */
        for (u32 first = 0; first < tile.size; first += GROUP_ITEMS)
            if (first + item_id() < tile.size)
                store_tuple(low_out, high_out, memory, stage, tile, first + item_id(), bytes,
                            source);
    }
}

#define RADIX_PASS(name, pass, bytes, source)                                                      \
    KERNEL(GROUP_ITEMS) name(PASS_PARAMETERS)                                                      \
    {                                                                                              \
        LOCAL radix_memory memory;                                                                 \
        LOCAL u32                                                                                  \
            stage[STAGE_WORDS(bytes) + (source == FROM_ROTATIONS) * TEXT_WORDS] STAGE_ALIGNED;     \
        radix_pass(low_in, high_in, low_out, high_out, blocks, first_block, block_tiles, turn,     \
                   digit_starts, tile_counts, tickets, &memory, stage, pass, bytes, source);       \
    }

#if defined ENCODES && (defined WITH_ST5 || defined WITH_SCHINDLER)
/* This one spares ST5 the writing and reading of its longest tuples. */
RADIX_PASS(sort_rotations, 0, ROTATION_BYTES, FROM_ROTATIONS)
#if defined WITH_SCHINDLER && PAYLOAD_BYTES != 4
RADIX_PASS(sort_pass_0, 0, PAYLOAD_BYTES + 5, FROM_PLANES)
#endif
RADIX_PASS(sort_pass_1, 1, PAYLOAD_BYTES + 4, FROM_PLANES)
RADIX_PASS(sort_pass_2, 2, PAYLOAD_BYTES + 3, FROM_PLANES)
RADIX_PASS(sort_pass_3, 3, PAYLOAD_BYTES + 2, FROM_PLANES)
RADIX_PASS(sort_pass_4, 4, PAYLOAD_BYTES + 1, FROM_PLANES)
#endif

#if defined DECODES && (defined WITH_ST5 || defined WITH_SCHINDLER)
/* Row << 8 | byte, sorted by byte. */
RADIX_PASS(sort_rows, 0, 5, FROM_ROWS_AND_BYTES)
#endif

#if defined DECODES && defined WITH_BWT
/* Each row, sorted by its byte. */
RADIX_PASS(link_rows, 0, 5, FROM_ROWS)
#endif
