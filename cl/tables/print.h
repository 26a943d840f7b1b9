/* Writes a text backwards, since a number's digits come last first. */
#ifndef ST5_CL_TABLES_PRINT_H
#define ST5_CL_TABLES_PRINT_H

#include "tables/number.h"

/* Fills a piece from its end. What does not fit is dropped, and leaves `left` below zero. */
typedef struct backward_output {
    GLOBAL u8 *text;
    i32 left;
} backward_output;

INLINE void put_before(backward_output *out, u32 byte)
{
    if (--out->left >= 0)
        out->text[out->left] = (u8)byte;
}

/* The bytes of `source` from `start` to `end`. */
INLINE void copy_before(backward_output *out, const GLOBAL u8 *source, u32 start, u32 end)
{
#ifdef SHAPE_CPU
    for (; end > start && end >= 8 && out->left >= 8;) {
        const u32 step = min_u32(end - start, 8);
        store_u64(out->text, (u32)out->left - 8, load_u64(source, end - 8));
        out->left -= (i32)step;
        end -= step;
    }
#endif
    for (; end > start; end--)
        put_before(out, source[end - 1]);
}

INLINE u64 put_last_digit(backward_output *out, u64 value)
{
    const u64 higher = value / 10;
    put_before(out, '0' + (u32)(value - 10 * higher));
    return higher;
}

INLINE void print_number(backward_output *out, const GLOBAL u8 *mark, u32 length, u64 value)
{
    const bool is_negative = value >> 63;
    value = is_negative ? 0 - value : value;
    while (true) {
        const bool is_pair = length > 3 && mark[length - 2] == '0';
        const u64 radix = is_pair ? group_radix(mark[length - 3], 100) : 100;
        if (radix < 100) {
            /* Constant divisors are much faster. */
            const u64 higher = radix == 60 ? value / 60 : value / 24;
            put_last_digit(out, put_last_digit(out, value - higher * radix));
            value = higher;
            length -= 2;
        }
        for (; length > 0 && mark[length - 1] == '0'; length--)
            value = put_last_digit(out, value);
        if (length == 0)
            break;
        put_before(out, mark[--length]);
    }
    while (value > 0)
        value = put_last_digit(out, value);
    if (is_negative)
        put_before(out, '-');
}

#endif
