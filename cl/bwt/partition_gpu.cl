/* A round of sample sort: splits each large bucket at up to 255 of its own keys, in a stable pass.
 *
 * A bucket has DIGITS words in `tables`. Each is first its digit's least key, and after
 * split_buckets() the digit's first row. */
#include "bwt/keys_gpu.h"

#define MOST_SAMPLES 2048U
#define ROWS_TO_A_SAMPLE 16U
#define LEAST_SAMPLES 64U
#define BAND_TILES 64U

/* `clues` holds codes by row, or ranks by position. */
INLINE u64 key_of_row(const GLOBAL u8 *text, const GLOBAL u32 *clues, large_bucket bucket, u32 kind,
                      u32 row, u32 position)
{
    const u32 end = bucket.block.start + bucket.block.size;
    if (kind == BY_TEXT)
        return text_key(text, position + bucket.depth, end);
    if (kind == BY_PIVOT)
        return pivot_key(text, position + bucket.depth, end, clues[row], 32);
    return rank_key(clues, bucket.block, position, bucket.depth);
}

/* Bitonic, so `count` is a power of two. */
INLINE void sort_samples(LOCAL u64 *keys, u32 count)
{
    for (u32 width = 2; width <= count; width *= 2) {
        for (u32 gap = width / 2; gap > 0; gap /= 2) {
            group_barrier();
            for (u32 first = 0; first < count / 2; first += GROUP_ITEMS) {
                const u32 pair = first + item_id();
                const u32 low = pair + (pair & -gap);
                if (low < count) {
                    const u64 one = keys[low], other = keys[low + gap];
                    const bool swaps = (one > other) != ((low & width) != 0);
                    keys[low] = swaps ? other : one;
                    keys[low + gap] = swaps ? one : other;
                }
            }
        }
    }
    group_barrier();
}

/* A key that is chosen twice gets a digit to itself. One splitter always parts the rows below a
 * pivot from those above it, since a digit with both would hide how long its matches are. */
KERNEL(GROUP_ITEMS)
choose_splitters(const GLOBAL u8 *restrict text, const GLOBAL u32 *restrict positions,
                 const GLOBAL u32 *restrict clues, const GLOBAL large_bucket *list, u32 kind,
                 u32 seed, GLOBAL u64 *restrict tables)
{
    LOCAL u64 keys[MOST_SAMPLES];
    const large_bucket bucket = list[group_id()];
    const u32 wanted = clamp(bucket.size / ROWS_TO_A_SAMPLE, LEAST_SAMPLES, MOST_SAMPLES);
    const u32 count = 0x80000000U >> clz(wanted);
    const u32 stride = max(count / DIGITS, 4U);
    for (u32 i = item_id(); i < count; i += GROUP_ITEMS) {
        const u32 row = bucket.start + mul_hi(scramble(seed + bucket.start + i), bucket.size);
        keys[i] = kind == BY_PIVOT && i <= stride ? (u64)1 << 63
                                                  : key_of_row(text, clues, bucket, kind, row,
                                                               position_of(positions, bucket, row));
    }
    sort_samples(keys, count);
    for (u32 digit = item_id(); digit < DIGITS; digit += GROUP_ITEMS) {
        const u32 i = digit * stride;
        u64 least = digit ? ~(u64)0 : 0;
        if (digit && i < count)
            least = add_sat(keys[i], (u64)(digit > 1 && keys[i] == keys[i - stride]));
        tables[(size_t)group_id() * DIGITS + digit] = least;
    }
}

/* Copies a tile's rows aside, each with its digit, and counts the digits. */
KERNEL(GROUP_ITEMS)
classify_rows(const GLOBAL u8 *restrict text, const GLOBAL u32 *restrict positions,
              const GLOBAL u8 *restrict befores, const GLOBAL u32 *restrict clues,
              GLOBAL large_bucket *list, const GLOBAL u32 *owners, const GLOBAL u64 *tables,
              u32 kind, GLOBAL u32 *restrict low, GLOBAL u16 *restrict high,
              GLOBAL u32 *tile_counts)
{
    LOCAL u64 tree[DIGITS];
    LOCAL u32 counts[DIGITS];
    LOCAL u32 is_mixed;
    const u32 owner = owners[group_id()];
    const large_bucket bucket =
        new_bucket(list[owner].block, 0, list[owner].start, list[owner].size, list[owner].depth);
    const u32 offset = (group_id() - list[owner].first_tile) * TILE_TUPLES;
    for (u32 node = item_id(); node < DIGITS; node += GROUP_ITEMS) {
        tree[node] = tables[(size_t)owner * DIGITS + digit_at_node(node)];
        counts[node] = 0;
    }
    if (item_id() == 0)
        is_mixed = 0;
    group_barrier();

    const u32 first_before = is_whole(bucket) ? 0 : befores[bucket.start];
    const u32 stop = bucket.start + min(offset + TILE_TUPLES, bucket.size);
    bool differs = false;
    for (u32 row = bucket.start + offset + item_id(); row < stop; row += GROUP_ITEMS) {
        const u32 position = position_of(positions, bucket, row);
        const u32 before =
            *(is_whole(bucket) ? text + (position == bucket.start ? row : position - 1)
                               : befores + row);
        const u64 key = key_of_row(text, clues, bucket, kind, row, position);
        u32 node = 1;
        UNROLL
        for (u32 level = 0; level < 8; level++)
            node = 2 * node + (key >= tree[node]);
        atomic_inc(&counts[node - DIGITS]);
        if (!is_whole(bucket))
            low[row] = position;
        high[row] = (u16)(node << 8 | before);
        differs |= before != first_before || position == bucket.block.start;
    }
    if (differs)
        is_mixed = 1;
    group_barrier();

    for (u32 digit = item_id(); digit < DIGITS; digit += GROUP_ITEMS)
        tile_counts[(size_t)group_id() * DIGITS + digit] = counts[digit];
    if (item_id() == 0 && is_mixed)
        atomic_or(&list[owner].is_mixed, 1);
}

