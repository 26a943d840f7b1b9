/* Loads and stores items of any size and alignment. */
#ifndef ST5_CL_ITEMS_ITEM_H
#define ST5_CL_ITEMS_ITEM_H

#include "common/platform.h"
#include "items/layout.h"

#define WITH_VALUE(name, value, statement)                                                         \
    do {                                                                                           \
        const u32 name = (value);                                                                  \
        statement;                                                                                 \
    } while (0)

/* Runs the statement with `item_size` set. In C that is a constant. OpenCL has one body for all
 * sizes, which a GPU has the time for, and which builds five times sooner. */
#ifdef __OPENCL_VERSION__
#define WITH_ITEM_SIZE(size, statement) WITH_VALUE(item_size, size, statement)
#else
#define WITH_ITEM_SIZE(size, statement)                                                            \
    do {                                                                                           \
        if ((size) == 1)                                                                           \
            WITH_VALUE(item_size, 1, statement);                                                   \
        else if ((size) == 2)                                                                      \
            WITH_VALUE(item_size, 2, statement);                                                   \
        else if ((size) == 3)                                                                      \
            WITH_VALUE(item_size, 3, statement);                                                   \
        else if ((size) == 4)                                                                      \
            WITH_VALUE(item_size, 4, statement);                                                   \
        else                                                                                       \
            WITH_VALUE(item_size, 8, statement);                                                   \
    } while (0)
#endif

#ifdef __OPENCL_VERSION__

INLINE bool is_one_word(const GLOBAL u8 *item, u32 size)
{
    return size > 1 && size != 3 && ((size_t)item & (size - 1)) == 0;
}

/* As a little-endian number. */
INLINE u64 load_item(const GLOBAL u8 *items, u32 size, u32 index)
{
    const GLOBAL u8 *item = items + index * size;
    if (is_one_word(items, size))
        return size == 2   ? *(const GLOBAL u16 *)item
               : size == 4 ? *(const GLOBAL u32 *)item
                           : *(const GLOBAL u64 *)item;
    u64 bits = 0;
    for (u32 k = 0; k < size; k++)
        bits |= (u64)item[k] << 8 * k;
    return bits;
}

INLINE void store_item(GLOBAL u8 *items, u32 size, u32 index, u64 bits)
{
    GLOBAL u8 *item = items + index * size;
    if (!is_one_word(items, size))
        for (u32 k = 0; k < size; k++)
            item[k] = (u8)(bits >> 8 * k);
    else if (size == 2)
        *(GLOBAL u16 *)item = (u16)bits;
    else if (size == 4)
        *(GLOBAL u32 *)item = (u32)bits;
    else
        *(GLOBAL u64 *)item = bits;
}

#else

typedef u16 __attribute__((aligned(1), may_alias)) any_u16;
typedef u32 __attribute__((aligned(1), may_alias)) any_u32;
typedef u64 __attribute__((aligned(1), may_alias)) any_u64;

INLINE u64 load_item(const u8 *items, u32 size, size_t index)
{
    const u8 *item = items + index * size;
    return size == 1   ? *item
           : size == 2 ? *(const any_u16 *)item
           : size == 3 ? *(const any_u16 *)item | (u64)item[2] << 16
           : size == 4 ? *(const any_u32 *)item
                       : *(const any_u64 *)item;
}

INLINE void store_item(u8 *items, u32 size, size_t index, u64 bits)
{
    u8 *item = items + index * size;
    if (size == 8)
        *(any_u64 *)item = bits;
    else if (size == 4)
        *(any_u32 *)item = (u32)bits;
    else if (size > 1)
        *(any_u16 *)item = (u16)bits;
    if (size % 2)
        item[size - 1] = (u8)(bits >> 8 * (size - 1));
}

#endif

INLINE u64 in_byte_order(u64 bits, u32 size, bool is_big_endian)
{
    return is_big_endian ? reversed_bytes(bits) >> (64 - 8 * size) : bits;
}

