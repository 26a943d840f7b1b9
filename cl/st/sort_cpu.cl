/* The transform on a CPU: each thread takes whole blocks and sorts them in three stable passes,
 * on key bytes 3 and 4, then 1 and 2, then 0. The block is cyclic, so one count of byte pairs
 * serves all three. Rotation 0 is followed through the passes to find the primary index. */
#include "common/platform.h"

/* Lists the bytes that a small block holds, in order, or all bytes. Returns how many. */
INLINE u32 find_alphabet(const GLOBAL u8 *text, u32 size, u8 *letters)
{
    const bool is_small = size < 2 * BIGRAMS;
    for (u32 byte = 0; byte < 256; byte++)
        letters[byte] = !is_small;
    for (u32 i = 0; is_small && i < size; i++)
        letters[text[i]] = 1;
    u32 count = 0;
    for (u32 byte = 0; byte < 256; byte++) {
        const u32 is_held = letters[byte];
        letters[count] = (u8)byte;
        count += is_held;
    }
    return count;
}

/* Fills both arrays with where each pair's bucket starts, and `firsts` likewise for bytes. Only
 * the block's alphabet is visited, or the buckets would take longer than a small block's sort. */
INLINE void find_buckets(const GLOBAL u8 *text, u32 size, GLOBAL u32 *restrict late,
                         GLOBAL u32 *restrict early, u32 *restrict firsts)
{
    u8 letters[256];
    const u32 letter_count = find_alphabet(text, size, letters);
    for (u32 a = 0; a < letter_count; a++) {
        const u32 row = (u32)letters[a] << 8;
        for (u32 b = 0; b < letter_count; b++)
            late[row | letters[b]] = early[row | letters[b]] = 0;
    }

    /* Alternate counters, so that a run does not wait on its own increments. */
    u32 i = 0;
    for (; i + 2 < size; i += 2) {
        late[(u32)text[i] << 8 | text[i + 1]]++;
        early[(u32)text[i + 1] << 8 | text[i + 2]]++;
    }
    for (; i < size; i++)
        late[(u32)text[i] << 8 | text[(i + 1) % size]]++;

    u32 start = 0;
    for (u32 a = 0; a < letter_count; a++) {
        firsts[letters[a]] = start;
        for (u32 b = 0; b < letter_count; b++) {
            const u32 pair = (u32)letters[a] << 8 | letters[b];
            const u32 count = late[pair] + early[pair];
            late[pair] = early[pair] = start;
            start += count;
        }
    }
}

INLINE u32 cyclic_pair(const GLOBAL u8 *text, u32 size, u32 position)
{
    if (position + 1 < size)
        return (u32)text[position] << 8 | text[position + 1];
    return (u32)text[position % size] << 8 | text[(position + 1) % size];
}

/* Thousands of buckets fill at once, too many for the hardware to fetch ahead in. */
#define PUT(bucket, cursor, value)                                                                 \
    do {                                                                                           \
        const u32 place = (cursor)++;                                                              \
        fetch_early((GLOBAL u8 *)((bucket) + place) + 64);                                         \
        (bucket)[place] = (value);                                                                 \
    } while (0)

/* A tuple is the output byte, then key bytes 0, 1 and 2, most significant first. */
INLINE u32 sort_carrying(const GLOBAL u8 *restrict text, u32 size, GLOBAL u32 *restrict late,
                         GLOBAL u32 *restrict early, u32 *restrict firsts,
                         GLOBAL u32 *restrict wide, GLOBAL u16 *restrict narrow,
                         GLOBAL u8 *restrict out)
{
    u64 window = text[size - 1];
    for (u32 i = 0; i < 4; i++)
        window = window << 8 | text[i % size];
    u32 index = late[cyclic_pair(text, size, 3)];
    for (u32 i = 4; i < size; i++) {
        window = window << 8 | text[i];
        PUT(wide, late[window & 0xFFFF], (u32)(window >> 16));
    }
    for (u32 i = max_u32(size, 4); i < size + 4; i++) {
        window = window << 8 | text[i % size];
        PUT(wide, late[window & 0xFFFF], (u32)(window >> 16));
    }

    u32 row = 0;
    for (; row < index; row++)
        PUT(narrow, early[wide[row] & 0xFFFF], (u16)(wide[row] >> 16));
    index = early[wide[row] & 0xFFFF];
    for (; row < size; row++)
        PUT(narrow, early[wide[row] & 0xFFFF], (u16)(wide[row] >> 16));

    for (row = 0; row < index; row++)
        PUT(out, firsts[narrow[row] & 255], (u8)(narrow[row] >> 8));
    index = firsts[narrow[row] & 255];
    for (; row < size; row++)
        PUT(out, firsts[narrow[row] & 255], (u8)(narrow[row] >> 8));
    return index;
}

/* Leaves in `out` where each row's output byte lies, counted from `base`. */
INLINE u32 sort_positions(const GLOBAL u8 *text, u32 size, GLOBAL u32 *late, GLOBAL u32 *early,
                          u32 *firsts, GLOBAL u32 *wide, GLOBAL u32 *out, u32 base)
{
    u32 index = 0;
    for (u32 i = 0; i < size; i++)
        out[late[cyclic_pair(text, size, i + 3)]++] = i;
    for (u32 row = 0; row < size; row++)
        wide[early[cyclic_pair(text, size, out[row] + 1)]++] = out[row];
    for (u32 row = 0; row < size; row++) {
        const u32 position = wide[row];
        const u32 target = firsts[text[position]]++;
        out[target] = base + (position ? position : size) - 1;
        index = position ? index : target;
    }
    return index;
}

/* Each thread has `scratch_words` of its own: two bucket tables, then 6 bytes a row. */
KERNEL(1)
sort_blocks(const GLOBAL u8 *text, const GLOBAL block_span *blocks, u32 block_count,
            GLOBAL u32 *tickets, GLOBAL u32 *scratch, u32 scratch_words, u32 wants_positions,
            GLOBAL u8 *out, GLOBAL u32 *indices)
{
    GLOBAL u32 *late = scratch + (u64)group_id() * scratch_words;
    GLOBAL u32 *early = late + BIGRAMS;
    GLOBAL u32 *wide = early + BIGRAMS;
    u32 firsts[256];
    for (u32 number = global_add(tickets, 1); number < block_count && !is_cancelled();
         number = global_add(tickets, 1)) {
        const block_span block = blocks[number];
        const GLOBAL u8 *bytes = text + block.start;
        find_buckets(bytes, block.size, late, early, firsts);
        if (wants_positions)
            indices[number] = sort_positions(bytes, block.size, late, early, firsts, wide,
                                             (GLOBAL u32 *)out + block.start, block.start);
        else
            indices[number] = sort_carrying(bytes, block.size, late, early, firsts, wide,
                                            (GLOBAL u16 *)(wide + block.size), out + block.start);
    }
}
