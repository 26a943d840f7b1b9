/* Finds what should not share a chain with the rest of its segment: each table or log, which may
 * then be split, and noise, which need not be sorted. All else stays together in part 0. */
#include "chooser/survey.h"

#define LEAST_TABLE_SLICES 6U
#define LEAST_TABLE_SHARE 24U /* of the segment; source has many a smaller one */
#define LEAST_NOISE_SHARE 8U
/* Distances between mixes, in 1024ths of their bytes. */
#define OTHER_DATA 200U
#define SAME_TABLE 40U

typedef struct parting {
    const survey *survey;
    u8 *parts;
    u32 count;
    byte_mix mixes[MAX_PARTS];
} parting;

/* The share of one's bytes that would have to change their class to make the other. */
static u32 distance_between(const byte_mix *a, const byte_mix *b)
{
    u64 sum = 0;
    for (u32 k = 0; k < BYTE_CLASSES; k++) {
        const u64 first = (u64)a->classes[k] * b->bytes, second = (u64)b->classes[k] * a->bytes;
        sum += max_u64(first, second) - min_u64(first, second);
    }
    return (u32)(sum * 512 / max_u64((u64)a->bytes * b->bytes, 1));
}

static byte_mix mix_of(const survey *survey, u32 slice)
{
    byte_mix mix = {0};
    add_look(&mix, &survey->looks[slice]);
    return mix;
}

/* Tables and logs are full of digits, or of something that parts their cells. */
static bool is_table(const byte_mix *mix)
{
    const u32 *classes = mix->classes;
    const u32 delimiters = max_u32(max_u32(classes[COMMAS], classes[SEMICOLONS]), classes[BARS]);
    return is_text(mix) && (classes[NUMERALS] >= mix->bytes / 8 || delimiters >= mix->bytes / 20);
}

/* Returns the end of the slices from `first` that are alike, but for single ones among them. */
static u32 find_run(const survey *survey, u32 first, byte_mix *mix)
{
    u32 end = first + 1;
    for (u32 slice = end; slice < min_u32(end + 2, survey->count); slice++) {
        const byte_mix next = mix_of(survey, slice);
        if (distance_between(mix, &next) < OTHER_DATA) {
            add_look(mix, &survey->looks[slice]);
            end = slice + 1;
        }
    }
    return end;
}

static void find_tables(parting *parting)
{
    const survey *survey = parting->survey;
    for (u32 first = 0, end; first < survey->count; first = end) {
        byte_mix mix = mix_of(survey, first);
        end = is_text(&mix) ? find_run(survey, first, &mix) : first + 1;
        if (end - first < max_u32(LEAST_TABLE_SLICES, survey->count / LEAST_TABLE_SHARE) ||
            !is_table(&mix))
            continue;
        u32 part = 1;
        while (part < parting->count && distance_between(&mix, &parting->mixes[part]) > SAME_TABLE)
            part++;
        if (part + 1 == MAX_PARTS)
            continue;
        if (part == parting->count)
            parting->mixes[parting->count++] = mix;
        memset(parting->parts + first, (int)part, end - first);
    }
}

static bool is_noise(const parting *parting, u32 slice)
{
    return parting->parts[slice] == 0 && !parting->survey->noise_repeats &&
           looks_like_noise(parting->survey->looks[slice].equal_pairs,
                            mix_of(parting->survey, slice).bytes);
}

static void find_noise(parting *parting)
{
    const u32 slices = parting->survey->count;
    u32 found = 0;
    for (u32 slice = 0; slice < slices; slice++)
        found += is_noise(parting, slice);
    if (found < divide_up(slices, LEAST_NOISE_SHARE))
        return;
    for (u32 slice = 0; slice < slices; slice++)
        parting->parts[slice] =
            is_noise(parting, slice) ? (u8)parting->count : parting->parts[slice];
    parting->count++;
}

u32 choose_parts(const survey *survey, u8 *parts)
{
    parting parting = {.survey = survey, .parts = parts, .count = 1};
    memset(parts, 0, survey->count);
    find_tables(&parting);
    const bool has_one_table = parting.count == 2;
    find_noise(&parting);
    u32 others = 0;
    for (u32 slice = 0; slice < survey->count; slice++)
        others += parts[slice] == 0;
    /* A table's first and last slices may look unlike it, and so may a few of noise. */
    if (parting.count == 2 && others <= (has_one_table ? 2 : 0) + survey->count / 256) {
        memset(parts, 0, survey->count);
        return 1;
    }
    return parting.count;
}
