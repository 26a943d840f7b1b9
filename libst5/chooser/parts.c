/* Finds what should not share a chain with the rest of its segment: each table or log, which may
 * then be split; noise, which need not be sorted; and padding, in which later samples would be
 * wasted. All else stays together in part 0. */
#include "chooser/survey.h"

#define LEAST_TABLE_SLICES 6U
#define LEAST_TABLE_SHARE 24U /* of the segment; source has many a smaller one */
#define LEAST_PART_SHARE 8U   /* for noise or padding */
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

static bool is_noise(const survey *survey, u32 slice)
{
    return !survey->noise_repeats &&
           looks_like_noise(survey->looks[slice].equal_pairs, mix_of(survey, slice).bytes);
}

static u32 all_pairs(const survey *survey, u32 slice)
{
    const u32 looked = mix_of(survey, slice).bytes;
    return looked * (looked - 1) / 2;
}

bool is_padding(const survey *survey, u32 slice)
{
    return survey->looks[slice].equal_pairs == all_pairs(survey, slice);
}

static bool is_dense(const survey *survey, u32 slice)
{
    return survey->looks[slice].equal_pairs < all_pairs(survey, slice) / 2;
}

typedef bool slice_test(const survey *survey, u32 slice);

static u32 count_others(const parting *parting, slice_test *test)
{
    u32 found = 0;
    for (u32 slice = 0; slice < parting->survey->count; slice++)
        found += parting->parts[slice] == 0 && (!test || test(parting->survey, slice));
    return found;
}

/* Among slices that are mostly blank, as in a sparse array, some look wholly so by chance. */
static bool has_padding(const parting *parting)
{
    const u32 dense = count_others(parting, is_dense);
    return dense > 0 && 2 * dense + count_others(parting, is_padding) >= parting->survey->count;
}

/* Returns whether there were enough such slices for a part. */
static bool set_apart(parting *parting, slice_test *test)
{
    const u32 slices = parting->survey->count;
    if (parting->count == MAX_PARTS ||
        count_others(parting, test) < divide_up(slices, LEAST_PART_SHARE))
        return false;
    for (u32 slice = 0; slice < slices; slice++)
        if (parting->parts[slice] == 0 && test(parting->survey, slice))
            parting->parts[slice] = (u8)parting->count;
    parting->count++;
    return true;
}

u32 choose_parts(const survey *survey, u8 *parts)
{
    parting parting = {.survey = survey, .parts = parts, .count = 1};
    memset(parts, 0, survey->count);
    const bool is_padded = has_padding(&parting);
    find_tables(&parting);
    const bool has_one_table = parting.count == 2;
    (void)set_apart(&parting, is_noise);
    if (is_padded && set_apart(&parting, is_padding))
        return parting.count;
    const u32 others = count_others(&parting, NULL);
    /* A table's first and last slices may look unlike it, and so may a few of noise. */
    if (parting.count == 2 && others <= (has_one_table ? 2 : 0) + survey->count / 256) {
        memset(parts, 0, survey->count);
        return 1;
    }
    return parting.count;
}
