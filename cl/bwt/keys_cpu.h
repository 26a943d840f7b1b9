/* Sorts a group's keys, which lie in the cache. A key is some bytes of text above its own number,
 * so no two are equal, and ties stay in order. */
#ifndef ST5_CL_BWT_KEYS_CPU_H
#define ST5_CL_BWT_KEYS_CPU_H

#include "common/platform.h"

#define RANKED_GROUP 64U /* the most keys that ranking sorts faster */
#define RANKED_BYTES 7U
#define RADIX_BYTES 5U

typedef u64 four_keys __attribute__((vector_size(32), aligned(8), may_alias));

/* Counts the keys below each one: quadratic, but in vectors and with no branch to guess. Reads
 * three keys past the last, and writes one. */
INLINE void rank_keys(const GLOBAL aliased_u64 *restrict keys, u32 count,
                      GLOBAL aliased_u64 *restrict sorted)
{
    for (u32 first = 0; first < count; first += 4) {
        const four_keys four = *(const GLOBAL four_keys *)(keys + first);
        four_keys ranks = {0, 0, 0, 0};
        for (u32 other = 0; other < count; other++)
            ranks -= (four_keys)(four > keys[other]);
        UNROLL
        for (u32 k = 0; k < 4; k++)
            sorted[first + k < count ? ranks[k] : count] = keys[first + k];
    }
}

/* Returns `keys` or `spare`, whichever holds the result. Skips the bytes where `varies` is zero. */
INLINE GLOBAL aliased_u64 *radix_sort_keys(GLOBAL aliased_u64 *keys, u32 count,
                                           GLOBAL aliased_u64 *spare, u64 varies)
{
    u16 cursors[256][8] = {{0}}; /* digits side by side, so that one vector sums them all */
    for (u32 i = 0; i < count; i++) {
        UNROLL
        for (u32 digit = 8 - RADIX_BYTES; digit < 8; digit++)
            cursors[keys[i] >> 8 * digit & 255][digit]++;
    }
    u16 sums[8] = {0};
    for (u32 byte = 0; byte < 256; byte++)
        for (u32 digit = 0; digit < 8; digit++) {
            const u16 here = cursors[byte][digit];
            cursors[byte][digit] = sums[digit];
            sums[digit] += here;
        }
    UNROLL
    for (u32 digit = 8 - RADIX_BYTES; digit < 8; digit++) {
        if (!(varies >> 8 * digit & 255))
            continue;
        for (u32 i = 0; i < count; i++)
            spare[cursors[keys[i] >> 8 * digit & 255][digit]++] = keys[i];
        GLOBAL aliased_u64 *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

#endif
