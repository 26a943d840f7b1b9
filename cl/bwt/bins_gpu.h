/* Sorts each bucket of a window by its keys, which all differ, in local memory.
 *
 * The buckets fill the first `count` slots. None has fewer than two rows, so its facts lie at half
 * its first slot. */
#ifndef ST5_CL_BWT_BINS_GPU_H
#define ST5_CL_BWT_BINS_GPU_H

#include "bwt/keys_gpu.h"

#define COUNTED_KEYS 32U /* a larger bucket is first dealt into bins */
#define BIN_SLOTS 8U     /* one slot in so many starts a bin */
#define BINS (WINDOW_ROWS / BIN_SLOTS)
#define ITEM_SLOTS (WINDOW_ROWS / GROUP_ITEMS)
#define NOWHERE 0xFFFFU

#ifdef SHAPE_NVIDIA
#define EACH_SLOT(slot, count)                                                                     \
    _Pragma("unroll 1") for (u32 slot = item_id(); slot < (count); slot += GROUP_ITEMS)
#else
/* Every item goes round equally often: PoCL 3.1 miscompiles the plainer loop. */
#define EACH_SLOT(slot, count)                                                                     \
    for (u32 done = 0, slot = item_id(); done < (count); done += GROUP_ITEMS, slot += GROUP_ITEMS) \
        if (slot < (count))
#endif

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
            u32 bin_sizes[BINS];
            u32 bin_starts[BINS];
        };
    };
    u8 befores[WINDOW_ROWS];
    u32 count;
    u32 has_bins;
} window_memory;

INLINE u32 sampled_slot(u32 bin)
{
    return bin * BIN_SLOTS + (bin * bin * 0x9E3779B1U >> 24) % BIN_SLOTS;
}

/* The first bin whose sample is not before this slot. */
INLINE u32 bin_from(u32 slot)
{
    return slot / BIN_SLOTS + (sampled_slot(slot / BIN_SLOTS) < slot);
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
INLINE void sort_bin_samples(LOCAL window_memory *memory, u32 count)
{
    LOCAL u64 *samples = memory->keys[1];
    EACH_SLOT(bin, bin_from(count))
    {
        const u32 first = memory->firsts[sampled_slot(bin)];
        const u32 stop = bin_from(first + memory->sizes[first / 2]);
        samples[BINS + place_among(samples, bin_from(first), stop, samples[bin])] = samples[bin];
        memory->bin_sizes[bin] = 0;
    }
    group_barrier();
}

/* A step of sample sort, from side 0 to side 1. Leaves in `ids` each slot's bin, or NOWHERE. */
INLINE void deal_into_bins(LOCAL window_memory *memory, u32 count)
{
    sort_bin_samples(memory, count);
    u32 dealt[ITEM_SLOTS]; /* the bin << 16 | the place in it */
    UNROLL
    for (u32 k = 0; k < ITEM_SLOTS; k++) {
        const u32 slot = k * GROUP_ITEMS + item_id();
        const u32 first = memory->firsts[min(slot, count - 1)], size = memory->sizes[first / 2];
        u32 bin = NOWHERE, place = slot;
        if (slot < count && size > COUNTED_KEYS) {
            bin = search_keys(memory->keys[1] + BINS, bin_from(first), bin_from(first + size),
                              memory->keys[0][slot]);
            place = atomic_inc(&memory->bin_sizes[bin]);
        }
        dealt[k] = bin << 16 | place;
    }
    group_barrier();
    EACH_SLOT(bin, bin_from(count))
    {
        u32 start = memory->firsts[sampled_slot(bin)];
#pragma unroll 4
        for (u32 other = bin_from(start); other < bin; other++)
            start += memory->bin_sizes[other];
        memory->bin_starts[bin] = start;
    }
    group_barrier();
    UNROLL
    for (u32 k = 0; k < ITEM_SLOTS; k++) {
        const u32 slot = k * GROUP_ITEMS + item_id(), bin = dealt[k] >> 16;
        if (slot < count) {
            const u32 place = (dealt[k] & 0xFFFF) + (bin == NOWHERE ? 0 : memory->bin_starts[bin]);
            memory->keys[1][place] = memory->keys[0][slot];
            memory->ids[place] = (u16)bin;
        }
    }
    group_barrier();
}

/* Sorts each bin, or bucket without bins, from `side` to the other. */
INLINE void sort_by_counting(LOCAL window_memory *memory, u32 side, u32 count)
{
    EACH_SLOT(slot, count)
    {
        const u32 bin = side ? memory->ids[slot] : NOWHERE;
        const u32 start = bin == NOWHERE ? memory->firsts[slot] : memory->bin_starts[bin];
        const u32 size = bin == NOWHERE ? memory->sizes[start / 2] : memory->bin_sizes[bin];
        const u64 key = memory->keys[side][slot];
        memory->keys[side ^ 1][place_among(memory->keys[side], start, start + size, key)] = key;
    }
    group_barrier();
}

#endif
