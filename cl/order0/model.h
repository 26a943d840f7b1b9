/* rANS with 32 states, which share one run of 16-bit words. They are a warp on a GPU and a few
 * vectors on a CPU. A line is 128 bytes, of which each state codes four in a row, so that its bytes
 * move as one word.
 *
 * A chunk has one table, or four of a quarter the precision. Each quarter of a line then selects
 * its own, which follows the smooth and the rough parts of a grid at 1/16 bit a byte. */
#ifndef ST5_CL_ORDER0_MODEL_H
#define ST5_CL_ORDER0_MODEL_H

#include "common/quads.h"
#include "common/team.h"
#include "order0/layout.h"

#define STATES 32U
#define STATE_SETS (STATES / (LANES * TEAM_ITEMS)) /* of LANES, that one item steps */
#define LOWEST_STATE 0x8000                        /* and all are below 2^31 */
#define LINE_BYTES (4 * STATES)
#define QUARTER_BYTES (LINE_BYTES / 4)
#define SLICE_LINES (SLICE_BYTES / LINE_BYTES)
#define SELECTED_TABLES 4U
#define ALL_SLOTS 4096U /* of a chunk's tables together */

INLINE u32 slot_bits(u32 tables)
{
    return tables == 1 ? 12 : 10;
}

/* The first of a set's states. */
INLINE u32 state_number(u32 set)
{
    return (set * TEAM_ITEMS + item_id()) * LANES;
}

INLINE u32 selected_table(u32 selectors, u32 set)
{
    return selectors >> state_number(set) / 8 * 2 & 3;
}

/* A table is a word with a bit for each octet of bytes, and the codes of the octets that have one.
 */
INLINE u32 table_words(u32 octets)
{
    return 2 + 4 * count_ones(octets);
}

INLINE bool has_code(u32 octets, u32 byte)
{
    return octets >> byte / 8 & 1;
}

INLINE u32 code_place(u32 octets, u32 byte)
{
    return 4 + 8 * count_ones(octets & ((1U << byte / 8) - 1)) + byte % 8;
}

INLINE u32 selector_words(u32 tables, u32 lines)
{
    return tables > 1 ? divide_up(lines, 2) : 0;
}

/* A code is a small float: a weight with five significant bits. */
INLINE u32 weight_of_code(u32 code)
{
    return code < 16 ? code : (16 + code % 16) << (code / 16 - 1);
}

/* Gives each byte that has a code one slot, and shares the rest by weight. A range is the number of
 * slots << 16 | the first. Returns false if no byte has a code. */
INLINE bool share_slots(LOCAL u32 *shared, const LOCAL u8 *codes, u32 bits, LOCAL u32 *ranges)
{
    u32 own_weight = 0, own_present = 0, weight = 0, present = 0;
    for (u32 byte = item_id(); byte < 256; byte += TEAM_ITEMS) {
        own_weight += weight_of_code(codes[byte]);
        own_present += codes[byte] != 0;
    }
    team_scan(shared, own_weight, &weight);
    team_scan(shared, own_present, &present);
    const u64 spare = (1U << bits) - present;
    u32 weight_so_far = 0, present_so_far = 0;
    for (u32 byte = item_id(); byte < 256; byte += TEAM_ITEMS) {
        const u32 own = weight_of_code(codes[byte]);
        u32 before = weight_so_far, earlier = present_so_far;
        before += team_scan(shared, own, &weight_so_far);
        earlier += team_scan(shared, own != 0, &present_so_far);
        ranges[byte] = 0;
        if (own) {
            const u32 first = (u32)(before * spare / weight);
            const u32 end = (u32)((before + own) * spare / weight);
            ranges[byte] = (end - first + 1) << 16 | (earlier + first);
        }
    }
    return present > 0;
}

INLINE unsigned_lanes look_up(const LOCAL u32 *table, unsigned_lanes index)
{
#ifdef HAS_AVX2
    /* Quicker than the gather instruction, and than taking the indexes through memory. */
    const __m128i high = _mm256_extracti128_si256((__m256i)index, 1);
    const u64 pairs[] = {(u64)((__m256i)index)[0], (u64)((__m256i)index)[1], (u64)high[0],
                         (u64)high[1]};
    __m256i twos[LANES / 2];
    UNROLL
    for (u32 k = 0; k < LANES / 2; k++)
        twos[k] = _mm256_blend_epi32(_mm256_set1_epi32((i32)table[(u32)pairs[k]]),
                                     _mm256_set1_epi32((i32)table[pairs[k] >> 32]), 0xAA);
    return (unsigned_lanes)_mm256_blend_epi32(_mm256_blend_epi32(twos[0], twos[1], 0xCC),
                                              _mm256_blend_epi32(twos[2], twos[3], 0xCC), 0xF0);
#elif defined HAS_NEON
    const u64 low = ((uint64x2_t)index)[0], high = ((uint64x2_t)index)[1];
    uint32x4_t entries = vld1q_dup_u32(table + (u32)low);
    entries = vld1q_lane_u32(table + (low >> 32), entries, 1);
    entries = vld1q_lane_u32(table + (u32)high, entries, 2);
    return (unsigned_lanes)vld1q_lane_u32(table + (high >> 32), entries, 3);
#else
    lane_array entries = {.as_unsigned = index};
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++)
        entries.each[lane] = (i32)table[entries.each[lane]];
    return entries.as_unsigned;
#endif
}

/* A set's four bytes for each state. */
typedef struct {
    unsigned_lanes bytes;
}
#ifdef SHAPE_CPU
__attribute__((packed, may_alias))
#endif
line_part;

#ifndef SHAPE_CPU
/* Returns how many earlier items move a word, and adds how many do in all to `total`. */
INLINE u32 count_movers(LOCAL u32 *shared, bool moves, u32 *total)
{
#ifdef SHAPE_NVIDIA
    (void)shared;
    const u32 movers = warp_ballot(moves);
    *total += popcount(movers);
    return popcount(movers & ((1U << item_id()) - 1));
#else
    return team_scan(shared, moves, total);
#endif
}
#endif

#endif
