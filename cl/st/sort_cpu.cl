/* The transform on a CPU: each thread takes whole blocks and sorts them in stable passes on two key
 * bytes each, last pair first. An odd order ends with a pass on byte 0. The block is cyclic, so one
 * count of byte pairs serves all. Rotation 0 is followed through the passes for the primary index.
 */
#include "common/platform.h"
#include "st/layout.h"

/* Where each bucket starts, or during a pass, its next row. */
typedef struct sort_buckets {
    GLOBAL u32 *pairs;
    GLOBAL u32 *spare; /* a copy, for the passes on pairs before the last */
    GLOBAL u32 *bytes;
    u32 letter_count;
    u8 letters[256];
} sort_buckets;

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

/* Only the block's alphabet is visited, or the buckets would take longer than a small block's sort.
 */
INLINE void find_buckets(const GLOBAL u8 *text, u32 size, sort_buckets *buckets)
{
    GLOBAL u32 *restrict even = buckets->pairs;
    GLOBAL u32 *restrict odd = buckets->spare;
    const u8 *letters = buckets->letters;
    const u32 letter_count = find_alphabet(text, size, buckets->letters);
    buckets->letter_count = letter_count;
    for (u32 a = 0; a < letter_count; a++) {
        const u32 row = (u32)letters[a] << 8;
        for (u32 b = 0; b < letter_count; b++)
            even[row | letters[b]] = odd[row | letters[b]] = 0;
    }

    /* Alternate counters, so that a run does not wait on its own increments. */
    u32 i = 0;
    for (; i + 2 < size; i += 2) {
        even[(u32)text[i] << 8 | text[i + 1]]++;
        odd[(u32)text[i + 1] << 8 | text[i + 2]]++;
    }
    for (; i < size; i++)
        even[(u32)text[i] << 8 | text[(i + 1) % size]]++;

    u32 start = 0;
    for (u32 a = 0; a < letter_count; a++) {
        buckets->bytes[letters[a]] = start;
        for (u32 b = 0; b < letter_count; b++) {
            const u32 pair = (u32)letters[a] << 8 | letters[b];
            const u32 count = even[pair] + odd[pair];
            even[pair] = odd[pair] = start;
            start += count;
        }
    }
}

/* For the pass that starts with `keys` of the `order` key bytes left. */
INLINE GLOBAL u32 *cursors_for(const sort_buckets *buckets, u32 keys, u32 order)
{
    if (keys < 4)
        return keys == 1 ? buckets->bytes : buckets->pairs;
    for (u32 a = 0; keys < order && a < buckets->letter_count; a++) {
        const u32 row = (u32)buckets->letters[a] << 8;
        for (u32 pair = row; pair < row + 256; pair++)
            buckets->spare[pair] = buckets->pairs[pair];
    }
    return buckets->spare;
}

/* Thousands of buckets fill at once, too many for the hardware to fetch ahead in. */
INLINE void put_tuple(GLOBAL u8 *tuples, u32 width, u64 row, u64 value)
{
    fetch_early(tuples + row * width + 64);
    if (width == 8)
        ((GLOBAL u64 *)tuples)[row] = value;
    else if (width == 4)
        ((GLOBAL u32 *)tuples)[row] = (u32)value;
    else if (width == 2)
        ((GLOBAL u16 *)tuples)[row] = (u16)value;
    else
        tuples[row] = (u8)value;
}

INLINE u64 get_tuple(const GLOBAL u8 *tuples, u32 width, u32 row)
{
    return width == 8   ? ((const GLOBAL u64 *)tuples)[row]
           : width == 4 ? ((const GLOBAL u32 *)tuples)[row]
                        : ((const GLOBAL u16 *)tuples)[row];
}

/* A tuple is the output byte and then the key bytes left, most significant first. Whatever is above
 * them in its width is never looked at. Both passes return the new row of rotation 0. */
INLINE u32 scatter_rotations(const GLOBAL u8 *restrict text, u32 size, u32 order, u32 digit_bits,
                             GLOBAL u32 *restrict cursors, GLOBAL u8 *restrict to, u32 to_width)
{
    const u32 mask = (1U << digit_bits) - 1;
    u64 window = text[size - 1];
    for (u32 i = 0; i + 1 < order; i++)
        window = window << 8 | text[i % size];
    const u32 index = cursors[(window << 8 | text[(order - 1) % size]) & mask];
    for (u32 i = order - 1; i < size + order - 1;) {
        const u32 first = i % size;
        const u32 end = min_u32(size, first + size + order - 1 - i);
        for (u32 at = first; at < end; at++) {
            const u64 kept = window >> (digit_bits - 8);
            window = window << 8 | text[at];
            put_tuple(to, to_width, cursors[window & mask]++, kept);
        }
        i += end - first;
    }
    return index;
}

