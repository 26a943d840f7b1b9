/* Bit fields, least significant bit first, and Exp-Golomb numbers. */
#ifndef ST5_FORMAT_BITS_H
#define ST5_FORMAT_BITS_H

#include "base/failure.h"
#include "base/numbers.h"

#include <string.h>

#define ORDER_BITS 5U
#define MAX_NUMBER_BYTES 8U /* for a value below 2^30 */

/* The owner provides the room, and 8 bytes more. */
typedef struct bit_writer {
    u8 *bytes;
    u64 position;
    u64 partial; /* the bits of the byte at `position` */
} bit_writer;

/* Past the end it reads zeros; `position` shows the overrun. */
typedef struct bit_reader {
    const u8 *bytes;
    size_t size;
    u64 position;
} bit_reader;

/* Of a value below 2^63. */
INLINE u32 bit_width(u64 value)
{
    return 63 ^ (u32)__builtin_clzll(2 * value + 1);
}

/* `count` is at most 32. */
INLINE void put_bits(bit_writer *writer, u64 value, u32 count)
{
    const u32 used = writer->position % 8;
    const u64 word = writer->partial | value << used;
    memcpy(writer->bytes + writer->position / 8, &word, sizeof word);
    writer->partial = word >> ((used + count) & ~7U);
    writer->position += count;
}

INLINE u64 peek_bits(const bit_reader *reader)
{
    const u64 at = reader->position / 8;
    u64 word = 0;
    if (at + sizeof word <= reader->size)
        memcpy(&word, reader->bytes + at, sizeof word);
    else if (at < reader->size)
        memcpy(&word, reader->bytes + at, reader->size - at);
    return word >> reader->position % 8;
}

INLINE u32 get_bits(bit_reader *reader, u32 count)
{
    const u64 value = peek_bits(reader) & (((u64)1 << count) - 1);
    reader->position += count;
    return (u32)value;
}

/* With w = value + 2^order: as many zeros as w has bits above order + 1, a one, and the bits of
 * w below its top one. */
INLINE void put_number_if(bit_writer *writer, bool is_present, u32 value, u32 order)
{
    const u64 shifted = value + ((u64)1 << order);
    const u32 low_bits = 63 ^ (u32)__builtin_clzll(shifted);
    put_bits(writer, (u64)is_present << (low_bits - order), (low_bits - order + 1) * is_present);
    put_bits(writer, (shifted - ((u64)1 << low_bits)) * is_present, low_bits * is_present);
}

INLINE void put_number(bit_writer *writer, u32 value, u32 order)
{
    put_number_if(writer, true, value, order);
}

#define WIDTHS 32U

/* How many of a field's values have each bit width. */
typedef struct width_counts {
    u32 each[WIDTHS];
} width_counts;

/* About the cheapest order for a field. */
INLINE u32 best_order(const width_counts *counts)
{
    u32 widths = WIDTHS;
    while (widths > 1 && counts->each[widths - 1] == 0)
        widths--;
    u32 best = 0;
    u64 best_cost = UINT64_MAX;
    for (u32 order = 0; order < min_u32(widths, WIDTHS - 2); order++) {
        u64 cost = 0;
        for (u32 width = 0; width < widths; width++)
            cost += (u64)counts->each[width] *
                    (order + 1 + (width > order ? 2 * (width - order) - (width > order + 1) : 0));
        best = cost < best_cost ? order : best;
        best_cost = min_u64(cost, best_cost);
    }
    return best;
}

/* A number too long to be valid comes back above UINT32_MAX. */
INLINE u64 get_number(bit_reader *reader, u32 order)
{
    const u32 zeros = (u32)__builtin_ctzll(peek_bits(reader) | (u64)1 << 32);
    if (zeros + order > 31)
        return (u64)1 << 32;
    reader->position += zeros + 1;
    return ((u64)1 << (zeros + order)) - ((u64)1 << order) + get_bits(reader, zeros + order);
}

#endif
