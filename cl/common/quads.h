/* What the host's vectors can do and C has no operator for, with AVX2 and with NEON. Both move
 * bytes freely only within a quad, which is four lanes. */
#ifndef ST5_CL_QUADS_H
#define ST5_CL_QUADS_H

#include "common/lanes.h"

#if defined HAS_AVX2 || defined HAS_NEON
#include <stddef.h>

#define HAS_QUADS
#define QUADS (LANES / 4)
#define LANE_BYTES 0x01010101U /* a one in each */

typedef u32 quad __attribute__((vector_size(16)));

#ifdef HAS_AVX2

#define LANE_NUMBERS ((unsigned_lanes){0, 1, 2, 3, 4, 5, 6, 7})

/* Each quad is loaded `step` bytes after the one before. */
INLINE unsigned_lanes load_quads(const void *first, ptrdiff_t step)
{
    if (__builtin_constant_p(step) && step == 0)
        return (unsigned_lanes)_mm256_broadcastsi128_si256(_mm_loadu_si128(first));
    return (unsigned_lanes)_mm256_loadu2_m128i((const void *)((const u8 *)first + step), first);
}

INLINE quad quad_of(unsigned_lanes values, u32 number)
{
    return (quad)(number ? _mm256_extracti128_si256((__m256i)values, 1)
                         : _mm256_castsi256_si128((__m256i)values));
}

/* Each byte of `order` names a byte of its own quad, or is 128 for a zero. */
INLINE unsigned_lanes pick_bytes(unsigned_lanes values, unsigned_lanes order)
{
    return (unsigned_lanes)_mm256_shuffle_epi8((__m256i)values, (__m256i)order);
}

/* Bit k is set where byte k equals `byte`. */
INLINE u32 equal_bytes(unsigned_lanes values, u8 byte)
{
    return (u32)_mm256_movemask_epi8(
        _mm256_cmpeq_epi8((__m256i)values, _mm256_set1_epi8((char)byte)));
}

/* Each lane gets the value of the one before it, and the first gets the last of `earlier`. */
INLINE unsigned_lanes previous_lanes(unsigned_lanes earlier, unsigned_lanes values)
{
    const __m256i between = _mm256_permute2x128_si256((__m256i)earlier, (__m256i)values, 0x21);
    return (unsigned_lanes)_mm256_alignr_epi8((__m256i)values, between, 12);
}

/* Running sums, which start at `carried`. That is alike in all lanes, and gains the values. */
INLINE unsigned_lanes summed_on(unsigned_lanes values, unsigned_lanes *carried)
{
    values += (unsigned_lanes)_mm256_slli_epi64((__m256i)values, 32);
    values += (unsigned_lanes)_mm256_shuffle_ps(_mm256_setzero_ps(), (__m256)values, 0x50);
    const __m256i own = _mm256_shuffle_epi32((__m256i)values, 0xFF);
    const unsigned_lanes other = (unsigned_lanes)_mm256_permute2x128_si256(own, own, 1);
    values += *carried + (other & to_unsigned(LANE_NUMBERS >= 4));
    *carried += (unsigned_lanes)own + other;
    return values;
}

#else

#define LANE_NUMBERS ((unsigned_lanes){0, 1, 2, 3})

INLINE unsigned_lanes load_quads(const void *first, ptrdiff_t step)
{
    (void)step;
    return (unsigned_lanes)vld1q_u8(first);
}

INLINE quad quad_of(unsigned_lanes values, u32 number)
{
    (void)number;
    return values;
}

INLINE unsigned_lanes pick_bytes(unsigned_lanes values, unsigned_lanes order)
{
    return (unsigned_lanes)vqtbl1q_u8((uint8x16_t)values, (uint8x16_t)order);
}

INLINE u32 equal_bytes(unsigned_lanes values, u8 byte)
{
    const uint8x16_t bits = vceqq_u8((uint8x16_t)values, vdupq_n_u8(byte)) &
                            (uint8x16_t)vdupq_n_u64(0x8040201008040201UL);
    return vaddvq_u16((uint16x8_t)vzip1q_u8(bits, vextq_u8(bits, bits, 8)));
}

INLINE unsigned_lanes previous_lanes(unsigned_lanes earlier, unsigned_lanes values)
{
    return (unsigned_lanes)vextq_u32((uint32x4_t)earlier, (uint32x4_t)values, 3);
}

INLINE unsigned_lanes summed_on(unsigned_lanes values, unsigned_lanes *carried)
{
    const unsigned_lanes before = *carried;
    values += (unsigned_lanes)vextq_u32(vdupq_n_u32(0), (uint32x4_t)values, 3);
    values += (unsigned_lanes)vextq_u32(vdupq_n_u32(0), (uint32x4_t)values, 2);
    *carried += values[3];
    return before + values;
}

#endif

INLINE unsigned_lanes in_all_lanes(u32 value)
{
    return to_unsigned(lanes_of((i32)value));
}

INLINE unsigned_lanes in_all_pairs(u64 value)
{
    typedef u64 pairs __attribute__((vector_size(sizeof(lanes))));
    return (unsigned_lanes)((pairs){0} + value);
}

/* Items of up to four bytes, one to a lane, with zeros above. It reads 16 bytes for each quad. */
INLINE unsigned_lanes load_lanes(const u8 *items, u32 size, bool is_big_endian)
{
    const u32 unused = 8 * (4 - size), zeros = 0x80 * LANE_BYTES & ~(~0U >> unused);
    const u32 order = (is_big_endian ? 0x00010203U >> unused : 0x03020100U) | zeros;
    if (size == 4 && !is_big_endian) {
        unsigned_lanes values;
        memcpy(&values, items, sizeof values);
        return values;
    }
    const u32 in_a_load = size <= 2 ? LANES : 4;
    return pick_bytes(load_quads(items, size <= 2 ? 0 : 4 * size),
                      LANE_NUMBERS % in_a_load * size * LANE_BYTES + order);
}

/* The low `size` bytes of each lane. */
INLINE void store_lanes(void *items, u32 size, unsigned_lanes values)
{
    static const u8 orders[][16] = {[1] = {0, 4, 8, 12},
                                    [2] = {0, 1, 4, 5, 8, 9, 12, 13},
                                    [3] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14}};
    if (size == 4) {
        memcpy(items, &values, sizeof values);
        return;
    }
    values = pick_bytes(values, load_quads(orders[size], 0));
    UNROLL
    for (u32 k = 0; k < QUADS; k++) {
        const quad packed = quad_of(values, k);
        u8 *to = (u8 *)items + 4 * size * k;
        memcpy(to, &packed, size == 1 ? 4 : 8);
        if (size == 3)
            memcpy(to + 8, &(u32){packed[2]}, 4);
    }
}

#endif

#endif
