/* A `lanes` value holds one signed word for each of LANES chunks that step together: a vector on
 * a CPU, a scalar on a GPU. A mask is -1 where a comparison holds and 0 elsewhere. */
#ifndef ST5_CL_LANES_H
#define ST5_CL_LANES_H

#include "common/platform.h"

#if !defined SHAPE_CPU

#define LANES 1
typedef i32 lanes;
typedef u32 unsigned_lanes;
#define lanes_of(value) ((i32)(value))
#define mask_of(comparison) (-(i32)(comparison))
#define lanes_min(a, b) min(a, b)
#define lanes_max(a, b) max(a, b)

/* A function, so that both are loaded: a choice of addresses would push arrays out of registers. */
INLINE lanes choose(bool comparison, lanes yes, lanes no)
{
    return comparison ? yes : no;
}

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
/* Loading a lane is cheaper than extracting it from a register. */
#define KEEP_IN_MEMORY(array) __asm__("" : "+m"(array))
#define choose(comparison, yes, no)                                                                \
    ((lanes)_mm256_blendv_ps((__m256)(no), (__m256)(yes), (__m256)(comparison)))
#define lanes_min(a, b) ((lanes)_mm256_min_epi32((__m256i)(a), (__m256i)(b)))
#define lanes_max(a, b) ((lanes)_mm256_max_epi32((__m256i)(a), (__m256i)(b)))
#elif defined __aarch64__
#include <arm_neon.h>
#define LANES 4
typedef i32 lanes __attribute__((vector_size(16)));
typedef u32 unsigned_lanes __attribute__((vector_size(16)));
#define HAS_NEON
#define choose(comparison, yes, no) ((lanes)vbslq_s32((uint32x4_t)(comparison), yes, no))
#define lanes_min(a, b) ((lanes)vminq_s32(a, b))
#define lanes_max(a, b) ((lanes)vmaxq_s32(a, b))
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

/* Bit k is set where lane k of the mask is. */
INLINE u32 lane_bits(lanes mask)
{
#ifdef HAS_AVX2
    return (u32)_mm256_movemask_ps((__m256)mask);
#elif defined HAS_NEON
    return vaddvq_u32((uint32x4_t)mask & (uint32x4_t){1, 2, 4, 8});
#else
    const lane_array masks = {mask};
    u32 bits = 0;
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++)
        bits |= (u32)masks.each[lane] & 1U << lane;
    return bits;
#endif
}

#ifdef HAS_NEON
/* How many of 16 entries are not above the value. */
INLINE u32 entries_up_to(const u16 *entries, u16 value)
{
    const uint16x8_t values = vdupq_n_u16(value);
    const uint16x8_t minus_ones =
        vcleq_u16(vld1q_u16(entries), values) + vcleq_u16(vld1q_u16(entries + 8), values);
    return (u32)-vaddvq_s16((int16x8_t)minus_ones);
}
#endif

/* Blends, because a vector load would stall on a store to one of its lanes. */
INLINE lanes with_lane(lanes values, u32 lane, u32 value)
{
    lane_array numbers;
    UNROLL
    for (i32 k = 0; k < LANES; k++)
        numbers.each[k] = k;
    return choose(numbers.all == (i32)lane, lanes_of((i32)value), values);
}

/* For a quotient below 2^21. Vector units cannot divide integers, but a float comes within one. */
INLINE unsigned_lanes small_quotient(unsigned_lanes value, unsigned_lanes divisor)
{
#ifdef SHAPE_CPU
    typedef float real_lanes __attribute__((vector_size(sizeof(lanes))));
    typedef i32 plain_lanes __attribute__((vector_size(sizeof(lanes))));
    const real_lanes half_value = __builtin_convertvector(to_signed(value >> 1), real_lanes);
    const real_lanes real =
        (half_value + half_value) / __builtin_convertvector(to_signed(divisor), real_lanes);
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
    /* The gather instruction is no faster, and on some CPUs much slower. */
    lane_array at = {index};
    KEEP_IN_MEMORY(at);
#define PAIR(lane) _mm256_broadcastd_epi32(_mm_loadu_si32(base + (u32)at.each[lane]))
#define TWO(lane) _mm256_blend_epi32(PAIR(lane), PAIR((lane) + 1), 0xAA)
#define FOUR(lane) _mm256_blend_epi32(TWO(lane), TWO((lane) + 2), 0xCC)
    return (unsigned_lanes)_mm256_blend_epi32(FOUR(0), FOUR(4), 0xF0);
#elif defined HAS_NEON
    /* Each pair is one load, straight into its lane. */
    unsigned_lanes pairs = {0};
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++) {
        u32 pair;
        memcpy(&pair, base + (u32)index[lane], sizeof pair);
        pairs[lane] = pair;
    }
    return pairs;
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
