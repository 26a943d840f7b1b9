/* Sorts each stream's holders by their values, a digit to a pass. `parts` work-groups share a list,
 * and each work-item has a piece of its group's part. */
#include "items/item.h"

#ifdef SHAPE_CPU
#define HOLDER_DIGITS (1U << CPU_HOLDER_BITS)
#else
#define HOLDER_DIGITS (1U << GPU_HOLDER_BITS)
#endif

#define EARLY_HOLDERS 16U /* within BUFFER_SLACK */

typedef struct holder_sort {
    u64 shared[GROUP_ITEMS];
    u32 counts[HOLDER_DIGITS * GROUP_ITEMS]; /* by digit, and then by work-item */
    u32 in_other_parts[HOLDER_DIGITS];
    u32 in_earlier_parts[HOLDER_DIGITS];
} holder_sort;

INLINE item_range piece_of_holders(u32 distinct, u32 parts)
{
    const u32 size = divide_up(distinct, parts * GROUP_ITEMS);
    const u32 first = (group_id() % parts * GROUP_ITEMS + item_id()) * size;
    const item_range piece = {first, min_u32(first + size, distinct)};
    return piece;
}

/* Advances the counter of each holder's digit. With `to`, that is where the holder goes. */
INLINE void pass_piece(u32 size, const GLOBAL u8 *streams, item_array array, item_range piece,
                       u32 shift, const GLOBAL u32 *from, GLOBAL u32 *to, LOCAL u32 *own)
{
    const GLOBAL u8 *items = streams + array.base + array.type.head;
    for (u32 k = array.base / 4 + piece.first; k < array.base / 4 + piece.end; k++) {
        fetch_early(items + (size_t)from[k + EARLY_HOLDERS] * size);
        const u64 number = number_of_item(load_item(items, size, from[k]), size, array.type);
        const u32 digit = (u32)((number ^ (u64)1 << (8 * size - 1)) >> shift) % HOLDER_DIGITS;
        const u32 place = own[digit * GROUP_ITEMS]++;
        if (to)
            to[array.base / 4 + place] = from[k];
    }
}

INLINE void count_piece(LOCAL holder_sort *sort, const GLOBAL u8 *streams, rank_set set, u32 parts,
                        u32 shift, const GLOBAL u32 *from)
{
    for (u32 digit = 0; digit < HOLDER_DIGITS; digit++)
        sort->counts[digit * GROUP_ITEMS + item_id()] = 0;
    WITH_ITEM_SIZE(set.array.type.size,
                   pass_piece(item_size, streams, set.array, piece_of_holders(set.distinct, parts),
                              shift, from, 0, sort->counts + item_id()));
    group_barrier();
}

/* Needed only for several parts. */
KERNEL(GROUP_ITEMS)
tally_holders(const GLOBAL u8 *streams, const GLOBAL rank_set *sets, u32 parts, u32 shift,
              const GLOBAL u32 *from, GLOBAL u32 *tallies)
{
    LOCAL holder_sort sort;
    count_piece(&sort, streams, sets[group_id() / parts], parts, shift, from);
    for (u32 digit = item_id(); digit < HOLDER_DIGITS; digit += GROUP_ITEMS) {
        u32 sum = 0;
        for (u32 item = 0; item < GROUP_ITEMS; item++)
            sum += sort.counts[digit * GROUP_ITEMS + item];
        tallies[group_id() * HOLDER_DIGITS + digit] = sum;
    }
}

/* Turns each count into the place of the first holder that it counted. */
INLINE void place_pieces_of_holders(LOCAL holder_sort *sort, u32 parts, const GLOBAL u32 *tallies)
{
    const u32 own = group_id(), first = own - own % parts;
    for (u32 digit = item_id(); digit < HOLDER_DIGITS; digit += GROUP_ITEMS) {
        u32 others = 0, earlier = 0;
        for (u32 group = first; group < first + parts; group++) {
            const u32 tally = group == own ? 0 : tallies[group * HOLDER_DIGITS + digit];
            others += tally;
            earlier += group < own ? tally : 0;
        }
        sort->in_other_parts[digit] = others;
        sort->in_earlier_parts[digit] = earlier;
    }
    LOCAL u32 *counts = sort->counts + item_id() * HOLDER_DIGITS;
    u64 sum = 0, total = 0;
    for (u32 k = 0; k < HOLDER_DIGITS; k++)
        sum += counts[k];
    u32 start = (u32)sum_before(sort->shared, sum, &total);
    for (u32 k = 0; k < HOLDER_DIGITS; k++) {
        const u32 count = counts[k];
        counts[k] = start;
        start += count;
    }
    group_barrier();
    for (u32 digit = 0, lower = 0; digit < HOLDER_DIGITS; lower += sort->in_other_parts[digit++])
        sort->counts[digit * GROUP_ITEMS + item_id()] += lower + sort->in_earlier_parts[digit];
}

KERNEL(GROUP_ITEMS)
sort_holders(const GLOBAL u8 *streams, const GLOBAL rank_set *sets, u32 parts, u32 shift,
             const GLOBAL u32 *from, const GLOBAL u32 *tallies, GLOBAL u32 *to)
{
    LOCAL holder_sort sort;
    const rank_set set = sets[group_id() / parts];
    count_piece(&sort, streams, set, parts, shift, from);
    place_pieces_of_holders(&sort, parts, tallies);
    WITH_ITEM_SIZE(set.array.type.size,
                   pass_piece(item_size, streams, set.array, piece_of_holders(set.distinct, parts),
                              shift, from, to, sort.counts + item_id()));
}
