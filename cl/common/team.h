/* A team is a small work-group that moves through one slice together: 32 items on a GPU, one on
 * a CPU. Every item must reach each call. `shared` is local memory of TEAM_ITEMS words. */
#ifndef ST5_CL_TEAM_H
#define ST5_CL_TEAM_H

#include "common/platform.h"

#if defined SHAPE_CPU

#define TEAM_ITEMS 1

INLINE u32 team_min(LOCAL u32 *shared, u32 value)
{
    shared[0] = value;
    return shared[0];
}

/* Returns the sum over the earlier items, and adds the sum over all to `total`. */
INLINE u32 team_scan(LOCAL u32 *shared, u32 value, u32 *total)
{
    *total += team_min(shared, value);
    return 0;
}

#elif defined SHAPE_NVIDIA

#define TEAM_ITEMS 32

INLINE u32 team_min(LOCAL u32 *shared, u32 value)
{
    (void)shared;
    UNROLL
    for (u32 step = 16; step > 0; step >>= 1) {
        u32 other;
        __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;"
                         : "=r"(other)
                         : "r"(value), "r"(step));
        value = min(value, other);
    }
    return value;
}

/* The value that another item of the warp holds. */
INLINE u32 warp_read(u32 value, u32 item)
{
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(item));
    return value;
}

INLINE u32 warp_ballot(bool holds)
{
    u32 votes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(votes)
                     : "r"((u32)holds));
    return votes;
}

/* Inclusive, over one warp of a work-group of any size. */
INLINE u32 warp_scan(u32 value)
{
    UNROLL
    for (u32 step = 1; step < 32; step <<= 1) {
        u32 other;
        __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;"
                         : "=r"(other)
                         : "r"(value), "r"(step));
        value += (item_id() & 31) >= step ? other : 0;
    }
    return value;
}

INLINE u32 team_scan(LOCAL u32 *shared, u32 value, u32 *total)
{
    (void)shared;
    const u32 inclusive = warp_scan(value);
    *total += warp_read(inclusive, 31);
    return inclusive - value;
}

#else

#define TEAM_ITEMS 32

INLINE void team_share(LOCAL u32 *shared, u32 value)
{
    group_barrier();
    shared[item_id()] = value;
    group_barrier();
}

INLINE u32 team_min(LOCAL u32 *shared, u32 value)
{
    team_share(shared, value);
    for (u32 item = 0; item < TEAM_ITEMS; item++)
        value = min(value, shared[item]);
    return value;
}

INLINE u32 team_scan(LOCAL u32 *shared, u32 value, u32 *total)
{
    team_share(shared, value);
    u32 before = 0;
    for (u32 item = 0; item < TEAM_ITEMS; item++) {
        before += item < item_id() ? shared[item] : 0;
        *total += shared[item];
    }
    return before;
}

#endif

/* The two spans must not overlap. */
INLINE void team_copy(GLOBAL u8 *target, u32 to, const GLOBAL u8 *source, u32 from, u32 size)
{
#ifndef __OPENCL_VERSION__
    memcpy(target + to, source + from, size);
#else
    const u32 head = min_u32(size, (0U - to) & 7);
    const u32 tail = size - ((size - head) & 7);
    for (u32 i = item_id(); i < head; i += TEAM_ITEMS)
        target[to + i] = source[from + i];
    for (u32 i = head + 8 * item_id(); i < tail; i += 8 * TEAM_ITEMS)
        store_u64(target, to + i, load_u64(source, from + i));
    for (u32 i = tail + item_id(); i < size; i += TEAM_ITEMS)
        target[to + i] = source[from + i];
#endif
}

#endif
