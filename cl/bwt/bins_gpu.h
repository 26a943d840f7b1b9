/* A step of sample sort in local memory, which deals each bucket of a window into bins. One slot in
 * SAMPLE_SLOTS is a sample, and starts two bins: its equals, and the keys up to the next. */
#ifndef ST5_CL_BWT_BINS_GPU_H
#define ST5_CL_BWT_BINS_GPU_H

#include "bwt/keys_gpu.h"

#define COUNTED_KEYS 24U /* a bucket up to this size is one bin */
#define SAMPLE_SLOTS 9U  /* few data have this period */
#define SAMPLES 128U
#define SAMPLE_MASK ((u64)SAMPLES - 1) /* a key's low bits, which tell equal samples apart */
#define KEY_BUNCH 4
#define ITEM_SLOTS (WINDOW_ROWS / GROUP_ITEMS)

#ifdef SHAPE_NVIDIA
#define EACH_SLOT(slot, count)                                                                     \
    NO_UNROLL for (u32 slot = item_id(); slot < (count); slot += GROUP_ITEMS)
#else
/* Every item goes round equally often: PoCL 3.1 miscompiles the plainer loop. */
#define EACH_SLOT(slot, count)                                                                     \
    for (u32 done = 0, slot = item_id(); done < (count); done += GROUP_ITEMS, slot += GROUP_ITEMS) \
        if (slot < (count))
#endif

typedef struct small_bucket {
    u32 depth;
    u16 row; /* from the group's first */
    u16 size;
} __attribute__((aligned(8))) small_bucket;

typedef struct window_memory {
    u64 keys[WINDOW_ROWS + (KEY_BUNCH - 1) * SAMPLE_SLOTS]; /* count_below() reads past the last */
    small_bucket buckets[WINDOW_ROWS / 2]; /* at half its first slot, as each has two or more */
    union {
        u64 samples[SAMPLES];  /* each bucket's, sorted */
        u32 ties[WINDOW_ROWS]; /* at a tie's first slot: see tie_entry() */
    };
    u32 positions[WINDOW_ROWS];
    u32 members[WINDOW_ROWS];
    u32 bin_sizes[SAMPLES]; /* the keys above the sample << 16 | its equals */
    u32 bin_starts[SAMPLES];
    u16 befores[WINDOW_ROWS];
    u16 firsts[WINDOW_ROWS];  /* of each slot's bucket */
    u8 is_mixed[WINDOW_ROWS]; /* at a bucket's first slot */
    u8 is_kept[WINDOW_ROWS];  /* at a tie's */
    u32 kept;
} window_memory;

/* A member is a row's slot, and the range of slots that it has been narrowed to. 0 is no row. */
#define make_member(source, start, size) ((source) | (start) << 10 | (size) << 20)
#define member_source(member) ((member) % WINDOW_ROWS)
#define member_start(member) ((member) / WINDOW_ROWS % WINDOW_ROWS)
#define member_size(member) ((member) >> 20 & 0x7FF)
#define IS_TIE 0x80000000U /* the range's keys are equal */

/* With a tie's size goes the sum of its rows' bytes, and later the slot that it moves to. */
#define tie_entry(value, size) ((value) << 11 | (size))
#define tie_value(entry) ((entry) >> 11)
#define tie_size(entry) ((entry)&0x7FF)

#define sample_from(slot) divide_up(slot, SAMPLE_SLOTS)
#define first_sample(member) sample_from(member_start(member))
#define sample_stop(member) sample_from(member_start(member) + member_size(member))

/* A warp's counts differ, so reading past the last key is cheaper than a second loop. */
INLINE u32 count_below(const LOCAL u64 *keys, u32 stride, u32 count, u64 key)
{
    u32 below = 0;
    NO_UNROLL
    for (i32 left = (i32)count; left > 0; left -= KEY_BUNCH, keys += KEY_BUNCH * stride) {
        UNROLL
        for (i32 i = 0; i < KEY_BUNCH; i++)
            below += (i < left) & (keys[i * stride] < key);
    }
    return below;
}

