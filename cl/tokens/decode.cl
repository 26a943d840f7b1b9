/* A CPU undoes the prediction as it goes. A GPU undoes each difference with a prefix sum along the
 * tile, and the row above with one down each column. Whatever the tokens are, a tile writes only
 * its own items, and reads at most one run's bits past its own. */
#include "tokens/tile.h"

#ifdef HAS_QUADS
#include "tokens/decode_lanes.h"
#endif

/* By token. Looking them up is quicker than the branches that define them. */
typedef struct token_tables {
    u64 bases[256];
    u64 shared[GROUP_ITEMS];
    u8 raw_bits[256];
} token_tables;

INLINE u64 next_level(u32 size, const LOCAL token_tables *tables, token_reader *in, size_t index)
{
    const u32 token = in->tokens[index], count = tables->raw_bits[token];
    const u32 byte = in->position / 8, skipped = in->position % 8;
    u64 raw = load_u64(in->raw, byte) >> skipped;
    if (size == 8 && skipped + count > 64)
        raw |= (u64)in->raw[byte + 8] << (64 - skipped);
    in->position += count;
    in->highest = max_u32(in->highest, token);
    const u64 residual = unfold_sign(tables->bases[token] + (raw & (((u64)1 << count) - 1)));
    in->last.slope = (in->last.slope & in->masks.slope) + residual;
    in->last.level = (in->last.level & in->masks.level) + in->last.slope;
    return in->last.level;
}

#ifdef SHAPE_CPU

INLINE void restore_range(u32 size, LOCAL token_tables *tables, token_reader *in, item_range range,
                          u32 row, GLOBAL u8 *items)
{
#ifdef HAS_QUADS
    if (size <= 4 && (row == 0 || row >= LANES))
        range.first = restore_runs(size, in, range, row, items);
#endif
    for (size_t index = range.first; index < range.end && in->position <= in->end; index++)
        store_item(items, size, index,
                   next_level(size, tables, in, index) +
                       (row ? load_item(items, size, index - row) : 0));
}

/* Leaves `in` after the raw bits that the tokens call for, or past its end. */
INLINE void undo_prediction(u32 size, LOCAL token_tables *tables, token_reader *in, token_tile tile,
                            GLOBAL u8 *items)
{
    const u32 row = tile.prediction.row;
    const item_range top = {0, row ? min_u32(row, tile.count) : tile.count};
    const item_range below = {top.end, tile.count};
    restore_range(size, tables, in, top, 0, items);
    restore_range(size, tables, in, below, row, items);
}

#else

/* Short rows are shared out in bands, and each item first sums its column of one. */
INLINE void add_rows_above(u32 size, LOCAL u64 *sums, token_tile tile, GLOBAL u8 *items)
{
    const u32 row = tile.prediction.row, bands = max_u32(GROUP_ITEMS / row, 1);
    const u32 band_items = divide_up(divide_up(tile.count, row), bands) * row;
    const u32 band = item_id() / row, first = band * band_items;
    const u32 end = min_u32(first + band_items, tile.count);
    u64 own = 0, before = 0;
    for (u32 index = first + item_id() % row; index < end && band + 1 < bands; index += row)
        own += load_item(items, size, index);
    group_barrier();
    sums[item_id()] = own;
    group_barrier();
    for (u32 earlier = item_id() % row; earlier < item_id(); earlier += row)
        before += sums[earlier];
    for (u32 column = item_id() % row; column < row && band < bands; column += GROUP_ITEMS) {
        u64 number = before;
        for (u32 index = first + column; index < end; index += row) {
            number += load_item(items, size, index);
            store_item(items, size, index, number);
        }
    }
}

INLINE void undo_prediction(u32 size, LOCAL token_tables *tables, token_reader *in, token_tile tile,
                            GLOBAL u8 *items)
{
    trend total = {0, 0};
    u64 bits = 0;
    for (u32 first = 0; first < tile.count; first += STEP_ITEMS) {
        const item_range run = run_in_step(tile, first);
        u32 own = 0;
        for (u32 index = run.first; index < run.end; index++)
            own += tables->raw_bits[in->tokens[index]];
        in->position = min_u32((u32)sum_before(tables->shared, own, &bits), in->end);
        token_reader trial = *in;
        trial.last.level = trial.last.slope = 0;
        for (u32 index = run.first; index < run.end && in->masks.level; index++)
            next_level(size, tables, &trial, index);
        const u64 slope = sum_before(tables->shared, trial.last.slope, &total.slope);
        in->last.slope = slope & in->masks.slope;
        in->last.level =
            sum_before(tables->shared, trial.last.level + RUN_ITEMS * in->last.slope, &total.level);
        for (u32 index = run.first; index < run.end; index++)
            store_item(items, size, index, next_level(size, tables, in, index));
    }
    in->position = (u32)bits;
    global_barrier();
    if (tile.prediction.row)
        add_rows_above(size, tables->shared, tile, items);
    global_barrier();
}

#endif

INLINE void finish_items(u32 size, item_type type, u32 count, GLOBAL u8 *items)
{
    const item_range all = {0, count};
    if (type.is_float)
        FOR_EACH_INDEX(all, store_item(items, size, index,
                                       in_float_order(load_item(items, size, index), size, true)));
    if (type.is_big_endian)
        FOR_EACH_INDEX(all, store_item(items, size, index,
                                       in_byte_order(load_item(items, size, index), size, true)));
}

KERNEL(GROUP_ITEMS)
restore_tokens(const GLOBAL u8 *outputs, const GLOBAL token_tile *tiles, GLOBAL u8 *streams,
               GLOBAL u32 *damage)
{
    LOCAL token_tables tables;
    const token_tile tile = tiles[group_id()];
    const item_type type = tile.array.type;
    token_reader in = {.tokens = outputs + tile.tokens,
                       .raw = outputs + tile.raw,
                       .end = 32 * tile.raw_words,
                       .masks = trend_masks(tile.prediction)};
    GLOBAL u8 *items = streams + first_item_place(tile);
    for (u32 token = item_id(); token < 256; token += GROUP_ITEMS) {
        tables.bases[token] = token_base(token);
        tables.raw_bits[token] = (u8)raw_bits_of_token(token);
    }
    group_barrier();
    WITH_ITEM_SIZE(type.size, undo_prediction(item_size, &tables, &in, tile, items));
    WITH_ITEM_SIZE(type.size, finish_items(item_size, type, tile.count, items));
    if (is_last_tile(tile))
        restore_loose_bytes(streams, in.raw + 4 * tile.raw_words, tile.array);
    if (divide_up(in.position, 32) != tile.raw_words || in.highest >= 32U * type.size)
        global_add(&damage[tile.segment], 1);
}
