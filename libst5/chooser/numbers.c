/* Gathers a sample's numbers by key, and gives lists to the keys that gain by one. Numbers with any
 * other key stay text. */
#include "stages/numbers.h"
#include "chooser/estimate.h"
#include "chooser/list_forms.h"
#include "chooser/spots.h"
#include "tables/number.h"

#include <stdlib.h>

enum { SPOTS = FIRST_CHOOSER_BUFFER, LISTS, CENSUS, SCRATCH };

/* A log needs many spots to show its kinds of line, and long ones to hold whole lines. */
#define LOG_SPOT_BYTES 16384U
#define COLUMN_SPOTS 8U
#define COLUMN_SPOT_BYTES 2048U
#define TRIAL_SPOTS 4U
#define TRIAL_BYTES 32768U
#define COLUMN_TRIAL_BYTES 8192U
#define MAX_KEYS 2048U
#define KEY_SLOTS (2 * MAX_KEYS)
#define LIST_BITS 48U /* about what a list's key and first entry cost */

typedef struct sampled_key {
    u32 key;
    u32 count;
    u32 end; /* of its values */
    list_verdict verdict;
} sampled_key;

/* The numbers of a sample under one set of rules. */
typedef struct census {
    u32 numbers;
    u32 key_count;
    u32 bytes;            /* that were read */
    u32 unfit;            /* of those, in numbers that no list can take */
    u16 slots[KEY_SLOTS]; /* 1 + a place in `keys` */
    sampled_key keys[MAX_KEYS];
    u16 owners[MAX_SAMPLED_NUMBERS];
    u64 found[MAX_SAMPLED_NUMBERS];
    u64 gathered[MAX_SAMPLED_NUMBERS];
    u16 scratch[2 * MAX_SAMPLED_NUMBERS];
} census;

static void plan_number_choice(stage_plan *plan)
{
    const batch_extent *extent = plan->extent;
    const u32 trial = min_u32(extent->stride, TRIAL_BYTES);
    plan_samples(plan, min_u64(extent->room, extent->room / 4 + extent->streams * LOG_SPOT_BYTES));
    need_on_host(plan, SPOTS, batch_streams(extent) * sizeof(text_spots));
    need_on_host(plan, LISTS, extent->count * segment_lists(extent) * sizeof(number_list));
    need_on_host(plan, CENSUS, sizeof(census));
    need_on_host(plan, SCRATCH, ESTIMATE_WORDS(trial) * sizeof(u32) + 2 * (u64)trial);
}

/* Whether it is text of which a sixteenth is digits. Zeros are padding in an archive of text. */
static bool has_many_digits(const text_spots *glance)
{
    u32 digits = 0, controls = 0;
    for (u32 k = 0; k < glance->count && controls == 0; k++)
        for (u32 at = 0; at + 8 <= glance->size; at += 8) {
            const u64 word = load_u64(glance->each[k], at);
            digits += 8 - count_ones(non_digits(word));
            controls |= (nonzero_bytes(word) ^ nonzero_bytes(word & 0xF8 * EACH_BYTE)) != 0;
        }
    return controls == 0 && digits >= glance->count * glance->size / 16;
}

/* NULL if there are too many. */
static sampled_key *find_key(census *census, u32 key)
{
    u32 slot = key % KEY_SLOTS;
    for (u32 tries = 0; census->slots[slot]; tries++, slot = (slot + 1) % KEY_SLOTS) {
        if (census->keys[census->slots[slot] - 1].key == key)
            return &census->keys[census->slots[slot] - 1];
        if (tries == 16)
            return NULL;
    }
    if (census->key_count == MAX_KEYS)
        return NULL;
    census->keys[census->key_count] = (sampled_key){.key = key};
    census->slots[slot] = (u16)++census->key_count;
    return &census->keys[census->key_count - 1];
}

static number_scan scan_spot(const text_spots *spots, u32 k, number_rules rules)
{
    const block_span all = {0, spots->size};
    const u8 *text = spots->each[k];
    u32 start = 0;
    while (start < all.size / 2 && text[start] != '\n' && text[start] != rules.delimiter)
        start++;
    start = start < all.size / 2 ? start + 1 : 0;
    return scan_numbers(text, (block_span){start, all.size - start}, rules);
}