/* Negative floats count the other way. It is its own inverse. */
INLINE u64 in_float_order(u64 bits, u32 size, bool is_float)
{
    const u64 sign = bits & (u64)is_float << (8 * size - 1);
    return bits ^ (sign - (sign >> (8 * size - 1)));
}

/* An integer that is as near to another item's as their values are. */
INLINE u64 number_of_item(u64 bits, u32 size, item_type type)
{
    return in_float_order(in_byte_order(bits, size, type.is_big_endian), size, type.is_float);
}

/* Each 16 bits, by one. */
INLINE u64 pairs_rotated_left(u64 bits)
{
    return (bits << 1 & 0xFFFEFFFEFFFEFFFEUL) | (bits >> 15 & 0x0001000100010001UL);
}

INLINE u64 pairs_rotated_right(u64 bits)
{
    return (bits >> 1 & 0x7FFF7FFF7FFF7FFFUL) | (bits << 15 & 0x8000800080008000UL);
}

/* Of the low `size` bytes. */
INLINE u64 sign_extended(u64 number, u32 size)
{
    return (u64)((i64)(number << (64 - 8 * size)) >> (64 - 8 * size));
}

/* Where loose byte k lies in the buffer. */
INLINE u32 loose_place(item_array array, u32 k)
{
    return array.base + k + (k < array.type.head ? 0 : item_count(array) * array.type.size);
}

INLINE void take_loose_bytes(GLOBAL u8 *loose, const GLOBAL u8 *streams, item_array array)
{
    for (u32 k = item_id(); k < loose_bytes(array); k += GROUP_ITEMS)
        loose[k] = streams[loose_place(array, k)];
}

INLINE void restore_loose_bytes(GLOBAL u8 *streams, const GLOBAL u8 *loose, item_array array)
{
    for (u32 k = item_id(); k < loose_bytes(array); k += GROUP_ITEMS)
        streams[loose_place(array, k)] = loose[k];
}

/* The items of a work-group, in a grid of slices. */
typedef struct item_range {
    u32 first;
    u32 end;
} item_range;

INLINE item_range items_of_slice(item_array array, stream_slice slice)
{
    const item_range range = {
        slice.start / array.type.size,
        min_u32((slice.start + SLICE_BYTES) / array.type.size, item_count(array))};
    return range;
}

/* The group runs `statement` for each index of a range, in any order. C compilers make vector code
 * of a loop whose length is a constant. */
#ifdef __OPENCL_VERSION__
#define FOR_EACH_INDEX(range, statement)                                                           \
    _Pragma("unroll 4") for (u32 index = (range).first + item_id(); index < (range).end;           \
                             index += GROUP_ITEMS) statement
#else
#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_INDEX(range, statement)                                                           \
    do {                                                                                           \
        size_t run = (range).first;                                                                \
        for (; run + 64 <= (range).end; run += 64) {                                               \
            INDEPENDENT                                                                            \
            for (size_t step = 0, index = run; step < 64; step++, index++)                         \
                statement;                                                                         \
        }                                                                                          \
        for (size_t index = run; index < (range).end; index++)                                     \
            statement;                                                                             \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)
#endif

/* Returns `total` plus the values of the earlier items, and adds all values to `total`. `shared`
 * has GROUP_ITEMS entries, and every item must call. */
INLINE u64 sum_before(LOCAL u64 *shared, u64 value, u64 *total)
{
    u64 inclusive = value;
    group_barrier();
    shared[item_id()] = inclusive;
    for (u32 step = 1; step < GROUP_ITEMS; step *= 2) {
        group_barrier();
        inclusive += item_id() >= step ? shared[item_id() - step] : 0;
        group_barrier();
        shared[item_id()] = inclusive;
    }
    group_barrier();
    const u64 before = *total + inclusive - value;
    *total += shared[GROUP_ITEMS - 1];
    return before;
}

#endif
