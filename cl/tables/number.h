/* Finds the numbers of a text, with their keys. The encoder leaves of each number that it takes a
 * mark, which is the zero of the same shape: "-15.68" becomes "0.00". Every rule here gives the
 * same answers before and after that, so the decoder finds the marks with this code too, and
 * nothing needs an escape. */
#ifndef ST5_CL_TABLES_NUMBER_H
#define ST5_CL_TABLES_NUMBER_H

#include "tables/pieces.h"

#define MAX_GROUP_DIGITS 18U
#define MAX_NUMBER_LENGTH 63U
#define VALUE_BITS 61U /* so that a difference fits a token */

/* Groups of digits, joined by single bytes. */
typedef struct text_number {
    u32 start; /* at its sign, if it has one */
    u32 end;
    u32 tail;  /* where its first group ends */
    u32 width; /* of that group in its mark: 1, unless it has leading zeros */
    u32 shape; /* a hash of the later groups */
    u32 key;
    u64 value;
    bool starts_line;
    bool is_mark; /* then it must be taken if its key has a list */
    bool fits;    /* it may be taken */
} text_number;

typedef struct number_scan {
    const GLOBAL u8 *text;
    u32 at; /* the end of the last number, or the start of the piece */
    u32 end;
    u32 line_key;
    number_rules rules;
} number_scan;

INLINE number_scan scan_numbers(const GLOBAL u8 *text, block_span piece, number_rules rules)
{
    const number_scan scan = {text, piece.start, span_end(piece), 0, rules};
    return scan;
}

INLINE bool is_digit(u32 byte)
{
    return byte - '0' < 10;
}

/* The top bit of each byte that is no digit. */
INLINE u64 non_digits(u64 word)
{
    word ^= '0' * EACH_BYTE;
    return (((word & ~TOP_BITS) + 0x76 * EACH_BYTE) | word) & TOP_BITS;
}

INLINE bool always_joins(u32 byte, u32 flags)
{
    return byte - '-' < 3 || byte == ':' || (byte == ',' && flags & COMMAS_JOIN);
}

/* Whether the byte at `at` joins the group before it to one after it. */
INLINE bool is_joint(const number_scan *scan, u32 at)
{
    const GLOBAL u8 *next = scan->text + at;
    if (at + 1 >= scan->end)
        return false;
    if (always_joins(next[0], scan->rules.flags))
        return is_digit(next[1]);
    return (next[0] == ' ' || next[0] == 'T') && scan->rules.flags & TIMES_JOIN &&
           at + 3 < scan->end && is_digit(next[1]) && is_digit(next[2]) && next[3] == ':';
}

/* How many values a group can have, given 10 to the power of its digits. A clock's have fewer,
 * which keeps the differences of times small. */
INLINE u64 group_radix(u32 joint, u64 power)
{
    if (power != 100)
        return power;
    return joint == ':' ? 60 : joint == ' ' || joint == 'T' ? 24 : 100;
}

typedef struct digit_group {
    u32 digits;
    u64 value; /* both wrap past MAX_GROUP_DIGITS */
    u64 power;
    bool is_zero;
} digit_group;

/* The byte at `at` is a digit. */
INLINE digit_group read_group(const number_scan *scan, u32 at)
{
    digit_group group = {0, 0, 1, true};
    u32 next = at, digit = scan->text[at] - '0', any = 0;
    do {
        group.value = group.value * 10 + digit;
        group.power *= 10;
        any |= digit;
        digit = scan->text[++next] - '0';
    } while (next < scan->end && digit < 10);
    group.digits = next - at;
    group.is_zero = any == 0;
    return group;
}

/* Finds the next digit, and where the text between it and the last number or line starts. */
INLINE u32 find_digit(number_scan *scan, u32 *gap_start)
{
    u32 at = *gap_start = scan->at;
    while (at < scan->end && !is_digit(scan->text[at])) {
        const u32 byte = scan->text[at++];
        if (byte == '\n' || byte == scan->rules.delimiter) {
            *gap_start = at;
            scan->line_key = 0;
        }
        /* Most gaps are a byte or two. The others pass a word at a time. */
        for (u64 stops = is_digit(scan->text[at]); stops == 0 && at < scan->end;) {
            const u64 word = load_u64(scan->text, at);
            stops = (TOP_BITS ^ non_digits(word)) | ends_in(word, scan->rules.delimiter);
            at += stops ? trailing_zeros(stops) / 8 : 8;
        }
    }
    return at;
}

