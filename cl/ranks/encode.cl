/* A hash table finds one holder of each distinct value: an item that has it. The holders are sorted
 * and numbered, and every other item copies the rank of its value's holder. Which item holds a
 * value is left to chance, and so is the hash's `seed`, which keeps any input from being slow.
 * Neither shows in the output.
 *
 * A stream's table and its two lists of holders lie at its own offset, in three buffers. */
#include "items/item.h"

#ifdef SHAPE_CPU
#define HOLDER_DIGIT_BITS 8U
#else
#define HOLDER_DIGIT_BITS 4U /* each item of the group has its own counters */
#endif
#define EARLY_ITEMS 16U /* within BUFFER_SLACK */
#define HOLDER_DIGITS (1U << HOLDER_DIGIT_BITS)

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

INLINE u32 holder_digit(u32 size, const GLOBAL u8 *items, item_type type, u32 holder, u32 shift)
{
    const u64 number = number_of_item(load_item(items, size, holder), size, type);
    return (u32)((number ^ (u64)1 << (8 * size - 1)) >> shift) % HOLDER_DIGITS;
}

/* A stable pass, in which each work-item has a piece of the list. */
INLINE void sort_by_digit(u32 size, const GLOBAL u8 *items, rank_set set, u32 shift,
                          const GLOBAL u32 *from, GLOBAL u32 *to, LOCAL u32 *counts,
                          LOCAL u64 *shared)
{
    const u32 piece = divide_up(set.distinct, GROUP_ITEMS), first = item_id() * piece;
    const u32 end = min_u32(first + piece, set.distinct);
    LOCAL u32 *own = counts + item_id(), *stretch = counts + item_id() * HOLDER_DIGITS;
    for (u32 digit = 0; digit < HOLDER_DIGITS; digit++)
        own[digit * GROUP_ITEMS] = 0;
    for (u32 k = first; k < end; k++)
        own[holder_digit(size, items, set.array.type, from[k], shift) * GROUP_ITEMS]++;
    group_barrier();
    u64 sum = 0, total = 0;
    for (u32 k = 0; k < HOLDER_DIGITS; k++)
        sum += stretch[k];
    u32 start = (u32)sum_before(shared, sum, &total);
    for (u32 k = 0; k < HOLDER_DIGITS; k++) {
        const u32 count = stretch[k];
        stretch[k] = start;
        start += count;
    }
    group_barrier();
    for (u32 k = first; k < end; k++)
        to[own[holder_digit(size, items, set.array.type, from[k], shift) * GROUP_ITEMS]++] =
            from[k];
    global_barrier();
}

INLINE void rank_stream(u32 size, const GLOBAL u8 *items, rank_set set, GLOBAL u32 *holders,
                        GLOBAL u32 *spare, GLOBAL u8 *outputs, LOCAL u32 *counts, LOCAL u64 *shared)
{
    for (u32 shift = 0; shift < 8 * size; shift += HOLDER_DIGIT_BITS) {
        GLOBAL u32 *sorted = spare;
        sort_by_digit(size, items, set, shift, holders, sorted, counts, shared);
        spare = holders;
        holders = sorted;
    }
    for (u32 rank = item_id(); rank < set.distinct; rank += GROUP_ITEMS) {
        store_item(outputs + set.values, size, rank, load_item(items, size, holders[rank]));
        store_item(outputs + set.ranks, rank_size(set.distinct), holders[rank], rank);
    }
}

/* A work-group takes a stream. One that was declined has no distinct values. */
KERNEL(GROUP_ITEMS)
rank_holders(const GLOBAL u8 *streams, const GLOBAL rank_set *sets, GLOBAL u32 *holders,
             GLOBAL u32 *spare, GLOBAL u8 *outputs)
{
    LOCAL u32 counts[HOLDER_DIGITS * GROUP_ITEMS];
    LOCAL u64 shared[GROUP_ITEMS];
    const rank_set set = sets[group_id()];
    const item_array array = set.array;
    WITH_ITEM_SIZE(array.type.size, rank_stream(item_size, streams + array.base + array.type.head,
                                                set, holders + array.base / 4,
                                                spare + array.base / 4, outputs, counts, shared));
    if (set.distinct > 0)
        take_loose_bytes(outputs + set.values + set.distinct * array.type.size, streams, array);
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
