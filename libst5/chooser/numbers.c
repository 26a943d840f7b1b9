/* Gives lists to the keys of a sample that gain by one. Numbers with any other key stay text. */
#include "stages/numbers.h"
#include "chooser/census.h"
#include "chooser/estimate.h"

#include <stdlib.h>

enum { CANDIDATES = FIRST_CHOOSER_BUFFER, LISTS };

/* A log needs many spots to show its kinds of line, and long ones to hold whole lines. */
#define LOG_SPOT_BYTES 16384U
#define COLUMN_SPOTS 8U
#define COLUMN_SPOT_BYTES 1024U
#define COLUMN_TRIAL_BYTES 4096U
#define LIST_BITS 48U /* about what a list's key and first entry cost */
#define TRIAL_NOISE_BITS 200U
#define PIECE_NUMBERS 1500U
#define PIECE_BITS 8000U
#define GLANCE_SPOTS 7U
#define SEEN_KEYS 16384U

typedef struct candidate {
    spot_list spots;    /* none once it has dropped out */
    number_list *lists; /* room for as many as it may have */
} candidate;

typedef struct number_scratch {
    census census;
    u32 words[]; /* for estimates, and then a trial's lines */
} number_scratch;

static void plan_number_choice(stage_plan *plan)
{
    const batch_extent *extent = plan->extent;
    const u32 trial = min_u32(extent->stride, MAX_TRIAL_BYTES);
    const u32 spots = MAX_PARTS * MAX_SPOTS + 2 * extent->streams;
    plan_samples(plan, min_u32(extent->room, spots * LOG_SPOT_BYTES));
    need_on_host(plan, CANDIDATES, batch_streams(extent) * sizeof(candidate));
    need_on_host(plan, LISTS, extent->count * segment_lists(extent) * sizeof(number_list));
    plan_scratch(plan, sizeof(number_scratch) + ESTIMATE_WORDS(trial) * sizeof(u32) + trial);
}

/* Whether a share of all spots but one is numbers whose keys, in that order, an earlier spot
 * had. Source may be full of digits here and there, but its files have few keys in common. */
static bool has_recurring_keys(const stream *stream, const spot_list *glance)
{
    const number_rules rules = {stream->choice.is_column ? stream->choice.delimiter : '\n', 0};
    u8 first_spots[SEEN_KEYS] = {0}; /* counting from 1 */
    u32 misses = 0;
    for (u32 k = 1; k <= glance->count && misses < 2; k++) {
        number_scan scan = scan_spot(glance, k - 1, rules);
        u32 recurring = 0, last_key = 0;
        for (text_number number; next_number(&scan, &number);) {
            u8 *first = &first_spots[(number.key + 3 * last_key) % SEEN_KEYS];
            last_key = number.key;
            *first = *first ? *first : (u8)k;
            recurring += *first < k ? number.end - number.start : 0;
        }
        misses += k > 1 && recurring < glance->size / 40;
    }
    return misses < 2;
}

static int by_key(const void *a, const void *b)
{
    const u32 first = ((const number_list *)a)->key, second = ((const number_list *)b)->key;
    return (first > second) - (first < second);
}

/* If there are too many, those with the fewest numbers go. */
static u32 pick_lists(const census *census, u32 limit, bool is_forced, number_list *lists)
{
    for (u32 fewest = 1;; fewest *= 2) {
        u32 count = 0;
        const sampled_key *key = census->keys;
        for (; key < census->keys + census->key_count; key++) {
            const bool is_wanted = key->verdict.list.width > 0;
            if (key->count < fewest || !(is_wanted || is_forced))
                continue;
            if (count == limit)
                break;
            lists[count++] =
                is_wanted ? key->verdict.list : (number_list){key->key, LIST_OF_DIFFERENCES, 1, 0};
        }
        if (key == census->keys + census->key_count) {
            qsort(lists, count, sizeof *lists, by_key);
            return count;
        }
    }
}

/* Returns the size of the copy. If it `strips`, that is the skeleton. */
static u32 copy_text(number_scan scan, const choice *choice, bool strips, u8 *copy)
{
    u32 size = 0, copied = scan.at;
    for (text_number number; strips && next_number(&scan, &number);) {
        if (list_for(choice->lists, choice->list_count, &number) == choice->list_count)
            continue;
        memcpy(copy + size, scan.text + copied, number.start - copied);
        size += number.start - copied;
        for (copied = number.tail - number.width; copied < number.end; copied++)
            copy[size++] = is_digit(scan.text[copied]) ? '0' : scan.text[copied];
    }
    memcpy(copy + size, scan.text + copied, scan.end - copied);
    return size + scan.end - copied;
}

