/* Finds the last symbol whose cumulative frequency is not above a value, and its pair of slots:
 * find_symbol() in one table, and find_symbols() for each lane, in the table from slot `first`. */
#ifndef ST5_CL_STATIC_SEARCH_H
#define ST5_CL_STATIC_SEARCH_H

#include "common/lanes.h"

#ifdef SHAPE_CPU

INLINE u32 symbol_up_to(const GLOBAL u16 *cdf, u32 value)
{
#ifdef HAS_AVX2
    const __m256i above = _mm256_cmpgt_epi16(_mm256_load_si256((const __m256i *)cdf),
                                             _mm256_set1_epi16((int16_t)value));
    return _tzcnt_u32((u32)_mm256_movemask_epi8(above)) / 2 - 1;
#elif defined HAS_NEON
    return entries_up_to(cdf, (u16)value) - 1;
#else
    /* Four subtractions to a word; a field keeps its top bit where no borrow was needed. */
    const u64 fields = 0x0001000100010001UL;
    const u64 values = (value | 0x8000) * fields;
    u64 sums = 0;
    UNROLL
    for (u32 i = 0; i < 4; i++)
        sums += (values - ((const GLOBAL aliased_u64 *)cdf)[i]) >> 15 & fields;
    return (u32)(sums * fields >> 48) - 1;
#endif
}

INLINE lanes symbols_up_to(const GLOBAL u16 *cdfs, lanes first, lanes value)
{
    const lane_array firsts = {first};
    lane_array values = {value << 16 | value};
#ifdef HAS_AVX2
    /* Each compare leaves -1 for a slot above the value; a tree of sums counts them. */
    __m256i above[LANES];
    KEEP_IN_MEMORY(values);
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++)
        above[lane] =
            _mm256_cmpgt_epi16(_mm256_load_si256((const __m256i *)(cdfs + firsts.each[lane])),
                               _mm256_set1_epi32(values.each[lane]));
    __m256i sums[LANES / 2];
    UNROLL
    for (u32 k = 0; k < LANES / 2; k++)
        sums[k] = _mm256_maddubs_epi16(_mm256_set1_epi8(1),
                                       _mm256_packs_epi16(above[2 * k], above[2 * k + 1]));
    const __m256i low = _mm256_packs_epi16(sums[0], sums[1]);
    const __m256i high = _mm256_packs_epi16(sums[2], sums[3]);
    const __m256i bytes = _mm256_add_epi8(_mm256_permute2x128_si256(low, high, 0x20),
                                          _mm256_permute2x128_si256(low, high, 0x31));
    return 15 + (lanes)_mm256_madd_epi16(_mm256_maddubs_epi16(_mm256_set1_epi8(1), bytes),
                                         _mm256_set1_epi16(1));
#else
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++)
        values.each[lane] = (i32)symbol_up_to(cdfs + firsts.each[lane], values.each[lane] & 0xFFFF);
    return values.all;
#endif
}

INLINE u32 find_symbol(const GLOBAL u16 *cdf, u32 value, u32 *pair)
{
    const u32 symbol = symbol_up_to(cdf, value);
    *pair = cdf[symbol] | (u32)cdf[symbol + 1] << 16;
    return symbol;
}

INLINE lanes find_symbols(const GLOBAL u16 *cdfs, lanes first, lanes value, unsigned_lanes *pairs)
{
    const lanes symbol = symbols_up_to(cdfs, first, value);
    *pairs = load_pairs(cdfs, first + symbol);
    return symbol;
}

#else

/* A binary search in registers, so that the pair needs no second load. */
INLINE u32 find_symbol(const GLOBAL u16 *cdf, u32 value, u32 *pair)
{
    const uint4 low = ((const GLOBAL uint4 *)cdf)[0], high = ((const GLOBAL uint4 *)cdf)[1];
    u32 words[9] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w, 0};
    u32 symbol = 0;
    UNROLL
    for (u32 step = 4; step > 0; step /= 2) {
        const bool is_above = (words[step] & 0xFFFF) <= value;
        UNROLL
        for (u32 k = 0; k <= step; k++)
            words[k] = choose(is_above, words[k + step], words[k]);
        symbol += is_above ? 2 * step : 0;
    }
    const bool is_odd = words[0] >> 16 <= value;
    *pair = is_odd ? words[0] >> 16 | words[1] << 16 : words[0];
    return symbol + is_odd;
}

#define find_symbols(cdfs, first, value, pairs) find_symbol((cdfs) + (u32)(first), value, pairs)

#endif

#endif