INLINE void sort_bin_samples(LOCAL window_memory *memory, u32 count)
{
    EACH_SLOT(sample, sample_from(count))
    {
        const u32 member = memory->members[sample * SAMPLE_SLOTS], first = first_sample(member);
        if (member_size(member) > COUNTED_KEYS) {
            const u64 key = memory->keys[sample * SAMPLE_SLOTS];
            memory->samples[first + count_below(memory->keys + first * SAMPLE_SLOTS, SAMPLE_SLOTS,
                                                sample_stop(member) - first, key)] = key;
        }
        memory->bin_sizes[sample] = 0;
    }
    group_barrier();
}

/* Returns a member whose start is the sample, and whose size is how many joined the bin earlier.
 * The least sample takes the keys below it too, and so has no bin for its equals. */
INLINE u32 join_bin(LOCAL window_memory *memory, u32 member, u64 key)
{
    u32 sample = first_sample(member);
    for (u32 left = sample_stop(member) - sample; left > 1; left -= left / 2)
        sample += memory->samples[sample + left / 2] <= (key | SAMPLE_MASK) ? left / 2 : 0;
    const bool is_equal =
        (sample > first_sample(member)) & ((memory->samples[sample] ^ key) <= SAMPLE_MASK);
    const u32 earlier = atomic_add(&memory->bin_sizes[sample], is_equal ? 1 : 1 << 16);
    return is_equal ? make_member(1, sample, earlier & 0xFFFF) | IS_TIE
                    : make_member(1, sample, earlier >> 16);
}

/* Also clears the flags, and `ties` in place of the samples. */
INLINE void place_bins(LOCAL window_memory *memory, u32 count)
{
    EACH_SLOT(sample, sample_from(count))
    {
        const u32 member = memory->members[sample * SAMPLE_SLOTS];
        u32 sizes = 0;
#pragma unroll 4
        for (u32 other = member ? first_sample(member) : sample; other < sample; other++)
            sizes += memory->bin_sizes[other];
        memory->bin_starts[sample] = member_start(member) + (sizes >> 16) + (sizes & 0xFFFF);
    }
    UNROLL
    for (u32 slot = 0; slot < WINDOW_ROWS; slot += GROUP_ITEMS) {
        memory->ties[slot + item_id()] = 0;
        memory->is_mixed[slot + item_id()] = memory->is_kept[slot + item_id()] = 0;
    }
    group_barrier();
}

INLINE void enter_bin(LOCAL window_memory *memory, u32 source, u32 joined, u64 key)
{
    const u32 sizes = memory->bin_sizes[member_start(joined)], equals = sizes & 0xFFFF;
    const u32 start = memory->bin_starts[member_start(joined)] + (joined & IS_TIE ? 0 : equals);
    const u32 slot = start + member_size(joined);
    memory->keys[slot] = key;
    memory->members[slot] =
        make_member(source, start, joined & IS_TIE ? equals : sizes >> 16) | (joined & IS_TIE);
    if (joined & IS_TIE && slot == start)
        memory->ties[start] = tie_entry(memory->befores[source] * equals, equals);
}

/* Moves keys and members. A bin of equals is a tie already, and gets the entry that it would have
 * if all its bytes were the first one. */
INLINE void deal_into_bins(LOCAL window_memory *memory, u32 count)
{
    sort_bin_samples(memory, count);
    u64 keys[ITEM_SLOTS];
    u32 joined[ITEM_SLOTS];
    UNROLL
    for (u32 k = 0, slot = item_id(); k < ITEM_SLOTS; k++, slot += GROUP_ITEMS) {
        const u32 member = slot < count ? memory->members[slot] : 0;
        keys[k] = joined[k] = 0;
        if (member_size(member) > COUNTED_KEYS) {
            keys[k] = memory->keys[slot];
            joined[k] = join_bin(memory, member, keys[k]);
        }
    }
    group_barrier();
    place_bins(memory, count);
    UNROLL
    for (u32 k = 0, slot = item_id(); k < ITEM_SLOTS; k++, slot += GROUP_ITEMS)
        if (joined[k])
            enter_bin(memory, slot, joined[k], keys[k]);
    group_barrier();
}

#endif
