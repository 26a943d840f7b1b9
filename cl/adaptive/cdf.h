/* Distributions over 16 symbols, and the subwarp that works on them: one item with vectors on a
 * CPU, and on a GPU an item for each symbol or two. All items of a subwarp compute the same
 * scalars, and every item of the work-group must reach each call here. */
#ifndef ST5_CL_ADAPTIVE_CDF_H
#define ST5_CL_ADAPTIVE_CDF_H

#include "adaptive/layout.h"
#include "common/lanes.h"
#include "common/team.h"

/* A `cdf_part` is the entries that an item takes at once. */
#if defined SHAPE_NVIDIA
#define PART_ENTRIES 2U /* so that a warp takes four chunks */
typedef u32 cdf_part;
#elif !defined SHAPE_CPU
#define PART_ENTRIES 1U
typedef u32 cdf_part;
#elif defined HAS_AVX2
#define PART_ENTRIES 16U
typedef u16 cdf_part __attribute__((vector_size(32)));
#elif defined __OPENCL_VERSION__
#define PART_ENTRIES 8U
typedef ushort8 cdf_part;
#else
#define PART_ENTRIES 8U
typedef u16 cdf_part __attribute__((vector_size(16)));
#endif
#define CDF_PARTS (16U / PART_ENTRIES)

/* Entry i is the mass of symbols 0 to i. The total is whatever entry 15 says. */
typedef union cdf16 {
    u16 each[16];
#ifdef SHAPE_PORTABLE
    u16 parts[CDF_PARTS];
#else
    cdf_part parts[CDF_PARTS];
#endif
} cdf16;

#ifdef SHAPE_NVIDIA

#define GROUP_SUBWARPS NVIDIA_GROUP_SUBWARPS
#define subwarp_barrier() __asm__ volatile("bar.warp.sync -1;" ::: "memory")
#define in_any_subwarp(holds) (warp_ballot(holds) != 0)

#else

#define GROUP_SUBWARPS 1U
#define subwarp_barrier() group_barrier()
#define in_any_subwarp(holds) (holds)

#endif

#ifdef SHAPE_CPU
#define SUBWARP_ITEMS 1U
#else
#define SUBWARP_ITEMS CDF_PARTS
#endif
#define ADAPTIVE_ITEMS (GROUP_SUBWARPS * SUBWARP_ITEMS)
#define subwarp_id() (item_id() / SUBWARP_ITEMS)
#define subwarp_item() (item_id() % SUBWARP_ITEMS)
#define ITEM_PARTS (CDF_PARTS / SUBWARP_ITEMS)
#define part_index(k) (subwarp_item() + (k))

#ifdef SHAPE_CPU

INLINE cdf_part part_of(u32 value)
{
#ifdef __OPENCL_VERSION__
    return (u16)value;
#else
    return (cdf_part){0} + (u16)value;
#endif
}

INLINE cdf_part symbols_of_part(u32 part)
{
    const cdf16 symbols = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    return symbols.parts[part];
}

/* A mass of `each` for every symbol. */
INLINE cdf_part flat(u32 part, u32 each)
{
    return (symbols_of_part(part) + part_of(1)) * part_of(each);
}

