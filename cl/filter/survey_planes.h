/* Whether a region holds records whose planes would code smaller than the records do.
 *
 * On binary data, what block sorting makes of 8 KiB follows its number of distinct trigrams
 * closely. The factors here come from programs, tables, sound, images and arrays of numbers. They
 * err toward no filter, because planes can triple a file whose values repeat. */
#ifndef ST5_CL_FILTER_SURVEY_PLANES_H
#define ST5_CL_FILTER_SURVEY_PLANES_H

#include "common/logarithm.h"
#include "filter/planes.h"
#include "filter/sampling.h"

#define RECORD_SAMPLE_BYTES 8192U
#define RECORD_RUNS 8U
#define MIN_CONTRAST 320U /* x86 code has about 220, and normally distributed floats 440 */
#define LAG_NOISE 100U

/* Fills `sums` with how unlike each byte is to that 1 to MAX_WIDTH earlier. */
INLINE void measure_lags(LOCAL survey_memory *memory, const GLOBAL u8 *text, u32 size)
{
    region_fill(memory->sums, MAX_WIDTH, 0);
    for (u32 i = item_id(); i < PROBES * MAX_WIDTH; i += GROUP_ITEMS) {
        const GLOBAL u8 *probe = text + probe_start(i / MAX_WIDTH, size);
        const GLOBAL u8 *earlier = probe - i % MAX_WIDTH - 1;
        u8 sum = 0;
        for (u32 k = 0; k < PROBE_BYTES; k++) {
            const u8 step = (u8)(probe[k] - earlier[k]);
            sum += (step != 0) + ((u8)(step + 3) > 6) + ((u8)(step + 15) > 30) +
                   ((u8)(step + 63) > 126);
        }
        local_add(&memory->sums[i % MAX_WIDTH], sum);
    }
    group_barrier();
}

/* The lag at which bytes are most alike, or a divisor that does nearly as well; 0 if none stands
 * out. An item size confines the choice to its multiples. */
INLINE u32 likely_width(LOCAL survey_memory *memory, const GLOBAL u8 *text, u32 size, u32 item_size)
{
    measure_lags(memory, text, size);
    const u32 step = max_u32(item_size, 1), least = max_u32(item_size, MIN_WIDTH);
    u32 total = 0, best = least;
    for (u32 width = 1; width <= MAX_WIDTH; width++)
        total += memory->sums[width - 1];
    for (u32 width = least; width <= MAX_WIDTH; width += step)
        best = memory->sums[width - 1] < memory->sums[best - 1] ? width : best;
    const u32 lowest = memory->sums[best - 1];
    const u32 contrast = max_u32(total / MAX_WIDTH, lowest) - lowest;
    u32 width = least;
    while (best % width != 0 || memory->sums[width - 1] > lowest + contrast / 8 + LAG_NOISE)
        width += step;
    return item_size != 0 || contrast >= MIN_CONTRAST ? width : 0;
}

/* RECORD_RUNS runs of whole records, spread over the region. Three records come before each. */
typedef struct record_sample {
    u32 width;
    u32 records;
    u32 run_distance;
} record_sample;

INLINE record_sample sample_records(u32 size, u32 width)
{
    const u32 distance = (size / width - 3) / RECORD_RUNS;
    const record_sample sample = {
        width, RECORD_RUNS * min_u32(distance, RECORD_SAMPLE_BYTES / RECORD_RUNS / width),
        distance * width};
    return sample;
}

/* Where the sample's record or byte `index` is, with a `step` of the width or of 1. */
INLINE u32 sampled_at(record_sample sample, u32 index, u32 step)
{
    return 3 * sample.width + index % RECORD_RUNS * sample.run_distance +
           index / RECORD_RUNS * step;
}

/* Of the `count` values in a histogram, all together, in 1 / ONE_BIT. A sample looks more skewed
 * than its source by about 0.72 bits for each value that occurs. */
INLINE u32 entropy_of(LOCAL survey_memory *memory, const LOCAL u32 *histogram, u32 count)
{
    u32 sum = 0;
    for (u32 value = item_id(); value < 256; value += GROUP_ITEMS) {
        const u32 uses = histogram[value];
        if (uses > 0)
            sum += uses * (scaled_log2(count) - scaled_log2(uses)) + 184;
    }
    return region_sum(&memory->total, sum);
}

typedef struct plane_entropy {
    u32 plain; /* for each byte, in 1 / ONE_BIT */
    u32 best;
    u32 differences; /* a bit for each plane that they clearly help */
} plane_entropy;

