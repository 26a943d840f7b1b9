/* Finds where a stream may repeat itself for MIN_MATCH bytes: a candidate, or none, for each cell.
 *
 * Sampled positions are hashed, and each slot of the table keeps its earliest one, so the result
 * does not depend on the order of the work. */
#include "common/platform.h"

#define NO_SAMPLE 0xFFFFFFFFU

/* A GPU item takes one cell. A CPU thread takes a slice, in rounds: each step lists the cells that
 * need the next, so that it has no branch to guess, and its cache misses overlap. */
#ifdef SHAPE_CPU
#define ITEM_CELLS SLICE_CELLS
#define ROUND_CELLS 1024U
#else
#define ITEM_CELLS 1U
#define ROUND_CELLS 1U
#endif

#define SLICE_GROUPS (SLICE_CELLS / (GROUP_ITEMS * ITEM_CELLS))
#define EACH_IN_ROUND(i, count) for (u32 i = 0; (i) < min_u32(count, ROUND_CELLS); (i)++)

/* Bit k says whether the 8 bytes at `position` + k hash to a mark, as one in 8 do. */
INLINE u32 marks_of_cell(const GLOBAL u8 *text, u32 position)
{
    u32 marks = 0;
    UNROLL
    for (u32 k = 0; k < CELL_BYTES; k++) {
        const u64 window = load_u64(text + position, k);
        marks |= (u32)((u32)window * 0x9E3779B1U + (u32)(window >> 32) * 0x85EBCA6BU < 1U << 29)
                 << k;
    }
    return marks;
}

/* The products are independent, unlike the steps of a chained hash. */
INLINE u32 hash_window(const GLOBAL u8 *text, u32 position)
{
    u64 sum = 0;
    UNROLL
    for (u32 k = 0; k < MIN_MATCH / 8; k++) {
        const u64 word = load_u64(text + (u64)k * 8, position);
        sum += (u64)((u32)word + 0x9E3779B1U * (2 * k + 1)) *
               ((u32)(word >> 32) + 0xC2B2AE35U * (2 * k + 2));
    }
    return ((u32)sum * 0x85EBCA6BU + (u32)(sum >> 32)) * 0x9E3779B1U;
}

/* A table has a slot for each cell or so, by the stream's size and nothing else. */
INLINE u32 slot_of(u32 hash, u32 stream_size)
{
    return (u32)((u64)hash * (stream_size / CELL_BYTES) >> 32);
}

/* A sample is a mark with none in the 7 positions before it. That skips runs and short periods,
 * which the transform handles better. Lists those of the cells, and returns their number. */
INLINE u32 list_samples(const GLOBAL u8 *text, u32 size, u32 first, u32 end, u32 *positions)
{
    u32 count = 0;
    u32 marks = first > 0 ? marks_of_cell(text, (first - 1) * CELL_BYTES) << 8 : 0;
    EACH_IN_ROUND (i, end - first) {
        const u32 cell = first + i;
        marks = marks >> 8 | marks_of_cell(text, cell * CELL_BYTES) << 8;
        u32 shadow = marks << 1 | marks << 2;
        shadow |= shadow << 2;
        shadow |= shadow << 3;
        const u32 offset = trailing_zeros(((marks & ~shadow) >> 8) | 1U << 8);
        const u32 position = cell * CELL_BYTES + offset;
        positions[count] = position;
        count += (offset < CELL_BYTES) & (position + MIN_MATCH <= size);
    }
    return count;
}

INLINE u32 first_cell_of_item(stream_slice slice)
{
    return slice.start / CELL_BYTES +
           (group_id() % SLICE_GROUPS * GROUP_ITEMS + item_id()) * ITEM_CELLS;
}