static void gather_numbers(census *census, const text_spots *spots, number_rules rules)
{
    census->numbers = census->key_count = census->bytes = census->unfit = 0;
    memset(census->slots, 0, sizeof census->slots);
    for (u32 k = 0; k < spots->count; k++) {
        const u32 limit = census->numbers + MAX_SAMPLED_NUMBERS / spots->count;
        number_scan scan = scan_spot(spots, k, rules);
        text_number number;
        while (census->numbers < limit && next_number(&scan, &number)) {
            /* The spot's end may have cut it. */
            if (number.fits && number.end + 4 >= scan.end && census->numbers > 0)
                break;
            sampled_key *key = number.fits ? find_key(census, number.key) : NULL;
            census->unfit += key ? 0 : number.end - number.start;
            if (!key)
                continue;
            key->count++;
            census->owners[census->numbers] = (u16)(key - census->keys);
            census->found[census->numbers++] = number.value;
        }
        census->bytes += census->numbers < limit ? spots->size : scan.at;
    }
    for (u32 k = 0, end = 0; k < census->key_count; end += census->keys[k++].count)
        census->keys[k].end = end;
    for (u32 i = 0; i < census->numbers; i++)
        census->gathered[census->keys[census->owners[i]].end++] = census->found[i];
}

/* Returns about what the sample's numbers would cost for each 64 KiB. */
static u64 take_census(census *census, const stream *stream, const text_spots *spots,
                       number_rules rules)
{
    gather_numbers(census, spots, rules);
    u64 bits = 4 * (u64)census->unfit;
    for (sampled_key *key = census->keys; key < census->keys + census->key_count; key++) {
        key->verdict = judge_list(census->gathered + key->end - key->count, key->count,
                                  stream->choice.is_column, census->scratch);
        if (key->count < 4)
            key->verdict.list.width = 0;
        key->verdict.list.key = key->key;
        bits += key->verdict.bits + LIST_BITS / 4;
    }
    return bits * 65536 / max_u32(census->bytes, 1);
}

static bool has_comma_between_digits(const text_spots *spots)
{
    const u8 *text = spots->each[0];
    for (u32 i = 1; i + 1 < min_u32(spots->size, GLANCE_BYTES); i++)
        if (text[i] == ',' && is_digit(text[i - 1]) && is_digit(text[i + 1]))
            return true;
    return false;
}