static u64 bits_of_lists(const census *census, const choice *choice)
{
    u64 bits = 0;
    for (const sampled_key *key = census->keys; key < census->keys + census->key_count; key++)
        if (find_list(choice->lists, choice->list_count, key->key) < choice->list_count)
            bits += key->verdict.bits;
    return bits;
}

/* Where nearly all values recur, so do their sequences, and a sort of the whole stream learns
 * those. */
static bool has_new_values(const census *census)
{
    u64 all_bits = 0, new_bits = 0;
    for (const sampled_key *key = census->keys; key < census->keys + census->key_count; key++) {
        all_bits += key->verdict.bits;
        new_bits += key->verdict.is_new && key->verdict.list.width ? key->verdict.bits : 0;
    }
    return new_bits > all_bits / 8;
}

/* Large values that recur amid varied text mostly follow from it, as a distance does from two
 * places. */
static bool drop_wide_lists(choice *choice, number_list *lists)
{
    const u32 count = choice->list_count;
    choice->list_count = 0;
    for (u32 k = 0; k < count; k++)
        if (lists[k].width == 1)
            lists[choice->list_count++] = lists[k];
    return choice->list_count < count;
}

/* In bits: some lines as they are, and as a skeleton and lists. */
typedef struct trial {
    u32 text;
    u32 skeleton;
    u32 lists;
} trial;

/* The lines of a trial, with or without the numbers that have lists. */
static stream_sample join_lines(const census *census, const stream *stream, const spot_list *spots,
                                u32 room, bool strips, u8 *joined)
{
    const spot_list few = some_spots(spots, TRIAL_SPOTS);
    u32 size = 0;
    for (u32 k = 0; k < few.count; k++) {
        number_scan scan = scan_spot(&few, k, census->rules);
        scan.end = min_u32(scan.end, scan.at + room / few.count);
        size += copy_text(scan, &stream->choice, strips, joined + size);
    }
    return (stream_sample){joined, size, stream->size};
}

/* On `room` bytes. Also finds whether the stream is periodic, and if not drops its wide lists. */
static trial try_lists(const census *census, stream *stream, const spot_list *spots, u32 room,
                       number_list *lists, u32 *scratch)
{
    choice *choice = &stream->choice;
    const u32 order = choice->is_column ? COLUMN_ORDER : MAX_ORDER;
    u8 *joined = (u8 *)(scratch + ESTIMATE_WORDS(room));
    const stream_sample text = join_lines(census, stream, spots, room, false, joined);
    trial tried = {.text = least_bits(text, order, scratch)};
    do {
        tried.skeleton =
            least_bits(join_lines(census, stream, spots, room, true, joined), order, scratch);
        choice->is_periodic = tried.skeleton <= tried.text / 3;
    } while (!choice->is_periodic && drop_wide_lists(choice, lists) && choice->list_count > 0);
    const u64 fixed_bits = 2 * STREAM_BITS + choice->list_count * LIST_BITS;
    tried.lists = (u32)(bits_of_lists(census, choice) * text.size / census->bytes +
                        fixed_bits * text.size / stream->size);
    return tried;
}

/* A list's price ignores the text around its numbers, which may foretell them, while a sort's does
 * not. A column has little such text, and the estimate flatters its short cells. */
static bool is_gain(const census *census, const choice *choice, trial tried)
{
    const u32 bits = tried.skeleton + tried.lists;
    if (choice->is_column)
        return bits < tried.text + tried.text / 4;
    /* Most of a small sample's bits may go to learning its lines, which a stream pays only once. */
    const u32 numbers = tried.text - min_u32(tried.text, tried.skeleton);
    return bits < tried.text - max_u32(tried.text / 64, numbers / 14) &&
           (choice->is_periodic || has_new_values(census));
}

/* Whether a longer trial might decide otherwise. */
static bool is_close(const census *census, const choice *choice, trial tried)
{
    const u32 doubt = tried.lists / 8 + TRIAL_NOISE_BITS;
    const trial best = {tried.text, tried.skeleton, tried.lists - min_u32(doubt, tried.lists)};
    const trial worst = {tried.text, tried.skeleton, tried.lists + doubt};
    const bool is_nearly_periodic = !choice->is_periodic && tried.skeleton < tried.text / 5 * 2;
    return is_nearly_periodic || is_gain(census, choice, best) != is_gain(census, choice, worst);
}

