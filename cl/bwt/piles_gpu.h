/* Sorts each bucket of a window by its keys, which all differ, in local memory.
 *
 * The buckets fill the first `count` slots. None has fewer than two rows, so its facts lie at half
 * its first slot. */
#ifndef ST5_CL_BWT_PILES_GPU_H
#define ST5_CL_BWT_PILES_GPU_H

#include "bwt/keys_gpu.h"

#define COUNTED_KEYS 32U /* a larger bucket is first dealt into piles */
#define PILE_SLOTS 8U    /* one slot in so many starts a pile */
#define PILES (WINDOW_ROWS / PILE_SLOTS)
#define ITEM_SLOTS (WINDOW_ROWS / GROUP_ITEMS)
#define NOWHERE 0xFFFFU

/* Every item goes round equally often: PoCL 3.1 miscompiles the plainer loop. */
#define EACH_SLOT(slot, count)                                                                     \
    for (u32 done = 0, slot = item_id(); done < (count); done += GROUP_ITEMS, slot += GROUP_ITEMS) \
        if (slot < (count))

typedef struct window_memory {
    u64 keys[2][WINDOW_ROWS]; /* the half that is not sorted then holds the ties */
    u32 positions[WINDOW_ROWS];
    u32 depths[WINDOW_ROWS / 2];
    u16 sizes[WINDOW_ROWS / 2];
    u16 rows[WINDOW_ROWS / 2]; /* in the window */
    u16 ids[WINDOW_ROWS];
    u16 firsts[WINDOW_ROWS];
    union {
        u16 moves[WINDOW_ROWS]; /* at a tie's first slot: IS_MIXED, then where it goes or NOWHERE */
        struct {
            u32 pile_sizes[PILES];
            u32 pile_starts[PILES];
        };
    };
    u8 befores[WINDOW_ROWS];
    u32 count;
    u32 has_piles;
} window_memory;

INLINE u32 sampled_slot(u32 pile)
{
    return pile * PILE_SLOTS + (pile * pile * 0x9E3779B1U >> 24) % PILE_SLOTS;
}

/* The first pile whose sample is not before this slot. */
INLINE u32 pile_from(u32 slot)
{
    return slot / PILE_SLOTS + (sampled_slot(slot / PILE_SLOTS) < slot);
}

/* The last place from `start` and before `stop` whose key is not above `key`, or else `start`. */
INLINE u32 search_keys(const LOCAL u64 *keys, u32 start, u32 stop, u64 key)
{
    for (u32 size = stop - start; size > 1; size -= size / 2)
        start += keys[start + size / 2] <= key ? size / 2 : 0;
    return start;
}

/* Where `key` belongs among keys that all differ. */
INLINE u32 place_among(const LOCAL u64 *keys, u32 start, u32 stop, u64 key)
{
    u32 place = start;
#pragma unroll 4
    for (u32 other = start; other < stop; other++)
        place += keys[other] < key;
    return place;
}

/* Sorts each bucket's samples into side 1, after the unsorted ones. */
INLINE void sort_pile_samples(LOCAL window_memory *memory, u32 count)
{
    LOCAL u64 *samples = memory->keys[1];
    EACH_SLOT(pile, pile_from(count))
    {
        const u32 first = memory->firsts[sampled_slot(pile)];
        const u32 stop = pile_from(first + memory->sizes[first / 2]);
        samples[PILES + place_among(samples, pile_from(first), stop, samples[pile])] =
            samples[pile];
        memory->pile_sizes[pile] = 0;
    }
    group_barrier();
}

/* A step of sample sort, from side 0 to side 1. Leaves in `ids` each slot's pile, or NOWHERE. */
INLINE void deal_into_piles(LOCAL window_memory *memory, u32 count)
{
    sort_pile_samples(memory, count);
    u32 dealt[ITEM_SLOTS]; /* the pile << 16 | the place in it */
    UNROLL
    for (u32 k = 0; k < ITEM_SLOTS; k++) {
        const u32 slot = k * GROUP_ITEMS + item_id();
        const u32 first = memory->firsts[min(slot, count - 1)], size = memory->sizes[first / 2];
        u32 pile = NOWHERE, place = slot;
        if (slot < count && size > COUNTED_KEYS) {
            pile = search_keys(memory->keys[1] + PILES, pile_from(first), pile_from(first + size),
                               memory->keys[0][slot]);
            place = atomic_inc(&memory->pile_sizes[pile]);
        }
        dealt[k] = pile << 16 | place;
    }
    group_barrier();
    EACH_SLOT(pile, pile_from(count))
    {
        u32 start = memory->firsts[sampled_slot(pile)];
#pragma unroll 4
        for (u32 other = pile_from(start); other < pile; other++)
            start += memory->pile_sizes[other];
        memory->pile_starts[pile] = start;
    }
    group_barrier();
    UNROLL
    for (u32 k = 0; k < ITEM_SLOTS; k++) {
        const u32 slot = k * GROUP_ITEMS + item_id(), pile = dealt[k] >> 16;
        if (slot < count) {
            const u32 place =
                (dealt[k] & 0xFFFF) + (pile == NOWHERE ? 0 : memory->pile_starts[pile]);
            memory->keys[1][place] = memory->keys[0][slot];
            memory->ids[place] = (u16)pile;
        }
    }
    group_barrier();
}

/* Sorts each pile, or bucket without piles, from `side` to the other. */
INLINE void sort_by_counting(LOCAL window_memory *memory, u32 side, u32 count)
{
    EACH_SLOT(slot, count)
    {
        const u32 pile = side ? memory->ids[slot] : NOWHERE;
        const u32 start = pile == NOWHERE ? memory->firsts[slot] : memory->pile_starts[pile];
        const u32 size = pile == NOWHERE ? memory->sizes[start / 2] : memory->pile_sizes[pile];
        const u64 key = memory->keys[side][slot];
        memory->keys[side ^ 1][place_among(memory->keys[side], start, start + size, key)] = key;
    }
    group_barrier();
}

#endif
