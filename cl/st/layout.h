/* Sizes that the kernels of Schindler's transform and their drivers agree on. */
#ifndef ST5_CL_ST_LAYOUT_H
#define ST5_CL_ST_LAYOUT_H

#include "common/layout.h"

#define TUPLE_ROWS 2048U

/* The bytes in which a CPU keeps what is left of a rotation: its output byte, and `keys` more. */
INLINE u32 tuple_width(u32 keys)
{
    return keys >= 4 ? 8 : keys >= 2 ? 4 : keys + 1;
}

/* A CPU's passes take two key bytes each, and write to two arrays in turn. */
INLINE u32 sort_scratch_words(u32 block_size, u32 order)
{
    const u32 first = order > 2 ? max_u32(tuple_width(order - 2), 4) : 0;
    const u32 second = order > 4 ? tuple_width(order - 4) : 0;
    return 256 + 2 * BIGRAMS + divide_up(block_size, 32) * 8 * (first + second);
}

#endif
