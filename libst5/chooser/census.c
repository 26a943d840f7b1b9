#include "chooser/census.h"

#define KEY_COST_BITS 12U /* which weighs against rules that split lists for nothing */
#define LEAST_LIST_COUNT 4U
/* Rules are compared on this much. With far less, those that make many keys would always lose. */
#define RULE_SPOTS 2U
#define RULE_NUMBERS 4096U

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

number_scan scan_spot(const spot_list *spots, u32 k, number_rules rules)
{
    const block_span all = {0, spots->size};
    const u8 *text = spots->each[k];
    u32 start = 0;
    while (start < all.size / 2 && text[start] != '\n' && text[start] != rules.delimiter)
        start++;
    start = start < all.size / 2 ? start + 1 : 0;
    return scan_numbers(text, (block_span){start, all.size - start}, rules);
}

static void gather_numbers(census *census, const spot_list *spots, u32 most, number_rules rules)
{
    census->rules = rules;
    census->numbers = census->key_count = census->longest_line = census->bytes = census->unfit = 0;
    memset(census->slots, 0, sizeof census->slots);
    for (u32 k = 0; k < spots->count; k++) {
        const u32 limit = census->numbers + most / spots->count;
        number_scan scan = scan_spot(spots, k, rules);
        census->longest_line = max_u32(census->longest_line, scan.at ? scan.at : spots->size);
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

/* Reads `most` numbers at most. Returns about what they would cost for each 64 KiB of text. */
static u64 judge_keys(census *census, const spot_list *spots, u32 most, number_rules rules)
{
    gather_numbers(census, spots, most, rules);
    u64 bits = 4 * (u64)census->unfit;
    for (sampled_key *key = census->keys; key < census->keys + census->key_count; key++) {
        key->verdict =
            judge_list(census->gathered + key->end - key->count, key->count, census->scratch);
        key->verdict.list.key = key->key;
        if (key->count < LEAST_LIST_COUNT)
            key->verdict.list.width = 0;
        bits += key->verdict.bits + KEY_COST_BITS;
    }
    return bits * 65536 / max_u32(census->bytes, 1);
}

static bool has_comma_between_digits(const spot_list *spots)
{
    const u8 *text = spots->each[spots->count / 2];
    for (u32 i = 1; i + 1 < min_u32(spots->size, GLANCE_BYTES); i++)
        if (text[i] == ',' && is_digit(text[i - 1]) && is_digit(text[i + 1]))
            return true;
    return false;
}

/* A short stream has less time to repay. */
static u32 numbers_to_sample(const stream *stream)
{
    return min_u32(max_u32(stream->size / 1024, MAX_SAMPLED_NUMBERS / 2), MAX_SAMPLED_NUMBERS);
}

/* Each flag that may matter is tried the other way, on a few of the spots. Text without lines is
 * mostly JSON, which is best cut at its commas. */
void take_census(census *census, const stream *stream, const spot_list *spots)
{
    const choice *known = &stream->choice;
    const spot_list few = known->is_column ? *spots : some_spots(spots, RULE_SPOTS);
    const bool has_lines =
        !known->is_column && memchr(spots->each[spots->count / 2], '\n', spots->size);
    number_rules best = {known->is_column ? known->delimiter : has_lines ? '\n' : ',', TIMES_JOIN};
    u64 least = judge_keys(census, &few, RULE_NUMBERS, best);
    const u32 doubts = (census->unfit > census->bytes / 64 ? TIMES_JOIN : 0) |
                       (has_lines ? KEYS_SPAN_LINE : 0) |
                       (best.delimiter != ',' && has_comma_between_digits(spots) ? COMMAS_JOIN : 0);
    for (u32 flag = 1; flag <= doubts; flag *= 2) {
        const number_rules other = {best.delimiter, best.flags ^ flag};
        const u64 bits = doubts & flag ? judge_keys(census, &few, RULE_NUMBERS, other) : least;
        best = bits < least ? other : best;
        least = min_u64(least, bits);
    }
    if (few.count < spots->count || census->rules.flags != best.flags)
        judge_keys(census, spots, numbers_to_sample(stream), best);
}