/* A cell gets its sample's slot << 3 | offset. */
KERNEL(GROUP_ITEMS)
sample_cells(const GLOBAL u8 *batch, const GLOBAL stream_slice *slices, GLOBAL u32 *cells,
             GLOBAL u32 *tables)
{
    const stream_slice slice = slices[group_id() / SLICE_GROUPS];
    const u32 base = slice.base, size = slice.size;
    const GLOBAL u8 *text = batch + base;
    GLOBAL u32 *table = tables + base / CELL_BYTES;
    GLOBAL u32 *samples = cells + base / CELL_BYTES;
    const u32 start = first_cell_of_item(slice);
    const u32 end = min_u32(start + ITEM_CELLS, divide_up(size, CELL_BYTES));
    for (u32 first = start; first < end; first += ROUND_CELLS) {
        u32 positions[ROUND_CELLS], slots[ROUND_CELLS];
        const u32 count = list_samples(text, size, first, end, positions);
        EACH_IN_ROUND (i, end - first)
            samples[first + i] = NO_SAMPLE;
        EACH_IN_ROUND (i, count) {
            slots[i] = slot_of(hash_window(text, positions[i]), size);
            fetch_early(table + slots[i]);
            samples[positions[i] / CELL_BYTES] = slots[i] << 3 | positions[i] % CELL_BYTES;
        }
        EACH_IN_ROUND (i, count)
            global_min(&table[slots[i]], positions[i]);
    }
}

/* A cell's distance << 3 | offset, or 0 if the source is not likely. */
INLINE u32 candidate_from(const GLOBAL u8 *text, u32 source, u32 position)
{
    const u32 is_likely = load_u64(text, source) == load_u64(text, position);
    return ((position - source) << 3 | position % CELL_BYTES) * is_likely;
}

#ifdef SHAPE_CPU

INLINE void resolve_round(const GLOBAL u8 *text, const GLOBAL u32 *table, u32 first, u32 end,
                          GLOBAL u32 *samples)
{
    u32 positions[ROUND_CELLS], sources[ROUND_CELLS];
    u32 sampled = 0, offered = 0;
    EACH_IN_ROUND (i, end - first) {
        const u32 sample = samples[first + i];
        samples[first + i] = 0;
        positions[sampled] = (first + i) * CELL_BYTES + (sample & 7);
        sources[sampled] = sample >> 3;
        sampled += sample != NO_SAMPLE;
    }
    EACH_IN_ROUND (i, sampled)
        sources[i] = table[sources[i]];
    EACH_IN_ROUND (i, sampled) {
        const u32 position = positions[i], source = sources[i];
        fetch_early(text + source);
        positions[offered] = position;
        sources[offered] = source;
        offered += source < position;
    }
    EACH_IN_ROUND (i, offered)
        samples[positions[i] / CELL_BYTES] = candidate_from(text, sources[i], positions[i]);
}

#else

/* With the CPU's lists, a GPU takes seven times as long. */
INLINE void resolve_round(const GLOBAL u8 *text, const GLOBAL u32 *table, u32 cell, u32 end,
                          GLOBAL u32 *samples)
{
    (void)end;
    const u32 sample = samples[cell];
    const u32 position = cell * CELL_BYTES + (sample & 7);
    const u32 source = sample == NO_SAMPLE ? position : table[sample >> 3];
    samples[cell] = source < position ? candidate_from(text, source, position) : 0;
}

#endif

/* Replaces each sample by a candidate. */
KERNEL(GROUP_ITEMS)
resolve_cells(const GLOBAL u8 *batch, const GLOBAL stream_slice *slices, GLOBAL u32 *cells,
              const GLOBAL u32 *tables)
{
    const stream_slice slice = slices[group_id() / SLICE_GROUPS];
    const u32 base = slice.base;
    const GLOBAL u8 *text = batch + base;
    const GLOBAL u32 *table = tables + base / CELL_BYTES;
    GLOBAL u32 *samples = cells + base / CELL_BYTES;
    const u32 start = first_cell_of_item(slice);
    const u32 end = min_u32(start + ITEM_CELLS, divide_up(slice.size, CELL_BYTES));
    for (u32 first = start; first < end; first += ROUND_CELLS)
        resolve_round(text, table, first, end, samples);
}
