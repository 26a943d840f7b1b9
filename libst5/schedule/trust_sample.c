#include "schedule/trust_sample.h"

#include <stdio.h>
#include <string.h>

static u32 next_random(u32 *state)
{
    return *state = *state * 1664525U + 1013904223U;
}

/* Words and call instructions, a run, counters and long repeats. */
static void make_mixture(u8 *sample, u32 size)
{
    static const char words[][9] = {"the sort",        " of each",
                                    " tile is",        "\xE8\x10\x02\0\0\x48\x89\xC7",
                                    " stable.",        "\x31\x02\0\x94\xE0\x03\0\xAA",
                                    "\n\xFF\x80zero ", " or else"};
    u32 state = 1;
    for (u32 i = 0; i < size; i++) {
        if (i % 8 == 0)
            (void)next_random(&state);
        if (i >= 9010 && i < 14000)
            sample[i] = 0;
        else if (i >= 32 * KIB && i < 64 * KIB)
            sample[i] = (u8)(i / 4 * 259 >> i % 4 * 8);
        else if (i % 20000 > 18000)
            sample[i] = sample[i - 15001];
        else
            sample[i] = i % 61 ? (u8)words[state >> 29][i % 8] : (u8)(state >> 16);
    }
}

/* Only their places in the line tell the second and third numbers apart. */
static void make_table(u8 *sample, u32 size)
{
    static const char *const words[] = {"GET", "PUT", "\"a, b\"", ""};
    u32 state = 2;
    for (u32 row = 0, used = 0; used < size; row++) {
        char line[80];
        const u32 random = next_random(&state);
        const int length = snprintf(
            line, sizeof line, "%u,%u,%u,2001-02-03 04:%02u:%02u,%s,%d.%02u,%04x\n", 9990 + row,
            500000 + 7 * row, 900000 - 3 * row, row / 60 % 60, row % 60, words[random >> 30],
            (int)(random >> 23 & 127) - 20, random % 97, random >> 8 & 0xFFFF);
        const u32 kept = min_u32((u32)length, size - used);
        memcpy(sample + used, line, kept);
        used += kept;
    }
}

/* Floats that drift, in rows of 128. */
static void make_array(u8 *sample, u32 size)
{
    u32 state = 3;
    for (u32 i = 0, bits = 0; i < size; i++) {
        if (i % 4 == 0)
            bits = 0x3F800000U + i % 512 * 9001 + i / 512 * 777 + (next_random(&state) >> 26);
        sample[i] = (u8)(bits >> i % 4 * 8);
    }
}

void make_sample(sample_kind kind, u8 *sample, u32 size)
{
    (kind == MIXED_SAMPLE   ? make_mixture
     : kind == TABLE_SAMPLE ? make_table
                            : make_array)(sample, size);
}