/* Not where a mark, which drops its sign, would join the last number or gain another sign. */
INLINE bool has_sign(const number_scan *scan, u32 digit)
{
    const u32 gap = digit - scan->at;
    if (gap == 0 || scan->text[digit - 1] != '-')
        return false;
    const u32 before = gap > 1 ? scan->text[digit - 2] : 0;
    return before != '-' && !(gap == 2 && always_joins(before, scan->rules.flags));
}

/* Adds the later groups to the number. Returns a hash of their shape. */
INLINE u32 read_tail(const number_scan *scan, text_number *number)
{
    u32 shape = 0;
    while (is_joint(scan, number->end)) {
        const u32 joint = scan->text[number->end];
        const digit_group group = read_group(scan, number->end + 1);
        const u64 radix = group_radix(joint, group.power);
        const bool is_short = group.digits <= MAX_GROUP_DIGITS;
        number->is_mark &= is_short & group.is_zero;
        number->fits &=
            is_short & (group.value < radix) &
            (leading_zeros(number->value | 1) + leading_zeros(radix | 1) >= 128 - VALUE_BITS);
        number->value = number->value * radix + group.value;
        number->end += 1 + group.digits;
        shape = (shape + 32 * joint + group.digits) * 0x01000193U;
    }
    return shape;
}

INLINE u32 next_line_key(u32 line_key, u32 gap_hash, number_rules rules)
{
    return line_key * (rules.flags & KEYS_SPAN_LINE ? 33 : 0) + gap_hash;
}

INLINE u32 key_of(u32 line_key, u32 shape)
{
    return (line_key + shape) * 0x9E3779B1U >> (32 - KEY_BITS);
}

INLINE bool next_number(number_scan *scan, text_number *number)
{
    u32 gap_start = 0;
    const u32 digit = find_digit(scan, &gap_start);
    if (digit >= scan->end)
        return false;
    const digit_group first = read_group(scan, digit);
    number->width = scan->text[digit] == '0' ? first.digits : 1;
    const bool is_negative = number->width == 1 && digit > gap_start && has_sign(scan, digit);
    number->start = digit - is_negative;
    number->end = number->tail = digit + first.digits;
    number->value = first.value;
    number->fits = first.digits <= MAX_GROUP_DIGITS;
    number->is_mark = number->fits & first.is_zero & !is_negative;
    number->starts_line = gap_start > scan->at;
    number->shape = read_tail(scan, number);
    const bool is_short = number->end - number->start <= MAX_NUMBER_LENGTH;
    number->is_mark &= is_short;
    number->fits &= is_short & !(is_negative & (number->value == 0));
    number->value = is_negative ? 0 - number->value : number->value;

    const u32 seen = min_u32(number->start - gap_start, 8);
    const u64 gap = load_u64(scan->text, number->start - seen) & ~(~(u64)0 << 4 * seen << 4 * seen);
    const u32 gap_hash = (u32)(((gap ^ gap >> 29) + 1) * 0x9E3779B97F4A7C15UL >> 32);
    scan->line_key = next_line_key(scan->line_key, gap_hash, scan->rules);
    number->key = key_of(scan->line_key, number->shape);
    scan->at = number->end;
    return true;
}

/* Of `count` lists, which is not 0, the one with that key; or else `count`. */
INLINE u32 find_list(const GLOBAL number_list *lists, u32 count, u32 key)
{
    u32 low = 0;
    for (u32 left = count; left > 1; left -= left / 2)
        low += lists[low + left / 2].key <= key ? left / 2 : 0;
    return lists[low].key == key ? low : count;
}

/* The list that takes the number, or `count`. A mark's zero fits any list. */
INLINE u32 list_for(const GLOBAL number_list *lists, u32 count, const text_number *number)
{
    const u32 found = find_list(lists, count, number->key);
    if (found == count || !number->fits)
        return count;
    const number_list list = lists[found];
    return list.form == LIST_OF_BYTES && (number->value + list.bias) >> 8 * list.width ? count
                                                                                       : found;
}

#endif
