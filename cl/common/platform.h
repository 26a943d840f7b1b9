/* What differs between a GPU, an OpenCL CPU device and plain C, for the kernels that run on all
 * three. One of SHAPE_NVIDIA, SHAPE_PORTABLE and SHAPE_CPU is defined; plain C is SHAPE_CPU. */
#ifndef ST5_CL_PLATFORM_H
#define ST5_CL_PLATFORM_H

#include "common/layout.h"

#ifdef __OPENCL_VERSION__

#define KERNEL(items) __kernel __attribute__((reqd_work_group_size(items, 1, 1))) void
#define LOCAL __local
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define group_id() ((u32)get_group_id(0))
#define item_id() ((u32)get_local_id(0))
#define count_ones(word) ((u32)popcount((u64)(word)))
#define leading_zeros(word) ((u32)clz((u64)(word)))
#define trailing_zeros(word) count_ones(~(u64)(word) & ((u64)(word)-1))
#define global_add(target, value) atomic_add(target, value)
#define global_or(target, value) atomic_or(target, value)

#ifdef SHAPE_NVIDIA

/* Each nibble of `choices` picks one of the eight bytes. The compiler would shift and mask. */
INLINE u32 pick_bytes(u32 low, u32 high, u32 choices)
{
    u32 picked;
    __asm__("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(low), "r"(high), "r"(choices));
    return picked;
}

INLINE u64 reversed_bytes(u64 word)
{
    return upsample(pick_bytes((u32)word, 0, 0x0123), pick_bytes((u32)(word >> 32), 0, 0x0123));
}

#else
#define reversed_bytes(word) as_ulong(as_uchar8(word).s76543210)
#endif

INLINE void global_min(GLOBAL u32 *target, u32 value)
{
#ifdef SHAPE_NVIDIA
    /* Atomics on one word take turns. A word that is read too early is only too high. */
    if (*target <= value)
        return;
#endif
    atomic_min(target, value);
}

INLINE bool is_cancelled(void)
{
    return false;
}

#else

#include <stdatomic.h>
#include <string.h>

#define SHAPE_CPU
#define GROUP_ITEMS 1
#define KERNEL(items) static void
#define LOCAL
#define UNROLL _Pragma("GCC unroll 16")
#define NO_UNROLL
static _Thread_local u32 current_group __attribute__((unused));
static _Thread_local const atomic_bool *current_cancel __attribute__((unused));
/* A long kernel asks now and then, and may leave its output unfinished. */
#define is_cancelled() atomic_load_explicit(current_cancel, memory_order_relaxed)
#define group_id() current_group
#define item_id() 0U
#define count_ones(word) ((u32)__builtin_popcountll(word))
#define leading_zeros(word) ((u32)__builtin_clzll(word))
#define trailing_zeros(word) ((u32)__builtin_ctzll(word))
#define reversed_bytes(word) __builtin_bswap64(word)
#define global_add(target, value) __atomic_fetch_add(target, value, __ATOMIC_RELAXED)
#define global_or(target, value) __atomic_fetch_or(target, value, __ATOMIC_RELAXED)

INLINE void global_min(u32 *target, u32 value)
{
    u32 seen = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (value < seen && !__atomic_compare_exchange_n(target, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

#endif

typedef u64 __attribute__((may_alias)) aliased_u64;

/* fetch_far() stops at the second-level cache, where a Xeon can have more misses under way. */
#if defined __x86_64__ || defined __aarch64__
#define fetch_early(address) __builtin_prefetch(address)
#define fetch_far(address) __builtin_prefetch(address, 0, 2)
#else
#define fetch_early(address) ((void)(address))
#define fetch_far(address) ((void)(address))
#endif

/* The top bit of each byte that is not zero. */
INLINE u64 nonzero_bytes(u64 word)
{
    const u64 low_bits = 0x7F7F7F7F7F7F7F7FUL;
    return (((word & low_bits) + low_bits) | word) & ~low_bits;
}

/* Bit k is the low bit of byte k. */
INLINE u32 low_bits_of_bytes(u64 word)
{
    return (u32)((word & 0x0101010101010101UL) * 0x0102040810204080UL >> 56);
}

#ifdef SHAPE_CPU

#define UNROLL_ON_GPU
#define group_barrier() ((void)0)
#define global_barrier() ((void)0)
#define local_add(target, value) (*(target) += (value))
#define local_or(target, value) (*(target) |= (value))
#define local_min(target, value) (*(target) = min_u32(*(target), value))

typedef struct {
    u64 value;
} __attribute__((packed, may_alias)) unaligned_u64;

INLINE u64 load_u64(const GLOBAL u8 *base, u32 offset)
{
    return ((const GLOBAL unaligned_u64 *)(base + offset))->value;
}

INLINE void store_u64(GLOBAL u8 *base, u32 offset, u64 value)
{
    ((GLOBAL unaligned_u64 *)(base + offset))->value = value;
}

#else

#define UNROLL_ON_GPU UNROLL /* keeps small arrays in registers */
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define global_barrier() barrier(CLK_GLOBAL_MEM_FENCE)
#define local_add(target, value) atomic_add(target, value)
#define local_or(target, value) atomic_or(target, value)
#define local_min(target, value) atomic_min(target, value)

/* GPUs load only aligned words, so `base` must be aligned. Reads up to 11 bytes from `offset`. */
INLINE u64 load_u64(const GLOBAL u8 *base, u32 offset)
{
    const GLOBAL u32 *words = (const GLOBAL u32 *)base + (offset >> 2);
    const u32 shift = (offset & 3) * 8;
    const u32 first = words[0], second = words[1], third = words[2];
    return upsample((u32)(upsample(third, second) >> shift),
                    (u32)(upsample(second, first) >> shift));
}

/* The address must be aligned. */
INLINE void store_u64(GLOBAL u8 *base, u32 offset, u64 value)
{
    *(GLOBAL u64 *)(base + offset) = value;
}

#endif

#endif