/* The entries of a distribution that gives `mass` to one symbol. */
INLINE cdf_part spike(u32 part, u32 symbol, cdf_part mass)
{
#ifdef __OPENCL_VERSION__
    return as_ushort8(symbols_of_part(part) >= part_of(symbol)) & mass;
#else
    static const int16_t step[32] __attribute__((aligned(64))) = {
        [16] = -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    cdf_part mask;
    memcpy(&mask, step + 16 + part * PART_ENTRIES - symbol, sizeof mask);
    return mask & mass;
#endif
}

/* Times factor / 65536, rounded down. */
INLINE cdf_part scaled(cdf_part part, cdf_part factor)
{
#ifdef HAS_AVX2
    return (cdf_part)_mm256_mulhi_epu16((__m256i)part, (__m256i)factor);
#elif defined HAS_NEON
    return vuzp2q_u16((uint16x8_t)vmull_u16(vget_low_u16(part), vget_low_u16(factor)),
                      (uint16x8_t)vmull_high_u16(part, factor));
#elif defined __OPENCL_VERSION__
    return convert_ushort8(convert_uint8(part) * convert_uint8(factor) >> 16);
#else
    typedef union {
        cdf_part all;
        u16 each[PART_ENTRIES];
    } entries;
    const entries factors = {factor};
    entries product = {part};
    for (u32 i = 0; i < PART_ENTRIES; i++)
        product.each[i] = (u16)((u32)product.each[i] * factors.each[i] >> 16);
    return product.all;
#endif
}

#elif defined SHAPE_NVIDIA

/* A factor or a mass stays one number, for both halves of the word. */
#define part_of(value) (value)
#define flat(part, each) (((part)*0x20002 + 0x20001) * (each))

INLINE cdf_part spike(u32 part, u32 symbol, u32 mass)
{
    return mass * (symbol <= 2 * part ? 0x10001U : symbol == 2 * part + 1 ? 0x10000U : 0);
}

INLINE cdf_part scaled(cdf_part part, u32 factor)
{
    return pick_bytes((part & 0xFFFF) * factor, (part >> 16) * factor, 0x7632);
}

#else

#define part_of(value) (value)
#define flat(part, each) (((part) + 1) * (each))
#define spike(part, symbol, mass) ((part) >= (symbol) ? (mass) : 0)
#define scaled(part, factor) ((u32)(part) * (factor) >> 16)

#endif

/* Of a word that is not 0. */
INLINE u32 zeros_above(u32 word)
{
#ifdef __OPENCL_VERSION__
    return clz(word);
#else
    return (u32)__builtin_clz(word);
#endif
}

INLINE void fill_cdfs(LOCAL cdf16 *cdfs, u32 count, u32 each)
{
    for (u32 i = 0; i < count; i++) {
        UNROLL
        for (u32 k = 0; k < ITEM_PARTS; k++)
            cdfs[i].parts[part_index(k)] = flat(part_index(k), each);
    }
}

/* Moves a distribution rate / 65536 of the way to a total of 65536, all of it the symbol's. */
typedef struct cdf_lesson {
    LOCAL cdf16 *cdf;
    u32 symbol;
    u32 rate;
} cdf_lesson;

#define RUN_LESSONS 10U

/* For different distributions, RUN_LESSONS at most. The loads come first, or a GPU would wait for
 * each in turn. */
INLINE void learn_symbols(const cdf_lesson *lessons, u32 count)
{
    UNROLL
    for (u32 k = 0; k < ITEM_PARTS; k++) {
        const u32 part = part_index(k);
        cdf_part before[RUN_LESSONS];
        UNROLL
        for (u32 i = 0; i < count; i++)
            before[i] = lessons[i].cdf->parts[part];
        UNROLL
        for (u32 i = 0; i < count; i++)
            lessons[i].cdf->parts[part] = scaled(before[i], part_of(65536 - lessons[i].rate)) +
                                          spike(part, lessons[i].symbol, part_of(lessons[i].rate));
    }
}

/* The rest read other items' entries, so a barrier must follow the last change. */

INLINE u32 mass_below(const LOCAL cdf16 *cdf, u32 symbol)
{
    return cdf->each[(symbol - 1) & 15] & (0U - (symbol != 0));
}

INLINE u32 mass_of(const LOCAL cdf16 *cdf, u32 symbol)
{
    return cdf->each[symbol] - mass_below(cdf, symbol);
}

/* The symbol whose span holds code / unit, or 15 if none does. `unit` times the total fits. */
INLINE u32 symbol_of_code(const LOCAL cdf16 *cdf, u32 code, u32 unit)
{
    u32 count = 0;
#ifdef SHAPE_NVIDIA
    const u32 pair = cdf->parts[subwarp_item()], own = 0xFFU << subwarp_id() * SUBWARP_ITEMS;
    count = popcount(warp_ballot((pair & 0xFFFF) * unit <= code) & own) +
            popcount(warp_ballot((pair >> 16) * unit <= code) & own);
#elif defined HAS_AVX2
    const __m256i excess = _mm256_subs_epu16((__m256i)cdf->parts[0], (__m256i)part_of(code / unit));
    const __m256i is_passed = _mm256_cmpeq_epi16(excess, _mm256_setzero_si256());
    count = count_ones((u32)_mm256_movemask_epi8(is_passed)) / 2;
#elif defined HAS_NEON
    count = entries_up_to(cdf->each, (u16)min_u32(code / unit, 0xFFFF));
#else
    UNROLL
    for (u32 step = 8; step > 0; step /= 2)
        count += step & (0U - (cdf->each[count + step - 1] * unit <= code));
#endif
    return min_u32(count, 15);
}

#endif
