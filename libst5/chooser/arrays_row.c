/* Finds the length of a grid's rows. Each item gets a mark, a byte that says how sharply the data
 * bends there, and a run of marks is laid against those at every distance before it. */
#include "chooser/arrays.h"

#include <stdlib.h>

#define SHORTEST_FOUND_ROW 5U
#define FLAT_MARK 128

row_windows windows_for(u32 item_count)
{
    const u32 longest = min_u32(item_count / 32, LONGEST_FOUND_ROW);
    const u32 items = longest + min_u32(max_u32(longest, PROBE_ITEMS + 2), PROBE_SPAN);
    const u32 count = min_u32(max_u32(item_count / 32 / items, 1), MOST_WINDOWS);
    return (row_windows){.count = items <= item_count / 4 ? count : 0, longest, items};
}

INLINE void mark_items(u32 size, const u8 *items, item_type type, u32 count, u8 *marks)
{
    u64 level = 0;
    for (u32 index = 0; index < count; index++) {
        const u64 number = number_of_item(load_item(items, size, index), size, type);
        const int length = (int)residual_length(number - level, size);
        const int sign = 1 - 2 * (int)(sign_extended(number - level, size) >> 63);
        marks[index] = (u8)(FLAT_MARK + sign * length);
        level = number;
    }
}

/* Compilers make this a few vector instructions. */
static u32 misfit(const u8 *probe, const u8 *earlier)
{
    u32 sum = 0;
    for (u32 k = 0; k < PROBE_ITEMS; k++)
        sum += (u32)abs(probe[k] - earlier[k]);
    return sum;
}

/* Where the marks change most, since level ground fits anywhere. */
static const u8 *busiest_probe(const u8 *first, const u8 *end)
{
    const u8 *best = first;
    u32 most = 0;
    for (const u8 *probe = first; probe + PROBE_ITEMS <= end; probe += PROBE_ITEMS / 4) {
        const u32 changes = misfit(probe, probe - LONGEST_SHORT_ROW);
        best = changes > most ? probe : best;
        most = max_u32(changes, most);
    }
    return best;
}

static u32 best_fit(const u32 *misfits, u32 first, u32 last)
{
    u32 best = first;
    for (u32 row = first; row <= last; row++)
        best = misfits[row] < misfits[best] ? row : best;
    return best;
}

/* Near neighbours in the same row fit well too, but ever less. Several rows, or a whole layer, may
 * fit about as well as one row, but predict worse. */
static u32 first_good_fit(const u32 *misfits, u32 longest)
{
    u32 row = SHORTEST_FOUND_ROW;
    u64 total = 0;
    while (row < longest && misfits[row] > misfits[row - 1])
        row++;
    for (u32 other = row; other <= longest; other++)
        total += misfits[other];
    const u32 least = misfits[best_fit(misfits, row, longest)];
    const u32 usual = (u32)(total / (longest + 1 - row));
    while (misfits[row] > least + (usual - least) / 4)
        row++;
    return best_fit(misfits, row, min_u32(row + row / 4, longest));
}

u32 find_row(const row_windows *windows, item_type type, row_scratch *scratch)
{
    u32 *misfits = scratch->misfits;
    memset(misfits, 0, (windows->longest + 1) * sizeof *misfits);
    for (u32 w = 0; w < windows->count; w++) {
        WITH_ITEM_SIZE(type.size, mark_items(item_size, windows->each[w], type, windows->items,
                                             scratch->marks));
        const u8 *probe =
            busiest_probe(scratch->marks + windows->longest + 1, scratch->marks + windows->items);
        for (u32 row = 1; row <= windows->longest; row++)
            misfits[row] += misfit(probe, probe - row);
    }
    return first_good_fit(misfits, windows->longest);
}
