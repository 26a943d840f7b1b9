/* A `lanes` value holds one signed word for each of LANES chunks that step together: a vector on
 * a CPU, a scalar on a GPU. A mask is -1 where a comparison holds and 0 elsewhere. */
#ifndef ST5_CL_LANES_H
#define ST5_CL_LANES_H

#include "platform.h"

#if !defined SHAPE_CPU

#define LANES 1
typedef i32 lanes;
typedef u32 unsigned_lanes;
#define lanes_of(value) ((i32)(value))
#define mask_of(comparison) (-(i32)(comparison))
#define choose(comparison, yes, no) ((comparison) ? (yes) : (no))
#define lanes_min(a, b) min(a, b)
#define lanes_max(a, b) max(a, b)

#else

#if defined __OPENCL_VERSION__
#define LANES 8
typedef int8 lanes;
typedef uint8 unsigned_lanes;
#define choose(comparison, yes, no) ((comparison) ? (yes) : (no))
#define lanes_min(a, b) min(a, b)
#define lanes_max(a, b) max(a, b)
#elif defined __AVX2__
#include <immintrin.h>
#define LANES 8
typedef i32 lanes __attribute__((vector_size(32)));
typedef u32 unsigned_lanes __attribute__((vector_size(32)));
#define HAS_AVX2
#define choose(comparison, yes, no)                                                                \
    ((lanes)_mm256_blendv_ps((__m256)(no), (__m256)(yes), (__m256)(comparison)))
#define lanes_min(a, b) ((lanes)_mm256_min_epi32((__m256i)(a), (__m256i)(b)))
#define lanes_max(a, b) ((lanes)_mm256_max_epi32((__m256i)(a), (__m256i)(b)))
#else
#define LANES 4
typedef i32 lanes __attribute__((vector_size(16)));
typedef u32 unsigned_lanes __attribute__((vector_size(16)));
#define choose(comparison, yes, no) ((no) ^ (((yes) ^ (no)) & (comparison)))
#define lanes_min(a, b) choose((a) < (b), a, b)
#define lanes_max(a, b) choose((a) > (b), a, b)
#endif

#define mask_of(comparison) (comparison)

INLINE lanes lanes_of(i32 value)
{
#ifdef __OPENCL_VERSION__
    return value;
#else
    return (lanes){0} + value;
#endif
}

#endif

/* For the steps that each lane takes alone. */
typedef union lane_array {
    lanes all;
    i32 each[LANES];
    unsigned_lanes as_unsigned;
} lane_array;

INLINE unsigned_lanes to_unsigned(lanes value)
{
    const lane_array both = {value};
    return both.as_unsigned;
}

INLINE lanes to_signed(unsigned_lanes value)
{
    const lane_array both = {.as_unsigned = value};
    return both.all;
}

INLINE bool is_any_set(lanes mask)
{
#ifdef HAS_AVX2
    return _mm256_movemask_epi8((__m256i)mask) != 0;
#else
    const lane_array masks = {mask};
    i32 any = 0;
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++)
        any |= masks.each[lane];
    return any != 0;
#endif
}

/* For a quotient below 2^19. Vector units cannot divide integers, but a float comes within one. */
INLINE unsigned_lanes small_quotient(unsigned_lanes value, unsigned_lanes divisor)
{
#ifdef SHAPE_CPU
    typedef float real_lanes __attribute__((vector_size(sizeof(lanes))));
    typedef i32 plain_lanes __attribute__((vector_size(sizeof(lanes))));
    const real_lanes half_value = __builtin_convertvector(to_signed(value >> 1), real_lanes);
    const real_lanes real = (half_value + half_value) / __builtin_convertvector(to_signed(divisor), real_lanes);
    const unsigned_lanes guess = to_unsigned(__builtin_convertvector(real, plain_lanes));
    const lanes rest = to_signed(value - guess * divisor);
    return guess + to_unsigned(mask_of(rest < 0) - mask_of(rest >= to_signed(divisor)));
#else
    return value / divisor;
#endif
}

/* base[index] | base[index + 1] << 16. */
INLINE unsigned_lanes load_pairs(const GLOBAL u16 *base, lanes index)
{
#ifdef HAS_AVX2
    return (unsigned_lanes)_mm256_i32gather_epi32((const int *)base, (__m256i)index, 2);
#else
    lane_array pairs = {index};
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++) {
        const GLOBAL u16 *pair = base + pairs.each[lane];
        pairs.each[lane] = (i32)(pair[0] | (u32)pair[1] << 16);
    }
    return pairs.as_unsigned;
#endif
}

#endif