/* Tries each flag that may matter the other way, and leaves the census of the best. */
static void choose_rules(census *census, stream *stream, const text_spots *spots)
{
    const choice *known = &stream->choice;
    number_rules best = {known->is_column ? known->delimiter : '\n', TIMES_JOIN};
    u64 least = take_census(census, stream, spots, best);
    const u32 doubts = (census->unfit > census->bytes / 64 ? TIMES_JOIN : 0) |
                       (known->is_column ? 0 : KEYS_SPAN_LINE) |
                       (best.delimiter != ',' && has_comma_between_digits(spots) ? COMMAS_JOIN : 0);
    bool is_current = true;
    for (u32 flag = 1; flag <= doubts; flag *= 2) {
        if (!(doubts & flag))
            continue;
        const number_rules other = {best.delimiter, best.flags ^ flag};
        const u64 bits = take_census(census, stream, spots, other);
        is_current = bits < least;
        best = is_current ? other : best;
        least = min_u64(least, bits);
    }
    if (!is_current)
        take_census(census, stream, spots, best);
    stream->choice.delimiter = best.delimiter;
    stream->choice.number_flags = best.flags;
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

/* Appends to `skeleton` what would remain of the text, and returns its size. */
static u32 strip_numbers(number_scan scan, const choice *choice, u8 *skeleton)
{
    u32 size = 0, copied = scan.at;
    for (text_number number; next_number(&scan, &number);) {
        if (list_for(choice->lists, choice->list_count, &number) == choice->list_count)
            continue;
        memcpy(skeleton + size, scan.text + copied, number.start - copied);
        size += number.start - copied;
        for (copied = number.tail - number.width; copied < number.end; copied++)
            skeleton[size++] = is_digit(scan.text[copied]) ? '0' : scan.text[copied];
    }
    memcpy(skeleton + size, scan.text + copied, scan.end - copied);
    return size + scan.end - copied;
}

/* A list's price ignores the text around its numbers, which may foretell them. A sort does not. */
static bool gains_by_lists(const census *census, const stream *stream, const text_spots *spots,
                           u32 *scratch)
{
    const choice *choice = &stream->choice;
    const number_rules rules = {choice->delimiter, choice->number_flags};
    const u32 room = min_u32(stream->size, choice->is_column ? COLUMN_TRIAL_BYTES : TRIAL_BYTES);
    const u32 count = min_u32(spots->count, TRIAL_SPOTS);
    u8 *text = (u8 *)(scratch + ESTIMATE_WORDS(room)), *skeleton = text + room;
    u32 size = 0, left = 0;
    for (u32 k = 0; k < count; k++) {
        number_scan scan = scan_spot(spots, (2 * k + 1) * spots->count / (2 * count), rules);
        scan.end = min_u32(scan.end, scan.at + room / count);
        memcpy(text + size, scan.text + scan.at, scan.end - scan.at);
        size += scan.end - scan.at;
        left += strip_numbers(scan, choice, skeleton + left);
    }
    u64 bits = 0;
    for (const sampled_key *key = census->keys; key < census->keys + census->key_count; key++)
        if (find_list(choice->lists, choice->list_count, key->key) < choice->list_count)
            bits += key->verdict.bits;
    const u32 order = choice->is_column ? COLUMN_ORDER : MAX_ORDER;
    bits = bits * size / census->bytes +
           (u64)(2 * STREAM_BITS + choice->list_count * LIST_BITS) * size / stream->size +
           least_bits((stream_sample){skeleton, left, stream->size}, order, scratch);
    const u32 whole = least_bits((stream_sample){text, size, stream->size}, order, scratch);
    return bits < (choice->is_column ? whole + whole / 4 : whole - whole / 16);
}

static void request_numbers(stage_run *run, const stream *stream, text_spots *spots)
{
    const u32 log_spots = min_u32(1 + stream->size / 4 / LOG_SPOT_BYTES, MAX_SPOTS);
    if (stream->choice.is_column)
        request_spots(run, stream, COLUMN_SPOTS, COLUMN_SPOT_BYTES, spots);
    else
        request_spots(run, stream, log_spots, LOG_SPOT_BYTES, spots);
}

static void choose_numbers(stage_run *run, const settings *settings)
{
    const bool is_forced = forced_table_stages(settings) & NUMBERS_STAGE;
    text_spots *spots = run->buffers[SPOTS].host;
    for (u32 s = 0; s < run->count; s++) {
        spots[s].count = 0;
        if (run->streams[s]->choice.stages & NUMBERS_STAGE && may_be_table(run->streams[s]))
            request_glance(run, run->streams[s], &spots[s]);
    }
    if (!await_samples(run))
        return;
    for (u32 s = 0; s < run->count; s++)
        spots[s].count = is_forced || (spots[s].count > 0 && has_many_digits(&spots[s]));
    for (u32 s = 0; s < run->count; s++)
        if (spots[s].count > 0)
            request_numbers(run, run->streams[s], &spots[s]);
    if (!await_samples(run))
        return;
    census *census = run->buffers[CENSUS].host;
    number_list *lists = run->buffers[LISTS].host;
    for (u32 s = 0; s < run->count; s++) {
        stream *stream = run->streams[s];
        choice *choice = &stream->choice;
        choice->lists = lists;
        choice->list_count = 0;
        if (spots[s].count > 0) {
            choose_rules(census, stream, &spots[s]);
            choice->list_count = pick_lists(census, list_limit(stream->size), is_forced, lists);
        }
        if (choice->list_count > 0 && !is_forced &&
            !gains_by_lists(census, stream, &spots[s], run->buffers[SCRATCH].host))
            choice->list_count = 0;
        lists += choice->list_count;
        if (choice->list_count == 0)
            choice->stages &= ~(recipe)NUMBERS_STAGE;
        else
            settle_step(stream, VALUES_STEP, NUMBERS_STAGE);
    }
}

const step_chooser number_chooser = {VALUES_STEP, VALUES_STEP, plan_number_choice, choose_numbers};
