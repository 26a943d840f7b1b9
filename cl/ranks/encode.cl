/* A hash table finds one holder of each distinct value: an item that has it. The holders are sorted
 * and numbered, and every other item copies the rank of its value's holder. Which item holds a
 * value is left to chance, and so is the hash's `seed`, which keeps any input from being slow.
 * Neither shows in the output.
 *
 * A stream's table and its two lists of holders lie at its own offset, in three buffers. */
#include "items/item.h"

#define EARLY_ITEMS 16U /* within BUFFER_SLACK */

/* A slot is 0, or a holder's index + 1. Returns what it was. */
INLINE u32 claim_slot(GLOBAL u32 *slot, u32 holder)
{
#if !defined __OPENCL_VERSION__
    u32 seen = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if (!seen)
        __atomic_compare_exchange_n(slot, &seen, holder, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return seen;
#elif defined SHAPE_PORTABLE
    return atomic_cmpxchg(slot, 0, holder);
#else
    const u32 seen = *(volatile GLOBAL u32 *)slot;
    return seen ? seen : atomic_cmpxchg(slot, 0, holder);
#endif
}

typedef struct holder_table {
    const GLOBAL u8 *items;
    GLOBAL u32 *slots;
    u32 slot_count;
    u64 multiplier;
} holder_table;

INLINE holder_table table_of(const GLOBAL u8 *streams, GLOBAL u32 *slots, item_array array,
                             u32 seed)
{
    const holder_table table = {streams + array.base + array.type.head, slots + array.base / 4,
                                rank_slots(array.size), (2 * (u64)seed + 1) * 0x9E3779B97F4A7C15UL};
    return table;
}

INLINE u32 first_slot(u32 size, holder_table table, u32 index)
{
    u64 hash = load_item(table.items, size, index) * table.multiplier;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93UL;
    return (u32)((hash >> 32) * table.slot_count >> 32);
}

/* Returns the holder of this item's value. With `claims`, that is the item if there was none. */
INLINE u32 find_holder(u32 size, holder_table table, u32 index, bool claims)
{
    const u64 value = load_item(table.items, size, index);
    fetch_early(&table.slots[first_slot(size, table, index + EARLY_ITEMS)]);
    for (u32 slot = first_slot(size, table, index);;
         slot = slot + 1 < table.slot_count ? slot + 1 : 0) {
        const u32 seen = claims ? claim_slot(&table.slots[slot], index + 1) : table.slots[slot];
        if (seen == 0)
            return index;
        if (load_item(table.items, size, seen - 1) == value)
            return seen - 1;
    }
}

KERNEL(GROUP_ITEMS) clear_holders(const GLOBAL stream_slice *slices, GLOBAL u32 *slots)
{
    const stream_slice slice = slices[group_id()];
    const item_range range = {(slice.base + slice.start) / 4,
                              slice.base / 4 + rank_slots(slice_end(slice))};
    FOR_EACH_INDEX(range, slots[index] = 0);
}

/* Past the limit each work-item claims one slot at most, so the table never fills. */
INLINE void list_range(u32 size, holder_table table, item_range range, u32 limit,
                       GLOBAL u32 *distinct, GLOBAL u32 *holders)
{
    for (u32 index = range.first + item_id(); index < range.end; index += GROUP_ITEMS) {
        const bool repeats = index > 0 && load_item(table.items, size, index) ==
                                              load_item(table.items, size, index - 1);
        if (repeats || find_holder(size, table, index, true) != index)
            continue;
        const u32 number = global_add(distinct, 1);
        if (number >= limit)
            return;
        holders[number] = index;
    }
}

KERNEL(GROUP_ITEMS)
list_holders(const GLOBAL u8 *streams, const GLOBAL stream_slice *slices, GLOBAL rank_set *sets,
             u32 seed, GLOBAL u32 *slots, GLOBAL u32 *holders)
{
    const stream_slice slice = slices[group_id()];
    GLOBAL rank_set *set = &sets[slice.stream];
    const item_array array = set->array;
    WITH_ITEM_SIZE(array.type.size, list_range(item_size, table_of(streams, slots, array, seed),
                                               items_of_slice(array, slice), set->limit,
                                               &set->distinct, holders + array.base / 4));
}

/* A stream that was declined has no distinct values. */
KERNEL(GROUP_ITEMS)
rank_holders(const GLOBAL u8 *streams, const GLOBAL rank_set *sets, u32 parts,
             const GLOBAL u32 *holders, GLOBAL u8 *outputs)
{
    const rank_set set = sets[group_id() / parts];
    const item_array array = set.array;
    const u32 size = array.type.size, part = group_id() % parts;
    const GLOBAL u8 *items = streams + array.base + array.type.head;
    for (u32 rank = part * GROUP_ITEMS + item_id(); rank < set.distinct;
         rank += parts * GROUP_ITEMS) {
        const u32 holder = holders[array.base / 4 + rank];
#ifdef SHAPE_CPU
        const size_t coming = holders[array.base / 4 + rank + EARLY_ITEMS];
        fetch_early(items + coming * size);
        fetch_early(outputs + set.ranks + coming * rank_size(set.distinct));
#endif
        store_item(outputs + set.values, size, rank, load_item(items, size, holder));
        store_item(outputs + set.ranks, rank_size(set.distinct), holder, rank);
    }
    if (set.distinct > 0 && part == 0)
        take_loose_bytes(outputs + set.values + set.distinct * size, streams, array);
}

INLINE void copy_range_ranks(u32 size, holder_table table, item_range range, u32 size_of_rank,
                             GLOBAL u8 *ranks)
{
    for (u32 index = range.first + item_id(); index < range.end; index += GROUP_ITEMS) {
        const u32 holder = find_holder(size, table, index, false);
        if (holder != index)
            store_item(ranks, size_of_rank, index, load_item(ranks, size_of_rank, holder));
    }
}

KERNEL(GROUP_ITEMS)
copy_ranks(const GLOBAL u8 *streams, const GLOBAL stream_slice *slices, const GLOBAL rank_set *sets,
           u32 seed, GLOBAL u32 *slots, GLOBAL u8 *outputs)
{
    const stream_slice slice = slices[group_id()];
    const rank_set set = sets[slice.stream];
    if (set.distinct > 0)
        WITH_ITEM_SIZE(set.array.type.size,
                       copy_range_ranks(item_size, table_of(streams, slots, set.array, seed),
                                        items_of_slice(set.array, slice), rank_size(set.distinct),
                                        outputs + set.ranks));
}
