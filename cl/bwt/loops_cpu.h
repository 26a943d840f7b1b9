/* Loops over a whole block. */
#ifndef ST5_CL_BWT_LOOPS_CPU_H
#define ST5_CL_BWT_LOOPS_CPU_H

#include "bwt/layout_cpu.h"
#include "common/platform.h"

/* Counts `i` from `from` up to `to`, which may grow meanwhile. Once the job is cancelled no such
 * loop takes another step, so none meets what an earlier one left unfinished. */
#define POLLED_FOR(i, from, to)                                                                    \
    for (u32 i = (from), stop_##i;                                                                 \
         stop_##i = min_u32(to, (i) + 65536), (i) < stop_##i && !is_cancelled();)                  \
        for (; (i) < stop_##i; (i)++)

/* Four of each, so that a run does not wait on its own increments. */
typedef struct byte_counts {
    u32 each[4][256];
} byte_counts;

INLINE void add_byte_counts(byte_counts *restrict counts, const GLOBAL u8 *restrict bytes, u32 size)
{
    POLLED_FOR (word, 0, size / 4) {
        UNROLL
        for (u32 k = 0; k < 4; k++)
            counts->each[k][(bytes + 4 * word)[k]]++;
    }
    for (u32 i = size & ~3U; i < size; i++)
        counts->each[0][bytes[i]]++;
}

/* Leaves it at zero. */
INLINE u32 take_byte_count(byte_counts *counts, u32 byte)
{
    u32 sum = 0;
    UNROLL
    for (u32 k = 0; k < 4; k++) {
        sum += counts->each[k][byte];
        counts->each[k][byte] = 0;
    }
    return sum;
}

INLINE void clear_words(GLOBAL u32 *words, u32 count)
{
    POLLED_FOR (i, 0, count)
        words[i] = 0;
}

INLINE void copy_words(GLOBAL u32 *restrict to, const GLOBAL u32 *restrict from, u32 count)
{
    POLLED_FOR (i, 0, count)
        to[i] = from[i];
}

#endif
