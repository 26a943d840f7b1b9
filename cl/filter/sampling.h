/* What the surveys share. Their results are sums and unions, which do not depend on the order of
 * the work. */
#ifndef ST5_CL_FILTER_SAMPLING_H
#define ST5_CL_FILTER_SAMPLING_H

#include "filter/region.h"

#define GOLDEN_RATIO 0x9E3779B1U
#define PROBES 64U
#define PROBE_BYTES 32U
#define SURVEY_WORDS 2048U

typedef struct survey_memory {
    u32 table[SURVEY_WORDS]; /* counts, or sets of hashes */
    u32 sums[MAX_WIDTH];
    u32 total;
} survey_memory;

/* Probes are short samples. The golden ratio spreads them, whatever the size of the data's records.
 * Each has MAX_WIDTH bytes of the region before it, and 8 after. */
INLINE u32 probe_start(u32 probe, u32 size)
{
    return MAX_WIDTH +
           (u32)((u64)(probe * GOLDEN_RATIO) * (size - MAX_WIDTH - PROBE_BYTES - 8) >> 32);
}

/* A set is a bit for each hash, in `words` words. */
INLINE void add_to_set(LOCAL u32 *set, u32 words, u32 value)
{
    const u32 product = value * GOLDEN_RATIO;
    const u32 hash = (u32)((u64)((product ^ product >> 15) * 0x85EBCA6BU) * (32 * words) >> 32);
    local_or(&set[hash / 32], 1U << hash % 32);
}

INLINE u32 set_size(LOCAL survey_memory *memory, const LOCAL u32 *set, u32 words)
{
    u32 count = 0;
    group_barrier();
    for (u32 i = 2 * item_id(); i < words; i += 2 * GROUP_ITEMS)
        count += count_ones(set[i] | (u64)set[i + 1] << 32);
    return region_sum(&memory->total, count);
}

#endif