INLINE u32 scatter_tuples(const GLOBAL u8 *restrict from, u32 keys, u32 size, u32 index,
                          GLOBAL u32 *restrict cursors, GLOBAL u8 *restrict to)
{
    const u32 digit_bytes = min_u32(keys, 2);
    const u32 mask = (1U << 8 * digit_bytes) - 1;
    u32 moved = 0;
    for (u32 row = 0, end = index; row < size; end = size) {
        if (end == size)
            moved = cursors[get_tuple(from, tuple_width(keys), row) & mask];
        for (; row < end; row++) {
            const u64 value = get_tuple(from, tuple_width(keys), row);
            put_tuple(to, tuple_width(keys - digit_bytes), cursors[value & mask]++,
                      value >> 8 * digit_bytes);
        }
    }
    return moved;
}

/* Each branch of these two gives a pass its widths as constants. */
INLINE u32 first_pass(const GLOBAL u8 *text, u32 size, u32 order, GLOBAL u32 *cursors,
                      GLOBAL u8 *to)
{
    return order == 1   ? scatter_rotations(text, size, order, 8, cursors, to, 1)
           : order == 2 ? scatter_rotations(text, size, order, 16, cursors, to, 1)
           : order == 3 ? scatter_rotations(text, size, order, 16, cursors, to, 2)
           : order <= 5 ? scatter_rotations(text, size, order, 16, cursors, to, 4)
                        : scatter_rotations(text, size, order, 16, cursors, to, 8);
}

INLINE u32 later_pass(const GLOBAL u8 *from, u32 keys, u32 size, u32 index, GLOBAL u32 *cursors,
                      GLOBAL u8 *to)
{
    return keys == 1   ? scatter_tuples(from, 1, size, index, cursors, to)
           : keys == 2 ? scatter_tuples(from, 2, size, index, cursors, to)
           : keys == 3 ? scatter_tuples(from, 3, size, index, cursors, to)
           : keys <= 5 ? scatter_tuples(from, 4, size, index, cursors, to)
                       : scatter_tuples(from, 6, size, index, cursors, to);
}

INLINE u32 sort_carrying(const GLOBAL u8 *text, u32 size, u32 order, const sort_buckets *buckets,
                         GLOBAL u8 *scratch, GLOBAL u8 *out)
{
    GLOBAL u8 *from = order > 2 ? scratch : out;
    u32 index = first_pass(text, size, order, cursors_for(buckets, order, order), from);
    for (i32 left = (i32)order - 2; left > 0; left -= 2) {
        const u32 keys = (u32)left;
        GLOBAL u8 *to = keys <= 2         ? out
                        : from == scratch ? scratch + (u64)size * tuple_width(keys)
                                          : scratch;
        index = later_pass(from, keys, size, index, cursors_for(buckets, keys, order), to);
        from = to;
    }
    return index;
}

INLINE u32 cyclic_byte(const GLOBAL u8 *text, u32 size, u32 position)
{
    return text[position < size ? position : position % size];
}

/* Leaves in `out` where each row's output byte lies, counted from `base`. */
INLINE u32 sort_positions(const GLOBAL u8 *text, u32 size, u32 order, const sort_buckets *buckets,
                          GLOBAL u32 *scratch, GLOBAL u32 *out, u32 base)
{
    u32 index = 0;
    for (u32 keys = order; keys > 0; keys -= min_u32(keys, 2)) {
        GLOBAL u32 *cursors = cursors_for(buckets, keys, order);
        GLOBAL u32 *to = divide_up(keys, 2) % 2 ? out : scratch;
        const GLOBAL u32 *from = to == out ? scratch : out;
        for (u32 row = 0; row < size; row++) {
            const u32 position = keys == order ? row : from[row];
            const u32 high = keys > 1 ? cyclic_byte(text, size, position + keys - 2) : 0;
            const u32 target = cursors[high << 8 | cyclic_byte(text, size, position + keys - 1)]++;
            to[target] = keys > 2 ? position : base + (position ? position : size) - 1;
            index = position ? index : target;
        }
    }
    return index;
}

/* Each thread has `scratch_words` of its own: sort_scratch_words() of any block. */
KERNEL(1)
sort_blocks(const GLOBAL u8 *text, const GLOBAL block_span *blocks, const GLOBAL u8 *orders,
            u32 block_count, GLOBAL u32 *tickets, GLOBAL u32 *scratch, u32 scratch_words,
            u32 wants_positions, GLOBAL u8 *out, GLOBAL u32 *indices)
{
    sort_buckets buckets;
    buckets.bytes = scratch + (u64)group_id() * scratch_words;
    buckets.pairs = buckets.bytes + 256;
    buckets.spare = buckets.pairs + BIGRAMS;
    GLOBAL u32 *rows = buckets.spare + BIGRAMS;
    for (u32 number = global_add(tickets, 1); number < block_count && !is_cancelled();
         number = global_add(tickets, 1)) {
        const block_span block = blocks[number];
        const GLOBAL u8 *bytes = text + block.start;
        find_buckets(bytes, block.size, &buckets);
        if (wants_positions)
            indices[number] = sort_positions(bytes, block.size, orders[number], &buckets, rows,
                                             (GLOBAL u32 *)out + block.start, block.start);
        else
            indices[number] = sort_carrying(bytes, block.size, orders[number], &buckets,
                                            (GLOBAL u8 *)rows, out + block.start);
    }
}