/* A GPU takes as long as its longest piece, so they are short once they pay for their sizes. */
static u32 choose_stride(const census *census, const choice *choice)
{
    const u64 bits = bits_of_lists(census, choice), bytes = census->bytes;
    const u64 line_bytes = choice->number_flags & KEYS_SPAN_LINE ? census->longest_line : 0;
    u64 stride = MIN_NUMBER_STRIDE;
    while (
        stride < MAX_NUMBER_STRIDE &&
        ((census->numbers * stride < PIECE_NUMBERS * bytes && bits * stride < PIECE_BITS * bytes) ||
         choice->list_count > stride / STRIDE_PER_LIST || cut_reach((u32)stride) < 2 * line_bytes))
        stride *= 2;
    return (u32)stride;
}

static void choose_lists(stream *stream, const spot_list *spots, bool is_forced, number_list *lists,
                         number_scratch *scratch)
{
    choice *choice = &stream->choice;
    census *census = &scratch->census;
    take_census(census, stream, spots);
    choice->delimiter = census->rules.delimiter;
    choice->number_flags = census->rules.flags;
    choice->lists = lists;
    choice->list_count = pick_lists(census, list_limit(stream->size), is_forced, lists);
    if (choice->list_count == 0 || is_forced)
        return;
    const u32 room = choice->is_column ? COLUMN_TRIAL_BYTES : trial_bytes(stream);
    trial tried = try_lists(census, stream, spots, room / SHORT_TRIAL_SHARE, lists, scratch->words);
    if (is_close(census, choice, tried)) {
        choice->list_count = pick_lists(census, list_limit(stream->size), false, lists);
        tried = try_lists(census, stream, spots, room, lists, scratch->words);
    }
    if (!is_gain(census, choice, tried))
        choice->list_count = 0;
    choice->is_periodic &= choice->list_count > 0;
}

static void request_numbers(stage_run *run, const stream *stream, spot_list *spots)
{
    const u32 log_spots = min_u32(1 + stream->size / 4 / LOG_SPOT_BYTES, MAX_SPOTS);
    if (stream->choice.is_column)
        request_spots(run, stream, COLUMN_SPOTS, COLUMN_SPOT_BYTES, spots);
    else
        request_spots(run, stream, log_spots, LOG_SPOT_BYTES, spots);
}

static void judge_glance(const stage_run *run, u32 s, const settings *settings, void *scratch)
{
    spot_list *glance = &((candidate *)run->buffers[CANDIDATES].host)[s].spots;
    (void)scratch;
    glance->count = forced_table_stages(settings) & NUMBERS_STAGE ||
                    (glance->count > 0 && has_recurring_keys(run->streams[s], glance));
}

static void judge_numbers(const stage_run *run, u32 s, const settings *settings, void *scratch)
{
    const candidate *own = (const candidate *)run->buffers[CANDIDATES].host + s;
    const bool is_forced = forced_table_stages(settings) & NUMBERS_STAGE;
    stream *stream = run->streams[s];
    choice *choice = &stream->choice;
    if (own->spots.count > 0)
        choose_lists(stream, &own->spots, is_forced, own->lists, scratch);
    if (choice->list_count == 0) {
        choice->stages &= ~(recipe)NUMBERS_STAGE;
        return;
    }
    choice->piece_stride = choose_stride(&((number_scratch *)scratch)->census, choice);
    settle_step(stream, VALUES_STEP, NUMBERS_STAGE);
}

static void choose_numbers(stage_run *run, const settings *settings)
{
    candidate *each = run->buffers[CANDIDATES].host;
    number_list *lists = run->buffers[LISTS].host;
    for (u32 s = 0; s < run->count; lists += list_limit(run->streams[s++]->size)) {
        each[s] = (candidate){.lists = lists};
        if (run->streams[s]->choice.stages & NUMBERS_STAGE && may_be_table(run->streams[s]))
            request_glance(run, run->streams[s], GLANCE_SPOTS, &each[s].spots);
    }
    if (!judge_samples(run, settings, judge_glance))
        return;
    for (u32 s = 0; s < run->count; s++)
        if (each[s].spots.count > 0)
            request_numbers(run, run->streams[s], &each[s].spots);
    (void)judge_samples(run, settings, judge_numbers);
}

const step_chooser number_chooser = {VALUES_STEP, VALUES_STEP, plan_number_choice, choose_numbers};
