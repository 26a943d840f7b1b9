/* Restores eight items of up to four bytes at a time. Their raw bits all lie in one vector. */
#ifndef ST5_CL_TOKENS_DECODE_AVX2_H
#define ST5_CL_TOKENS_DECODE_AVX2_H

#include "common/lanes.h"
#include "tokens/tile.h"

#define permuted(values, order)                                                                    \
    ((unsigned_lanes)_mm256_permutevar8x32_epi32((__m256i)(values), (__m256i)(order)))
/* Unlike C's, these give 0 for a count of 32 or more. */
#define shifted_left(values, counts)                                                               \
    ((unsigned_lanes)_mm256_sllv_epi32((__m256i)(values), (__m256i)(counts)))
#define shifted_right(values, counts)                                                              \
    ((unsigned_lanes)_mm256_srlv_epi32((__m256i)(values), (__m256i)(counts)))

INLINE unsigned_lanes running_sums(unsigned_lanes values)
{
    values += (unsigned_lanes)_mm256_slli_epi64((__m256i)values, 32);
    values += (unsigned_lanes)_mm256_shuffle_ps(_mm256_setzero_ps(), (__m256)values, 0x50);
    const __m256i halves = _mm256_shuffle_epi32((__m256i)values, 0xFF);
    return values + (unsigned_lanes)_mm256_permute2x128_si256(halves, halves, 0x08);
}

/* Every lane of `carried` holds the sum of all earlier values. */
INLINE unsigned_lanes summed_on(unsigned_lanes values, unsigned_lanes *carried)
{
    const unsigned_lanes sums = running_sums(values), before = *carried;
    *carried += permuted(sums, lanes_of(LANES - 1));
    return before + sums;
}

/* The bytes of a lane that are above its item are undefined. Items of 3 bytes read 4 more. */
INLINE unsigned_lanes load_eight(const u8 *items, u32 size)
{
    const __m128i spread = _mm_setr_epi8(0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11);
    if (size == 3)
        return (unsigned_lanes)_mm256_shuffle_epi8(
            _mm256_loadu2_m128i((const void *)(items + 12), (const void *)items),
            _mm256_broadcastsi128_si256(spread));
    return (unsigned_lanes)(size == 1 ? _mm256_cvtepu8_epi32(_mm_loadu_si64(items))
                            : size == 2
                                ? _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)items))
                                : _mm256_loadu_si256((const void *)items));
}

INLINE void store_eight(u8 *items, u32 size, unsigned_lanes values)
{
    static const u8 orders[][16] = {[1] = {0, 4, 8, 12},
                                    [2] = {0, 1, 4, 5, 8, 9, 12, 13},
                                    [3] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14}};
    static const unsigned_lanes words[] = {
        [1] = {0, 4}, [2] = {0, 1, 4, 5}, [3] = {0, 1, 2, 4, 5, 6}};
    if (size < 4) {
        const __m256i order =
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)orders[size]));
        values = permuted(_mm256_shuffle_epi8((__m256i)values, order), words[size]);
    }
    memcpy(items, &values, size == 3 ? 16 : (size_t)LANES * size);
    if (size == 3)
        _mm_storeu_si64(items + 16, _mm256_extracti128_si256((__m256i)values, 1));
}

INLINE unsigned_lanes next_residuals(token_reader *in, unsigned_lanes tokens)
{
    const unsigned_lanes is_long = to_unsigned(to_signed(tokens) >= (i32)PLAIN_TOKENS);
    const unsigned_lanes counts = ((tokens >> 2) - 2) & is_long, ends = running_sums(counts);
    const unsigned_lanes starts = ends - counts + in->position % 8, skipped = starts & 31;
    const __m256i raw = _mm256_loadu_si256((const void *)(in->raw + in->position / 8));
    const unsigned_lanes bits = shifted_right(permuted(raw, starts >> 5), skipped) |
                                shifted_left(permuted(raw, (starts >> 5) + 1), 32 - skipped);
    const unsigned_lanes tops = (tokens & ~(is_long << 2)) | (is_long & 4);
    const unsigned_lanes numbers =
        shifted_left(tops, counts) | (bits & ~shifted_left(lanes_of(-1), counts));
    in->position += ends[LANES - 1];
    return numbers >> 1 ^ -(numbers & 1);
}

/* Takes as many whole vectors as it can, and returns where it stopped. `row` is 0, or at least
 * LANES. */
INLINE u32 restore_vectors(u32 size, token_reader *in, item_range range, u32 row, u8 *items)
{
    unsigned_lanes level = to_unsigned(lanes_of((i32)in->last.level));
    unsigned_lanes slope = to_unsigned(lanes_of((i32)in->last.slope));
    lanes highest = lanes_of(0);
    size_t index = range.first;
    for (; index + LANES <= range.end && in->position <= in->end; index += LANES) {
        const unsigned_lanes tokens = load_eight(in->tokens + index, 1);
        unsigned_lanes numbers = next_residuals(in, tokens);
        highest = lanes_max(highest, tokens);
        if (in->masks.slope)
            numbers = summed_on(numbers, &slope);
        if (in->masks.level)
            numbers = summed_on(numbers, &level);
        if (row)
            numbers += load_eight(items + (index - row) * size, size);
        store_eight(items + index * size, size, numbers);
    }
    in->last = (trend){level[0], slope[0]};
    for (u32 lane = 0; lane < LANES; lane++)
        in->highest = max_u32(in->highest, (u32)highest[lane]);
    return (u32)index;
}

#endif
