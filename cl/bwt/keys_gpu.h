/* The keys that buckets are sorted by, and the marks that show where they lie. A key fills a word
 * from the top, so that any number of its leading bits is a key too. */
#ifndef ST5_CL_BWT_KEYS_GPU_H
#define ST5_CL_BWT_KEYS_GPU_H

#include "bwt/layout_gpu.h"
#include "sort/radix.h"

/* A row's mark holds its bucket's depth if it is the first, and else its distance from that. */
#define MARK_VALUE 0x1FFFFFFFU
#define MARK_FIRST 0x20000000U
#define MARK_SMALL 0x40000000U /* the bucket waits for finish_windows() */
#define MARK_MOVED 0x80000000U /* its rank waits for update_ranks() */

INLINE u32 row_mark(u32 flags, u32 depth, u32 distance)
{
    return flags | (distance ? distance : MARK_FIRST | depth);
}

INLINE u32 distance_of(u32 mark)
{
    return mark & MARK_FIRST ? 0 : mark & MARK_VALUE;
}

INLINE u32 deepen(u32 depth, u32 gain)
{
    return min(depth + gain, MARK_VALUE);
}

INLINE u32 scramble(u32 value)
{
    value *= 0x9E3779B1U;
    return (value ^ value >> 15) * 0x85EBCA77U;
}

/* A search tree of the digits is stored level by level from node 1, to spread it over the banks. */
INLINE u32 digit_at_node(u32 node)
{
    return ((2 * node + 1) << (clz(node) - 24)) % DIGITS;
}

/* The 8 bytes from `at`, out of the two aligned words that they lie in. */
INLINE u64 bytes_from(u64 lower, u64 upper, u32 at)
{
    const u32 first = (u32)(at & 4 ? lower >> 32 : lower);
    const u32 second = (u32)(at & 4 ? upper : lower >> 32);
    const u32 third = (u32)(at & 4 ? upper >> 32 : upper), shift = at % 4 * 8;
    return upsample((u32)(upsample(third, second) >> shift),
                    (u32)(upsample(second, first) >> shift));
}

/* Like load_u64(), for scattered addresses, where each load is dear. */
INLINE u64 gather_u64(const GLOBAL u8 *text, u32 at)
{
    const GLOBAL u64 *words = (const GLOBAL u64 *)text + at / 8;
    return bytes_from(words[0], words[1], at);
}

INLINE u64 text_key(const GLOBAL u8 *text, u32 at, u32 end)
{
    const u64 bytes = reversed_bytes(gather_u64(text, min(at, end)));
    const u32 left = sub_sat(end, at);
    return left >= 8 ? bytes : bytes & ~(~(u64)0 >> 8 * left);
}

#define COMPARE_BYTES 16U /* at a time */

/* The first offset at which two strings differ, or `limit` if none is below it. */
INLINE u32 first_difference(const GLOBAL u8 *text, u32 one, u32 other, u32 limit)
{
    if (limit == 0 || one == other)
        return limit;
    const GLOBAL u64 *ones = (const GLOBAL u64 *)text + one / 8;
    const GLOBAL u64 *others = (const GLOBAL u64 *)text + other / 8;
    u64 lower = *ones, other_lower = *others, early, late;
    u32 done = 0;
    do {
        early = bytes_from(lower, ones[1], one) ^ bytes_from(other_lower, others[1], other);
        late = bytes_from(ones[1], ones[2], one) ^ bytes_from(others[1], others[2], other);
        lower = *(ones += 2);
        other_lower = *(others += 2);
        done += COMPARE_BYTES;
    } while (!(early | late) && done < limit);
    return min(done - (early ? 16 : 8) + trailing_zeros(early ? early : late) / 8, limit);
}

/* Rows below the pivot sort by how far they match it, and rows above it the other way round. One
 * that matches as far as was looked counts as below. */
INLINE u32 pivot_code(const GLOBAL u8 *text, u32 at, u32 pivot, u32 matched, u32 limit)
{
    return matched < limit && text[at + matched] > text[pivot + matched] ? ~matched : matched;
}

INLINE u32 matched_of(i32 code)
{
    return (u32)(code < 0 ? ~code : code);
}

INLINE u64 pivot_key(const GLOBAL u8 *text, u32 at, u32 end, u32 code, u32 code_bits)
{
    return (u64)code << (64 - code_bits) |
           text_key(text, at + matched_of((i32)code), end) >> code_bits;
}

/* Suffixes that have run out come first, by length. */
INLINE u64 rank_key(const GLOBAL u32 *ranks, block_span block, u32 position, u32 depth)
{
    const u32 length = block.start + block.size - position;
    return (u64)(depth < length ? block.size + ranks[position + depth] : length - 1) << 32;
}

/* How many more bytes the rows share whose keys lie from `low` to `high`. Rows of one rank share
 * `rank_depth`. */
INLINE u32 depth_gain(u32 kind, u64 low, u64 high, u32 code_bits, u32 rank_depth)
{
    const u32 shared_bits = leading_zeros(low ^ high);
    if (kind == BY_TEXT)
        return shared_bits / 8;
    if (kind == BY_RANK)
        return shared_bits >= 32 ? rank_depth : 0;
    return min(matched_of((i32)(low >> 32) >> (32 - code_bits)),
               matched_of((i32)(high >> 32) >> (32 - code_bits))) +
           sub_sat(shared_bits, code_bits) / 8;
}

INLINE large_bucket new_bucket(block_span block, u32 block_number, u32 start, u32 size, u32 depth)
{
    const large_bucket bucket = {block, block_number, start, size, depth, 0, 0, 0, 0};
    return bucket;
}

INLINE void list_bucket(GLOBAL large_bucket *list, u32 capacity, GLOBAL round_tally *tally,
                        large_bucket bucket)
{
    const u32 number = atomic_inc(&tally->buckets);
    bucket.first_tile = atomic_add(&tally->tiles, divide_up(bucket.size, TILE_TUPLES));
    atomic_add(&tally->rows, bucket.size);
    if (number < capacity)
        list[number] = bucket;
}

/* Nothing has moved in a bucket that is a whole block, so its rows are not written down. */
INLINE bool is_whole(large_bucket bucket)
{
    return bucket.size == bucket.block.size;
}

INLINE u32 position_of(const GLOBAL u32 *positions, large_bucket bucket, u32 row)
{
    return is_whole(bucket) ? 2 * bucket.start + bucket.size - 1 - row : positions[row];
}

/* The rows of one of a bucket's tiles. */
INLINE block_span tile_rows(large_bucket bucket, u32 tile)
{
    const u32 offset = (tile - bucket.first_tile) * TILE_TUPLES;
    const block_span rows = {bucket.start + offset, min(bucket.size - offset, (u32)TILE_TUPLES)};
    return rows;
}

#endif
