/* One kernel counts each tile's raw bits, so that the host can place them, and another writes. */
#include "tokens/tile.h"

#ifdef HAS_QUADS
#include "tokens/encode_lanes.h"
#endif

/* The folded residual of an item. Items must come in order, from two before the first that counts.
 */
INLINE u64 next_residual(u32 size, const GLOBAL u8 *items, token_tile tile, u32 index, trend *last)
{
    const u32 row = tile.prediction.row;
    const trend masks = trend_masks(tile.prediction);
    u64 level = number_of_item(load_item(items, size, index), size, tile.array.type);
    if (row > 0 && index >= row)
        level -= number_of_item(load_item(items, size, index - row), size, tile.array.type);
    const u64 slope = level - (last->level & masks.level);
    const u64 residual = slope - (last->slope & masks.slope);
    last->level = level;
    last->slope = slope;
    return fold_sign(sign_extended(residual, size));
}

/* A CPU's run follows on from its last. */
INLINE void find_trend(u32 size, const GLOBAL u8 *items, token_tile tile, item_range run,
                       trend *last)
{
    if (GROUP_ITEMS == 1)
        return;
    last->level = last->slope = 0;
    for (u32 index = run.first - min_u32(run.first, MAX_DIFFERENCES); index < run.first; index++)
        next_residual(size, items, tile, index, last);
}

INLINE u32 count_raw_bits(u32 size, const GLOBAL u8 *items, token_tile tile, item_range run,
                          trend *last)
{
    u32 bits = 0;
#ifdef HAS_QUADS
    if (suits_lanes(size, tile, run)) {
        token_run made;
        tokenize_in_lanes(size, items, tile, run.first, last, &made);
        for (u32 k = 0; k < RUN_ITEMS; k++)
            bits += made.counts[k];
        return bits;
    }
#endif
    for (u32 index = run.first; index < run.end; index++)
        bits += raw_bits_of_number(next_residual(size, items, tile, index, last));
    return bits;
}

INLINE u32 measure_tile(u32 size, const GLOBAL u8 *items, token_tile tile)
{
    trend last = {0, 0};
    u32 bits = 0;
    for (u32 first = 0; first < tile.count; first += STEP_ITEMS) {
        const item_range run = run_in_step(tile, first);
        find_trend(size, items, tile, run, &last);
        bits += count_raw_bits(size, items, tile, run, &last);
    }
    return bits;
}

KERNEL(GROUP_ITEMS) measure_tokens(const GLOBAL u8 *streams, GLOBAL token_tile *tiles)
{
    LOCAL u64 shared[GROUP_ITEMS];
    const token_tile tile = tiles[group_id()];
    u32 own = 0;
    WITH_ITEM_SIZE(tile.array.type.size,
                   own = measure_tile(item_size, streams + first_item_place(tile), tile));
    u64 bits = 0;
    sum_before(shared, own, &bits);
    global_barrier();
    if (item_id() == 0)
        tiles[group_id()].raw_words = divide_up((u32)bits, 32);
}

typedef struct raw_writer {
    GLOBAL u32 *words;
    u32 position;
    u64 partial; /* the bits of the word at `position` */
} raw_writer;

/* A GPU's runs share their first and last words, which start as zeros. */
INLINE void put_raw_word(raw_writer *out)
{
#ifdef SHAPE_CPU
    out->words[out->position / 32] = (u32)out->partial;
#else
    atomic_or(&out->words[out->position / 32], (u32)out->partial);
#endif
}

/* `count` is at most 32. A CPU writes each time, since it cannot predict when a word fills. */
INLINE void put_raw_piece(raw_writer *out, u64 bits, u32 count, u32 end)
{
    const u32 used = out->position % 32 + count;
    out->partial |= bits << out->position % 32;
    if (GROUP_ITEMS == 1 ? out->position < end : used >= 32)
        put_raw_word(out);
    out->partial >>= used & 32;
    out->position += count;
}

INLINE void tokenize_run(u32 size, const GLOBAL u8 *items, token_tile tile, item_range run,
                         trend *last, GLOBAL u8 *tokens, raw_writer *out)
{
    const u32 end = 32 * tile.raw_words;
#ifdef HAS_QUADS
    if (suits_lanes(size, tile, run)) {
        token_run made;
        tokenize_in_lanes(size, items, tile, run.first, last, &made);
        memcpy(tokens + run.first, made.tokens, RUN_ITEMS);
        /* Two short items make one piece. */
        for (u32 k = 0; k < RUN_ITEMS && size <= 2; k += 2)
            put_raw_piece(out, made.raw[k] | made.raw[k + 1] << made.counts[k],
                          made.counts[k] + made.counts[k + 1], end);
        for (u32 k = 0; k < RUN_ITEMS && size > 2; k++)
            put_raw_piece(out, made.raw[k], made.counts[k], end);
        run.first = run.end;
    }
#endif
    for (u32 index = run.first; index < run.end; index++) {
        const u64 residual = next_residual(size, items, tile, index, last);
        const u32 count = raw_bits_of_number(residual);
        const u64 raw = residual & (((u64)1 << count) - 1);
        tokens[index] = (u8)token_of(residual);
        put_raw_piece(out, (u32)raw, size > 4 ? min_u32(count, 32) : count, end);
        if (size > 4 && count > 32)
            put_raw_piece(out, raw >> 32, count - 32, end);
    }
    if (out->position % 32)
        put_raw_word(out);
}

INLINE void write_tile(u32 size, const GLOBAL u8 *items, token_tile tile, GLOBAL u8 *outputs,
                       LOCAL u64 *shared)
{
    raw_writer out = {(GLOBAL u32 *)(outputs + tile.raw), 0, 0};
    trend last = {0, 0};
    u64 bits = 0;
#ifndef SHAPE_CPU
    for (u32 word = item_id(); word < tile.raw_words; word += GROUP_ITEMS)
        out.words[word] = 0;
#endif
    global_barrier();
    for (u32 first = 0; first < tile.count; first += STEP_ITEMS) {
        const item_range run = run_in_step(tile, first);
        find_trend(size, items, tile, run, &last);
        if (GROUP_ITEMS > 1) {
            trend trial = last;
            const u32 own = count_raw_bits(size, items, tile, run, &trial);
            out.position = (u32)sum_before(shared, own, &bits);
            out.partial = 0;
        }
        tokenize_run(size, items, tile, run, &last, outputs + tile.tokens, &out);
    }
}

KERNEL(GROUP_ITEMS)
write_tokens(const GLOBAL u8 *streams, const GLOBAL token_tile *tiles, GLOBAL u8 *outputs)
{
    LOCAL u64 shared[GROUP_ITEMS];
    const token_tile tile = tiles[group_id()];
    WITH_ITEM_SIZE(tile.array.type.size,
                   write_tile(item_size, streams + first_item_place(tile), tile, outputs, shared));
    if (is_last_tile(tile))
        take_loose_bytes(outputs + tile.raw + 4 * tile.raw_words, streams, tile.array);
}
