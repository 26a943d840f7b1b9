/* An `experts` value holds a word for each of the four predictors of a nibble. It is a vector,
 * except in the NVIDIA shape, where four neighbouring items hold a word each. */
#ifndef ST5_CL_ADAPTIVE_EXPERTS_H
#define ST5_CL_ADAPTIVE_EXPERTS_H

#include "adaptive/cdf.h"

enum { FAST_EXPERT, MEDIUM_EXPERT, SLOW_EXPERT, FOLLOWER_EXPERT, EXPERTS };
#define PLAIN_EXPERTS 3U

#ifdef SHAPE_NVIDIA

typedef u32 experts;
typedef u32 stored_experts[EXPERTS];
#define own_expert() (item_id() % EXPERTS)
#define by_kind(plain, follower) (own_expert() == FOLLOWER_EXPERT ? (follower) : (plain))
#define common_word(value) (value)
#define common_part(value) (value)
#define load_experts(stored) (stored)[own_expert()]
#define store_experts(stored, value) ((stored)[own_expert()] = (value)) /* all agree */

INLINE u32 expert_word(experts value, u32 expert)
{
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 0x1C03, -1;" : "+r"(value) : "r"(expert));
    return value;
}

INLINE experts experts_sum(experts value)
{
    UNROLL
    for (u32 step = 1; step < EXPERTS; step *= 2) {
        u32 other;
        __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;"
                         : "=r"(other)
                         : "r"(value), "r"(step));
        value += other;
    }
    return value;
}

INLINE experts masses_of(const LOCAL cdf16 *plain, const LOCAL cdf16 *follower, u32 symbol)
{
    return mass_of(by_kind(plain + own_expert(), follower), symbol);
}

#else

#ifdef __OPENCL_VERSION__
typedef uint4 experts;
#define four_words(a, b, c, d) ((uint4)(a, b, c, d))
#else
typedef u32 experts __attribute__((vector_size(16)));
#define four_words(a, b, c, d) ((experts){a, b, c, d})
#endif
typedef experts stored_experts;
#define by_kind(plain, follower) four_words(plain, plain, plain, follower)
#define common_word(value) expert_word(value, 0)
#define common_part(value) expert_part(value, 0)
#define load_experts(stored) (stored)
#define store_experts(stored, value) (subwarp_item() == 0 ? (void)((stored) = (value)) : (void)0)

INLINE u32 expert_word(experts value, u32 expert)
{
    const union {
        experts all;
        u32 each[EXPERTS];
    } words = {value};
    return words.each[expert];
}

INLINE experts experts_sum(experts value)
{
#ifdef __OPENCL_VERSION__
    value += value.zwxy;
    return value + value.yxwz;
#else
    value += four_words(value[2], value[3], value[0], value[1]);
    return value + four_words(value[1], value[0], value[3], value[2]);
#endif
}

/* Entries symbol - 1 and symbol. Something readable lies before every expert's distribution. */
INLINE u32 span_of(const LOCAL cdf16 *cdf, u32 symbol)
{
#ifdef __OPENCL_VERSION__
    return cdf->each[(symbol - 1) & 15] | (u32)cdf->each[symbol] << 16;
#else
    u32 pair;
    memcpy(&pair, (const u8 *)cdf + sizeof(u16) * symbol - sizeof(u16), sizeof pair);
    return pair;
#endif
}

INLINE experts masses_of(const LOCAL cdf16 *plain, const LOCAL cdf16 *follower, u32 symbol)
{
    const experts spans = four_words(span_of(plain, symbol), span_of(plain + 1, symbol),
                                     span_of(plain + 2, symbol), span_of(follower, symbol));
    return (spans >> 16) - (spans & (0xFFFFU & (0U - (symbol != 0))));
}

#endif

/* A word below 65536, in each entry. */
INLINE cdf_part expert_part(experts value, u32 expert)
{
#ifdef HAS_AVX2
    return (cdf_part)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256((__m128i)value),
                                         (__m256i)part_of(0x0100 + 0x0404 * expert));
#elif defined HAS_NEON
    return (cdf_part)vqtbl1q_u8((uint8x16_t)value, (uint8x16_t)part_of(0x0100 + 0x0404 * expert));
#else
    return part_of(expert_word(value, expert));
#endif
}

#endif
