/* A `lanes` value holds one signed word for each of LANES chunks that step together: a vector on
 * a CPU, a scalar on a GPU. A mask is -1 where a comparison holds and 0 elsewhere. */
#ifndef ST5_CL_LANES_H
#define ST5_CL_LANES_H

#include "platform.h"

#if !defined SHAPE_CPU

#define LANES 1
typedef i32 lanes;
#define lanes_of(value) ((i32)(value))
#define mask_of(comparison) (-(i32)(comparison))
#define choose(comparison, yes, no) ((comparison) ? (yes) : (no))
#define lanes_min(a, b) min(a, b)
#define lanes_max(a, b) max(a, b)

#else

#if defined __OPENCL_VERSION__
#define LANES 8
typedef int8 lanes;
#define choose(comparison, yes, no) ((comparison) ? (yes) : (no))
#define lanes_min(a, b) min(a, b)
#define lanes_max(a, b) max(a, b)
#elif defined __AVX2__
#include <immintrin.h>
#define LANES 8
typedef i32 lanes __attribute__((vector_size(32)));
#define choose(comparison, yes, no)                                                                \
    ((lanes)_mm256_blendv_ps((__m256)(no), (__m256)(yes), (__m256)(comparison)))
#define lanes_min(a, b) ((lanes)_mm256_min_epi32((__m256i)(a), (__m256i)(b)))
#define lanes_max(a, b) ((lanes)_mm256_max_epi32((__m256i)(a), (__m256i)(b)))
#else
#define LANES 4
typedef i32 lanes __attribute__((vector_size(16)));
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
} lane_array;

#endif
