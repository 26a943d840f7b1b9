#include "chooser/list_forms.h"

#include "chooser/estimate.h"
#include "format/bits.h"
#include "tokens/token.h"

#define NEW_TOKEN_BITS 4U
#define NEW_TEXT_BITS 2U /* that a new value costs as text, beyond its token */

/* Tokens are priced apart after a repeat, as a coder that adapts would see them. The first is free,
 * since the list is far longer than its sample. */
static u32 token_bits(const u64 *values, u32 count, bool of_differences)
{
    u32 counts[2][256] = {{0}}, bottom = 255, top = 0, bits = 0;
    for (u32 i = 1, last = 0, repeats = 0; i < count; i++) {
        const u32 token = token_of(fold_sign(values[i] - (of_differences ? values[i - 1] : 0)));
        counts[repeats][token]++;
        repeats = token == last;
        last = token;
        bottom = min_u32(bottom, token);
        top = max_u32(top, token);
    }
    for (u32 repeats = 0; repeats < 2; repeats++) {
        const u32 *own = counts[repeats];
        for (u32 token = bottom; token <= top; token++)
            bits += own[token] * raw_bits_of_token(token) + (own[token] ? NEW_TOKEN_BITS : 0);
        bits += (u32)entropy_bits(own + bottom, top + 1 - bottom);
    }
    return bits;
}

/* What a sort makes of whole values: one that has occurred costs as much as saying how long ago.
 * Only the second half is priced, when the common ones have all occurred. */
static u32 recurring_bits(const u64 *values, u32 count, u32 new_bits, u16 *latest, u32 *new_values)
{
    const u32 slot_bits = bit_width(count);
    u32 gaps[16 + 1] = {0}, bits = 0;
    memset(latest, 0, sizeof *latest << slot_bits);
    for (u32 i = 0; i < count; i++) {
        u16 *slot = &latest[values[i] * 0x9E3779B97F4A7C15U >> (64 - slot_bits)];
        const u32 width = *slot && values[*slot - 1] == values[i] ? bit_width(i + 1 - *slot) : 0;
        *slot = (u16)(i + 1);
        if (i < count / 2)
            continue;
        gaps[width]++;
        bits += width ? width - 1 : new_bits;
    }
    *new_values = 2 * gaps[0];
    return (u32)((bits + entropy_bits(gaps, COUNT_OF(gaps))) * count / (count - count / 2));
}

/* As narrow as holds the values with some room to spare; any others stay text. */
static number_list list_of_bytes(const u64 *values, u32 count)
{
    int64_t least = 0, most = 0;
    for (u32 i = 0; i < count; i++) {
        least = (int64_t)values[i] < least ? (int64_t)values[i] : least;
        most = (int64_t)values[i] > most ? (int64_t)values[i] : most;
    }
    const u64 range = (u64)(most - least), bias = (u64)-least + (u64)-least / 2;
    const u32 width = (bit_width(range + range / 2) + 7) / 8;
    return (number_list){0, LIST_OF_BYTES, (u16)(width > MAX_LIST_WIDTH ? 0 : width), (u32)bias};
}

list_verdict judge_list(const u64 *values, u32 count, u16 *scratch)
{
    u32 changes = 0;
    for (u32 i = 1; i < count; i++)
        changes += values[i] != values[i - 1];
    if (changes == 0)
        return (list_verdict){.bits = 0};
    const u32 plain = token_bits(values, count, false), steps = token_bits(values, count, true);
    const u32 tokens = min_u32(plain, steps);
    u32 new_values = 0;
    const u32 text =
        recurring_bits(values, count, tokens / changes + NEW_TEXT_BITS, scratch, &new_values);
    list_verdict verdict = {{0, steps < plain ? LIST_OF_DIFFERENCES : LIST_OF_VALUES, 1, 0},
                            tokens,
                            text > tokens && 2 * new_values > changes};
    /* A sequence's values recur only nearby, which its differences show as well. */
    const bool is_sequence = steps + 3 * count < plain;
    if (text < (is_sequence ? tokens - tokens / 3 : tokens - tokens / 32)) {
        verdict.list = changes > count / 8 ? list_of_bytes(values, count) : (number_list){0};
        verdict.bits = text;
    }
    return verdict;
}
