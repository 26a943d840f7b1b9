/* The inverse of orders 1 and 2 on a CPU. A context's bytes are its number, so nothing is marked or
 * linked: one count of the column's pairs says where each context's rows end. */
#ifndef ST5_CL_ST_PAIRS_CPU_H
#define ST5_CL_ST_PAIRS_CPU_H

#include "common/team.h"

/* A shorter block would spend its time on the headers, and may not have as many. */
#define LEAST_PAIRED_BLOCK BIGRAMS

/* Two counters for each byte, so that a run does not wait on its own increments. */
INLINE void count_column(const GLOBAL u8 *column, u32 start, u32 end, u32 *counts)
{
    u32 odd[256] = {0};
    for (u32 byte = 0; byte < 256; byte++)
        counts[byte] = 0;
    for (; start + 1 < end; start += 2) {
        counts[column[start]]++;
        odd[column[start + 1]]++;
    }
    if (start < end)
        counts[column[start]]++;
    for (u32 byte = 0; byte < 256; byte++)
        counts[byte] += odd[byte];
}

/* A context's number has its first byte lowest. Its header gets its last row and that row's output
 * byte. Returns the number of the context that holds row `index`. */
INLINE u32 find_pairs(const GLOBAL u8 *column, u32 size, u32 order, u32 index,
                      GLOBAL context_header *headers)
{
    u32 firsts[256];
    u32 ends[256];
    u32 counts[256];
    count_column(column, 0, size, firsts);
    for (u32 byte = 0, start = 0; byte < 256; start += firsts[byte++])
        ends[byte] = start;
    u32 found = 0;
    /* The rows that begin with one byte lead to the contexts that have it second. */
    for (u32 second = 0, start = 0; start < size; second++) {
        const u32 end = order == 1 ? size : start + firsts[second];
        if (end == start)
            continue;
        count_column(column, start, end, counts);
        for (u32 first = 0; first < 256; first++) {
            found = index - ends[first] < counts[first] ? second << 8 | first : found;
            ends[first] += counts[first];
            const u32 last = max_u32(ends[first], 1) - 1;
            const context_header header = {last, column[last]};
            headers[second << 8 | first] = header;
        }
        start = end;
    }
    return found;
}

/* Takes BIGRAMS headers, and room for a copy of the column. As in walk_block(), a step waits for
 * one load. */
INLINE void invert_pairs(GLOBAL u8 *restrict block, u32 size, u32 order, u32 index,
                         GLOBAL context_header *restrict headers, GLOBAL u8 *restrict column)
{
    team_copy(column, 0, block, 0, size);
    const u32 mask = order == 1 ? 0 : 0xFF00;
    u64 context = find_pairs(column, size, order, index, headers);
    u32 byte = column[index];
    for (u32 position = size; position > 0 && !is_cancelled();) {
        for (const u32 pause = position - min_u32(position, WALK_BYTES); position > pause;) {
            block[--position] = (u8)byte;
            context = (context << 8 & mask) | byte;
            GLOBAL context_header *header = headers + context;
            const u32 cursor = header->cursor - (header->cursor > 0);
            byte = header->link;
            header->cursor = cursor;
            header->link = column[cursor];
        }
    }
}

#endif
