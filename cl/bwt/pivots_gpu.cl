/* Compares each row of a large bucket with one of them, so that a round skips all that they share.
 * Runs and periods would make that quadratic, but the rows' own positions say how long they are. */
#include "bwt/keys_gpu.h"

/* How far the period of the bucket's prefix surely goes on past its depth, in this row.
 *
 * Two neighbours at most depth / 2 apart lie exactly one least period apart, and no two lie closer.
 * So the rows that continue this one's run are the unbroken sequence just before it. */
INLINE u32 run_length(const GLOBAL u32 *positions, large_bucket bucket, u32 row)
{
    const u32 position = positions[row];
    const u32 period = row > bucket.start ? positions[row - 1] - position : ~0U;
    if (period > bucket.depth / 2)
        return 0;
    u32 reached = row - 1;
    for (u32 low = bucket.start; low < reached;) {
        const u32 middle = low + (reached - low) / 2;
        if (positions[middle] - position == (u64)(row - middle) * period)
            reached = middle;
        else
            low = middle + 1;
    }
    return (row - reached) * period;
}

/* Names each tile's bucket, and chooses each pivot. The longest run of a sample parts the most
 * rows; where there is none, any row will do. */
KERNEL(GROUP_ITEMS)
open_buckets(GLOBAL large_bucket *list, const GLOBAL u32 *positions, u32 kind, u32 seed,
             GLOBAL u32 *owners)
{
    LOCAL u32 longest;
    LOCAL u32 winner;
    const large_bucket bucket = list[group_id()];
    for (u32 tile = item_id(); tile < divide_up(bucket.size, TILE_TUPLES); tile += GROUP_ITEMS)
        owners[bucket.first_tile + tile] = group_id();
    if (item_id() == 0)
        longest = winner = 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    const u32 row = bucket.start + mul_hi(scramble(seed + bucket.start + item_id()), bucket.size);
    const u32 run = kind == BY_PIVOT ? run_length(positions, bucket, row) : 0;
    atomic_max(&longest, run);
    group_barrier();
    if (run == longest)
        atomic_max(&winner, item_id());
    group_barrier();
    if (item_id() == winner) {
        list[group_id()].pivot = position_of(positions, bucket, row);
        list[group_id()].pivot_run = run;
    }
}

/* Lowers `matched` to the first difference from `from`, which `items` items look for together. */
INLINE void compare_together(const GLOBAL u8 *text, u32 one, u32 other, u32 from, u32 limit,
                             u32 items, LOCAL u32 *matched)
{
    u32 least = limit;
    for (u32 at = from + item_id() % items * COMPARE_BYTES; at < least;
         at += items * COMPARE_BYTES) {
        const u32 alike = first_difference(text, one + at, other + at, COMPARE_BYTES);
        const u32 found = alike < COMPARE_BYTES ? at + alike : limit;
        least = min(found, atomic_min(matched, found));
    }
}

/* How much of its run a row surely shares with the pivot. */
INLINE u32 shared_run(const GLOBAL u32 *positions, large_bucket bucket, u32 row)
{
    return bucket.pivot_run ? min(run_length(positions, bucket, row), bucket.pivot_run) : 0;
}

/* An item with a row to itself need wait for no other. */
INLINE u32 compare_alone(const GLOBAL u8 *text, const GLOBAL u32 *positions, large_bucket bucket,
                         u32 row, u32 reach)
{
    const u32 at = positions[row] + bucket.depth, pivot = bucket.pivot + bucket.depth;
    const u32 limit = min(bucket.pivot_run + reach,
                          sub_sat(bucket.block.start + bucket.block.size, max(at, pivot)));
    const u32 from = min(shared_run(positions, bucket, row), limit);
    return pivot_code(text, at, pivot,
                      from + first_difference(text, at + from, pivot + from, limit - from), limit);
}

/* Leaves each row's pivot_code(), looking `reach` bytes past the pivot's run. `sharers` groups take
 * a tile, and the fewer rows a group has, the more items go to each. */
KERNEL(GROUP_ITEMS)
compare_with_pivots(const GLOBAL u8 *restrict text, const GLOBAL u32 *restrict positions,
                    const GLOBAL large_bucket *list, const GLOBAL u32 *owners, u32 sharers,
                    u32 reach, GLOBAL u32 *restrict codes)
{
    LOCAL u32 matches[GROUP_ITEMS];
    const large_bucket bucket = list[owners[group_id() / sharers]];
    const block_span tile = tile_rows(bucket, group_id() / sharers);
    const u32 share = divide_up(tile.size, sharers);
    const u32 start = tile.start + group_id() % sharers * share;
    const u32 stop = tile.start + min((group_id() % sharers + 1) * share, tile.size);
    const u32 items = share >= GROUP_ITEMS ? 1 : GROUP_ITEMS >> (32 - clz(share - 1));
    if (items == 1) {
        for (u32 row = start + item_id(); row < stop; row += GROUP_ITEMS)
            codes[row] = compare_alone(text, positions, bucket, row, reach);
        return;
    }
    const u32 end = bucket.block.start + bucket.block.size;
    const u32 pivot = bucket.pivot + bucket.depth;
    LOCAL u32 *matched = &matches[item_id() / items];
    for (u32 first = start; first < stop; first += GROUP_ITEMS / items) {
        const u32 row = first + item_id() / items;
        const u32 at = row < stop ? positions[row] + bucket.depth : end;
        const u32 limit = min(bucket.pivot_run + reach, sub_sat(end, max(at, pivot)));
        const bool leads = item_id() % items == 0;
        if (leads)
            *matched = limit;
        group_barrier();
        if (limit && at != pivot)
            compare_together(text, at, pivot, shared_run(positions, bucket, row), limit, items,
                             matched);
        group_barrier();
        if (leads && row < stop)
            codes[row] = pivot_code(text, at, pivot, *matched, limit);
    }
}
