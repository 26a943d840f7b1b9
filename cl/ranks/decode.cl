/* Looks each rank up among the values. A work-group takes a slice. */
#include "items/item.h"

#ifdef SHAPE_CPU

#define EARLY_RANKS 32U /* within BUFFER_SLACK */

INLINE u32 load_rank(const GLOBAL u8 *ranks, u32 size_of_rank, size_t index)
{
    return (u32)load_u64(ranks + index * size_of_rank, 0) & ((1U << 8 * size_of_rank) - 1);
}

/* Stops at a rank that is too high, and returns it. Wide ranks have more values than a core's own
 * cache holds. */
INLINE u32 gather_range(u32 size, u32 size_of_rank, const GLOBAL u8 *outputs, rank_set set,
                        item_range range, GLOBAL u8 *items)
{
    const GLOBAL u8 *ranks = outputs + set.ranks, *values = outputs + set.values;
#pragma GCC unroll 4
    for (size_t index = range.first; index < range.end; index++) {
        const u32 rank = load_rank(ranks, size_of_rank, index);
        if (rank >= set.distinct)
            return rank;
        if (size_of_rank == 3)
            fetch_early(values + (size_t)load_rank(ranks, 3, index + EARLY_RANKS) * size);
        store_item(items, size, index, load_item(values, size, rank));
    }
    return 0;
}

#else

/* Returns the highest rank. */
INLINE u32 gather_range(u32 size, u32 size_of_rank, const GLOBAL u8 *outputs, rank_set set,
                        item_range range, GLOBAL u8 *items)
{
    const GLOBAL u8 *ranks = outputs + set.ranks, *values = outputs + set.values;
    u32 highest = 0;
    for (u32 index = range.first + item_id(); index < range.end; index += GROUP_ITEMS) {
        const u32 rank = (u32)load_item(ranks, size_of_rank, index);
        highest = max_u32(highest, rank);
        store_item(items, size, index, load_item(values, size, min_u32(rank, set.distinct - 1)));
    }
    return highest;
}

#endif

INLINE u32 gather_slice(u32 size, const GLOBAL u8 *outputs, rank_set set, item_range range,
                        GLOBAL u8 *items)
{
    const u32 size_of_rank = rank_size(set.distinct);
    return size_of_rank == 1   ? gather_range(size, 1, outputs, set, range, items)
           : size_of_rank == 2 ? gather_range(size, 2, outputs, set, range, items)
                               : gather_range(size, 3, outputs, set, range, items);
}

KERNEL(GROUP_ITEMS)
gather_values(const GLOBAL u8 *outputs, const GLOBAL stream_slice *slices,
              const GLOBAL rank_set *sets, GLOBAL u8 *streams, GLOBAL u32 *damage)
{
    const stream_slice slice = slices[group_id()];
    const rank_set set = sets[slice.stream];
    const item_type type = set.array.type;
    u32 highest = 0;
    WITH_ITEM_SIZE(type.size,
                   highest = gather_slice(item_size, outputs, set, items_of_slice(set.array, slice),
                                          streams + set.array.base + type.head));
    if (slice.start == 0)
        restore_loose_bytes(streams, outputs + set.values + set.distinct * type.size, set.array);
    if (highest >= set.distinct)
        global_add(&damage[set.segment], 1);
}
