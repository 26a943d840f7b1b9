/* Sizes, and arithmetic on them. common/layout.h has what the kernels share. */
#ifndef ST5_BASE_NUMBERS_H
#define ST5_BASE_NUMBERS_H

#include "common/layout.h"

#define KIB ((u64)1 << 10)
#define MIB ((u64)1 << 20)
#define GIB ((u64)1 << 30)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

INLINE u64 min_u64(u64 a, u64 b)
{
    return a < b ? a : b;
}

INLINE u64 max_u64(u64 a, u64 b)
{
    return a > b ? a : b;
}

INLINE u64 units_in(u64 value, u64 unit)
{
    return value / unit + (value % unit != 0);
}

INLINE u64 round_up(u64 value, u64 unit)
{
    return units_in(value, unit) * unit;
}

#endif