INLINE plane_entropy measure_planes(LOCAL survey_memory *memory, const GLOBAL u8 *text,
                                    record_sample sample)
{
    const u32 count = sample.records;
    plane_entropy entropy = {0, 0, 0};
    for (u32 plane = 0; plane < sample.width; plane++) {
        region_fill(memory->table, 512, 0);
        for (u32 record = item_id(); record < sample.records; record += GROUP_ITEMS) {
            const u32 at = sampled_at(sample, record, sample.width) + plane;
            local_add(&memory->table[text[at]], 1);
            local_add(&memory->table[256 + (u8)(text[at] - text[at - sample.width])], 1);
        }
        group_barrier();
        const u32 plain = entropy_of(memory, memory->table, count);
        const u32 differenced = entropy_of(memory, memory->table + 256, count);
        const bool helps = differenced < plain - plain / 32;
        entropy.plain += plain;
        entropy.best += helps ? differenced : plain;
        entropy.differences |= (u32)helps << plane;
    }
    entropy.plain /= count * sample.width;
    entropy.best /= count * sample.width;
    return entropy;
}

/* In 1 / ONE_BIT of the most that the sample could have. A few are lost to collisions. */
INLINE u32 share_of_trigrams(LOCAL survey_memory *memory, record_sample sample)
{
    const u32 count = sample.records * sample.width;
    const u32 distinct = set_size(memory, memory->table, SURVEY_WORDS);
    return min_u32((distinct + distinct * distinct / (60 * SURVEY_WORDS)) * ONE_BIT / count,
                   ONE_BIT);
}

INLINE u32 plain_trigrams(LOCAL survey_memory *memory, const GLOBAL u8 *text, record_sample sample)
{
    region_fill(memory->table, SURVEY_WORDS, 0);
    for (u32 i = item_id(); i < sample.records * sample.width; i += GROUP_ITEMS)
        add_to_set(memory->table, SURVEY_WORDS,
                   read_le32(text + sampled_at(sample, i, 1) - 3) >> 8);
    return share_of_trigrams(memory, sample);
}

INLINE u32 plane_trigrams(LOCAL survey_memory *memory, const GLOBAL u8 *text, record_sample sample,
                          region_filter filter)
{
    region_fill(memory->table, SURVEY_WORDS, 0);
    for (u32 plane = 0; plane < sample.width; plane++) {
        const u8 mask = difference_mask(filter, plane);
        for (u32 record = item_id(); record < sample.records; record += GROUP_ITEMS) {
            const u32 at = sampled_at(sample, record, sample.width) + plane;
            u32 trigram = 0;
            UNROLL
            for (u32 back = 0; back < 3; back++) {
                const u32 from = at - back * sample.width;
                trigram = trigram << 8 | (u8)(text[from] - (text[from - sample.width] & mask));
            }
            add_to_set(memory->table, SURVEY_WORDS, trigram);
        }
    }
    return share_of_trigrams(memory, sample);
}

INLINE u32 bytes_at(u32 cost, u32 size)
{
    return cost * size / (8 * ONE_BIT);
}

INLINE region_survey survey_planes(LOCAL survey_memory *memory, const GLOBAL u8 *text, u32 size,
                                   u32 width)
{
    const record_sample sample = sample_records(size, width);
    const plane_entropy entropy = measure_planes(memory, text, sample);
    const region_filter filter = {PLANES_FILTER, (u16)width, entropy.differences};
    /* Planes that no difference helps are seldom better than their entropy. */
    u32 filtered = entropy.best + entropy.best / 32;
    if (filter.differences != 0)
        filtered = min_u32(filtered, plane_trigrams(memory, text, sample, filter) * 33 / 4);

    /* Nearly all trigrams are new in noise, where sorting by context does harm. Short of that, the
     * contexts of narrow records tell the planes apart by themselves. */
    const u32 novel = plain_trigrams(memory, text, sample), squared = novel * novel / ONE_BIT;
    const u32 noise = 2 * squared * squared / ONE_BIT;
    u32 plain = novel * 45 / 8 + noise;
    if (width < 8 && novel < ONE_BIT * 31 / 32)
        plain = min_u32(plain, entropy.plain);

    const region_survey survey = {filter,
                                  (i32)bytes_at(plain, size) -
                                      (i32)bytes_at(filtered + ONE_BIT / 32, size),
                                  {bytes_at(plain * 3 / 2, size),
                                   novel >= ONE_BIT * 25 / 32 ? bytes_at(3 * noise, size) : 0}};
    return survey;
}

#endif