/* A bucket's counts are summed in two steps, first within each band of tiles. The band's first
 * tile, which has nothing before it, then stands for the whole band. */
KERNEL(GROUP_ITEMS)
scan_bands(const GLOBAL large_bucket *list, const GLOBAL u32 *owners, GLOBAL u32 *tile_counts)
{
    const GLOBAL large_bucket *bucket = &list[owners[group_id()]];
    const u32 tile = group_id() - bucket->first_tile;
    const u32 tiles = min(divide_up(bucket->size, TILE_TUPLES) - tile, BAND_TILES);
    if (tile % BAND_TILES != 0 || tiles == 1)
        return;
    for (u32 digit = item_id(); digit < DIGITS; digit += GROUP_ITEMS) {
        GLOBAL u32 *column = tile_counts + (size_t)group_id() * DIGITS + digit;
        *column = scan_column(column, tiles, DIGITS);
    }
}

/* A bucket's parts, one for each digit. Loops over them are unrolled, or PoCL 7 miscompiles them.
 */
typedef struct bucket_parts {
    u32 starts[DIGITS + 1];
    u32 depths[DIGITS];
    round_tally large;
} bucket_parts;

/* The large parts go on the next list side by side, so that the tiles which run together read one
 * block's text. */
INLINE void list_large_parts(LOCAL bucket_parts *parts, large_bucket bucket,
                             GLOBAL large_bucket *list, GLOBAL round_tally *tally)
{
    LOCAL round_tally *large = &parts->large;
    u32 numbers[ITEM_DIGITS] = {0}, tiles[ITEM_DIGITS] = {0};
    UNROLL
    for (u32 i = 0, digit = item_id(); i < ITEM_DIGITS; i++, digit += GROUP_ITEMS) {
        const u32 size = parts->starts[digit + 1] - parts->starts[digit];
        if (size > WINDOW_ROWS) {
            numbers[i] = atomic_inc(&large->buckets);
            tiles[i] = atomic_add(&large->tiles, divide_up(size, TILE_TUPLES));
            atomic_add(&large->rows, size);
            atomic_max(&large->inverted_depth, ~parts->depths[digit]);
        }
    }
    group_barrier();
    if (item_id() == 0 && large->buckets) {
        large->buckets = atomic_add(&tally->buckets, large->buckets);
        large->tiles = atomic_add(&tally->tiles, large->tiles);
        atomic_add(&tally->rows, large->rows);
        atomic_max(&tally->inverted_depth, large->inverted_depth);
    }
    group_barrier();
    UNROLL
    for (u32 i = 0, digit = item_id(); i < ITEM_DIGITS; i++, digit += GROUP_ITEMS) {
        large_bucket part =
            new_bucket(bucket.block, bucket.block_number, parts->starts[digit],
                       parts->starts[digit + 1] - parts->starts[digit], parts->depths[digit]);
        part.first_tile = large->tiles + tiles[i];
        if (part.size > WINDOW_ROWS)
            list[large->buckets + numbers[i]] = part;
    }
}

/* A warp to a part. `waiting` is the block's. */
INLINE void mark_small_parts(LOCAL bucket_parts *parts, block_span block, GLOBAL u32 *marks,
                             GLOBAL u32 *waiting)
{
    for (u32 digit = item_id() / 32; digit < DIGITS; digit += WARPS) {
        const u32 start = parts->starts[digit], size = parts->starts[digit + 1] - start;
        if (size == 0 || size > WINDOW_ROWS)
            continue;
        for (u32 distance = item_id() % 32; distance < size; distance += 32)
            marks[start + distance] = row_mark(MARK_SMALL, parts->depths[digit], distance);
        if (item_id() % 32 == 0)
            waiting[(start + size - 1 - block.start) / STRETCH_ROWS] = 1;
    }
}

/* Turns each digit's rows into a bucket. */
KERNEL(GROUP_ITEMS)
split_buckets(const GLOBAL large_bucket *list, u32 kind, u32 is_doubling, u32 rank_depth,
              u32 stretches, GLOBAL u64 *tables, GLOBAL u32 *tile_counts, GLOBAL u32 *marks,
              GLOBAL u32 *waiting, GLOBAL large_bucket *next_list, GLOBAL round_tally *tally)
{
    LOCAL u32 sums[GROUP_ITEMS + WARPS];
    LOCAL bucket_parts parts;
    const large_bucket bucket = list[group_id()];
    if (!bucket.is_mixed && !is_doubling)
        return;
    GLOBAL u64 *table = tables + (size_t)group_id() * DIGITS;
    u32 sum = 0;
    UNROLL
    for (u32 i = 0, digit = item_id() * ITEM_DIGITS; i < ITEM_DIGITS; i++, digit++) {
        const u64 high = digit + 1 < DIGITS ? table[digit + 1] - 1 : ~(u64)0;
        parts.depths[digit] =
            deepen(bucket.depth, depth_gain(kind, table[digit], high, 32, rank_depth));
        parts.starts[digit] = sum;
        sum += scan_column(tile_counts + (size_t)bucket.first_tile * DIGITS + digit,
                           divide_up(bucket.size, BAND_TILES * TILE_TUPLES), BAND_TILES * DIGITS);
    }
    if (item_id() == 0) {
        parts.starts[DIGITS] = bucket.start + bucket.size;
        parts.large.buckets = parts.large.tiles = parts.large.rows = parts.large.inverted_depth = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    const u32 start = bucket.start + group_scan(sums, sum);
    UNROLL
    for (u32 i = 0, digit = item_id() * ITEM_DIGITS; i < ITEM_DIGITS; i++, digit++)
        table[digit] = parts.starts[digit] += start;
    group_barrier();
    list_large_parts(&parts, bucket, next_list, tally);
    mark_small_parts(&parts, bucket.block, marks, waiting + bucket.block_number * stretches);
}

/* Moves a tile's rows back, each into its new bucket. */
KERNEL(GROUP_ITEMS)
scatter_rows(const GLOBAL u32 *restrict low, const GLOBAL u16 *restrict high,
             const GLOBAL large_bucket *list, const GLOBAL u32 *owners, const GLOBAL u64 *tables,
             const GLOBAL u32 *tile_counts, u32 is_doubling, GLOBAL u32 *restrict positions,
             GLOBAL u8 *restrict befores, GLOBAL u32 *restrict ranks)
{
    LOCAL radix_memory memory;
    LOCAL u32 stage[STAGE_WORDS(6)] STAGE_ALIGNED;
    const large_bucket bucket = list[owners[group_id()]];
    if (!bucket.is_mixed && !is_doubling)
        return;
    const GLOBAL u64 *starts = tables + (size_t)owners[group_id()] * DIGITS;
    const GLOBAL u32 *counts = tile_counts + (size_t)group_id() * DIGITS;
    const block_span tile = tile_rows(bucket, group_id());
    const u32 in_band = (group_id() - bucket.first_tile) % BAND_TILES;
    clear_offsets(&memory);
    tuple tuples[ITEM_TUPLES];
    UNROLL
    for (u32 k = 0; k < ITEM_TUPLES; k++) {
        const u32 row = tile.start + min(striped(k), tile.size - 1);
        tuples[k] = (tuple)(position_of(low, bucket, row),
                            high[row] | (striped(k) < tile.size ? 0U : 0xFF00U));
    }
    group_barrier();
    u32 totals[ITEM_DIGITS];
    count_digits(&memory, tuples, 6, totals);
    sort_counted(&memory, stage, tuples, 6, totals, 0, counts - in_band * DIGITS);
    UNROLL
    for (u32 i = 0, digit = item_id() * ITEM_DIGITS; i < ITEM_DIGITS; i++, digit++)
        memory.targets[digit] += (u32)starts[digit] + (in_band ? counts[digit] : 0);
    group_barrier();
    /* Past the tile's end an item repeats the last row: PoCL 7 miscompiles a test for it. */
    UNROLL
    for (u32 k = 0; k < ITEM_TUPLES; k++) {
        const u32 place = min(k * GROUP_ITEMS + item_id(), tile.size - 1);
        const tuple value = staged_tuple(stage, place, 6);
        const u32 row = place + memory.targets[digit_of(value, 6)];
        positions[row] = value.lo;
        befores[row] = (u8)value.hi;
        if (is_doubling)
            ranks[value.lo] = (u32)starts[digit_of(value, 6)] - bucket.block.start;
    }
}
