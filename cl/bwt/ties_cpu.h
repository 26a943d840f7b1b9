/* Sorts the LMS suffixes by their bytes: a group that ties is split by its next few, depth first.
 *
 * An LMS suffix's *hill* is the text before it, back to the byte before the previous LMS suffix.
 * That is all that the LMS suffix adds to the column, so a group whose hills are equal needs no
 * more sorting. A long repeat is thus compared only from its start. */
#ifndef ST5_CL_BWT_TIES_CPU_H
#define ST5_CL_BWT_TIES_CPU_H

#include "bwt/keys_cpu.h"
#include "bwt/loops_cpu.h"

#define LMS_AHEAD 32U

typedef struct tie_breaker {
    const GLOBAL u8 *text;
    u32 size;
    GLOBAL u32 *lms; /* within a group, the last in the text comes first */
    GLOBAL aliased_u64 *keys;
    GLOBAL u32 *spare;
    GLOBAL tied_group *stack; /* the earliest rows on top */
    u32 pending;
    u64 work; /* in keys sorted */
} tie_breaker;

/* Eight bytes, the first on top, and zeros past the end of the block. */
INLINE u64 key_at(const tie_breaker *ties, u32 position)
{
    const u64 key = reversed_bytes(load_u64(ties->text, position));
    return ties->size - position >= 8 ? key : key & ~(~(u64)0 >> 8 * (ties->size - position));
}

/* Later groups are fetched for, since most are too small to hide their own misses. */
INLINE void fetch_lms(const tie_breaker *ties, const GLOBAL u32 *member, u32 depth)
{
    fetch_early(ties->text + member[LMS_AHEAD] - 4);
    fetch_early(ties->text + member[LMS_AHEAD] + depth + 12);
}

INLINE void push_group(tie_breaker *ties, u32 first, u32 count, u32 depth)
{
    const tied_group group = {first, count, depth};
    ties->stack[ties->pending] = group;
    ties->pending += count > 1;
}

INLINE bool have_equal_hills(tie_breaker *ties, tied_group group)
{
    const GLOBAL u8 *text = ties->text;
    const GLOBAL u32 *members = ties->lms + group.first;
    const u32 earliest = members[group.count - 1];
    if (earliest < 8 || group.depth == 0)
        return false;
    const u64 nearest = load_u64(text, earliest - 8);
    if ((load_u64(text, members[0] - 8) ^ nearest) >> 40) /* a hill has three bytes or more */
        return false;
    u32 previous = earliest - 1;
    while (previous > 0 && text[previous - 1] >= text[previous])
        previous--;
    while (previous > 0 && text[previous - 1] <= text[previous])
        previous--;
    const u32 length = earliest - previous + 1;
    const u32 excess_bits = 64 - 8 * min_u32(length, 8);
    u64 differs = previous == 0;
    u32 i = 0;
    for (; i + 1 < group.count && !differs; i++) {
        fetch_lms(ties, members + i, group.depth);
        differs = (load_u64(text, members[i] - 8) ^ nearest) >> excess_bits;
        for (u32 back = length; back > 8; back -= 8)
            differs |= load_u64(text, members[i] - back) ^ load_u64(text, earliest - back);
    }
    ties->work += (u64)(length / 8) * (i + 8) / 8;
    return !differs;
}

INLINE void order_two(tie_breaker *ties, tied_group group)
{
    GLOBAL u32 *members = ties->lms + group.first;
    const u32 late = members[0], early = members[1];
    fetch_lms(ties, members, group.depth);
    fetch_lms(ties, members + 1, group.depth);
    u32 depth = group.depth;
    while (late + depth + 8 < ties->size &&
           load_u64(ties->text, late + depth) == load_u64(ties->text, early + depth))
        depth += 8;
    const bool swaps = key_at(ties, late + depth) > key_at(ties, early + depth);
    members[swaps] = late;
    members[!swaps] = early;
    ties->work += (depth - group.depth) / 64;
}

/* Puts the group in the order of its sorted keys, and pushes what still ties. */
INLINE void push_ties(tie_breaker *ties, tied_group group, const GLOBAL aliased_u64 *keys,
                      u32 key_bytes)
{
    GLOBAL u32 *members = ties->lms + group.first;
    const u64 number_bits = ~(u64)0 >> 8 * key_bytes;
    u32 end = group.count;
    for (u32 i = group.count - 1; i > 0; i--) {
        members[i] = ties->spare[keys[i] & number_bits];
        const u32 starts = 0U - ((keys[i] ^ keys[i - 1]) > number_bits);
        push_group(ties, group.first + i, (end - i) & starts, group.depth + key_bytes);
        end -= (end - i) & starts;
    }
    members[0] = ties->spare[keys[0] & number_bits];
    push_group(ties, group.first, end, group.depth + key_bytes);
}

INLINE void split_by_keys(tie_breaker *ties, tied_group group, u32 key_bytes)
{
    const GLOBAL u32 *members = ties->lms + group.first;
    const u64 number_bits = ~(u64)0 >> 8 * key_bytes;
    const u64 first = key_at(ties, members[0] + group.depth);
    GLOBAL aliased_u64 *keys = ties->keys, *other = keys + group.count + 3;
    u64 varies = 0;
    for (u32 i = 0; i < group.count; i++) {
        fetch_lms(ties, members + i, group.depth);
        const u64 key = key_at(ties, members[i] + group.depth);
        varies |= key ^ first;
        ties->spare[i] = members[i];
        keys[i] = (key & ~number_bits) | i;
    }
    ties->work += group.count;
    if (varies <= number_bits) {
        push_group(ties, group.first, group.count, group.depth + key_bytes);
    } else if (key_bytes == RANKED_BYTES) {
        rank_keys(keys, group.count, other);
        push_ties(ties, group, other, key_bytes);
    } else {
        push_ties(ties, group, radix_sort_keys(keys, group.count, other, varies), key_bytes);
    }
}

/* For a group too large for the cache. */
INLINE void split_by_pairs(tie_breaker *ties, tied_group group)
{
    GLOBAL u32 *members = ties->lms + group.first;
    GLOBAL u32 *cursors = ties->spare;
    clear_words(cursors, BIGRAMS);
    POLLED_FOR (i, 0, group.count) {
        fetch_early(ties->text + members[i + FETCH_AHEAD] + group.depth);
        const u64 pair = key_at(ties, members[i] + group.depth) >> 48;
        cursors[pair]++;
        ties->keys[i] = pair << 32 | members[i];
    }
    u32 start = group.count;
    POLLED_FOR (i, 0, BIGRAMS) {
        GLOBAL u32 *cursor = cursors + BIGRAMS - 1 - i;
        start -= *cursor;
        push_group(ties, group.first + start, *cursor, group.depth + 2);
        *cursor = start;
    }
    POLLED_FOR (i, 0, group.count) {
        const u32 place = cursors[ties->keys[i] >> 32]++;
        fetch_early(members + place + 16);
        members[place] = (u32)ties->keys[i];
    }
    ties->work += group.count;
}

/* Deep groups are often mostly alike. One pass sets the others aside. */
INLINE bool split_by_majority(tie_breaker *ties, tied_group group)
{
    GLOBAL u32 *members = ties->lms + group.first;
    const u64 usual = key_at(ties, members[group.count / 2] + group.depth);
    if (key_at(ties, members[group.count / 4] + group.depth) != usual ||
        key_at(ties, members[group.count - group.count / 4] + group.depth) != usual)
        return false;
    GLOBAL u32 *lower = (GLOBAL u32 *)ties->keys, *higher = lower + group.count;
    u32 below = 0, equal = 0, above = 0;
    POLLED_FOR (i, 0, group.count) {
        fetch_lms(ties, members + i, group.depth);
        const u32 position = members[i];
        const u64 key = key_at(ties, position + group.depth);
        lower[below] = members[equal] = higher[above] = position;
        below += key < usual;
        equal += key == usual;
        above += key > usual;
    }
    POLLED_FOR (i, 0, below ? equal : 0)
        members[below + equal - 1 - i] = members[equal - 1 - i];
    copy_words(members, lower, below);
    copy_words(members + below + equal, higher, above);
    push_group(ties, group.first + below + equal, above, group.depth);
    push_group(ties, group.first + below, equal, group.depth + 8);
    push_group(ties, group.first, below, group.depth);
    ties->work += group.count / 2;
    return true;
}

/* Returns false if it gives up. `patience` is the work that it may do, in quarters of the block's
 * size. It earns most of that by finishing rows, so that a hopeless block wastes little. */
INLINE bool sort_by_bytes(tie_breaker *ties, u32 count, u32 patience)
{
    const u64 work_per_lms = (u64)ties->size * patience * 64 / count; /* in 256ths */
    push_group(ties, 0, count, 0);
    while (ties->pending > 0 && !is_cancelled()) {
        tied_group group = ties->stack[--ties->pending];
        if (ties->work * 256 >= work_per_lms * (group.first + divide_up(count, 4)))
            return false;
        /* A suffix that has ended is a prefix of the others, and already in its place. */
        for (; group.count > 0 && ties->lms[group.first] + group.depth >= ties->size; group.count--)
            group.first++;
        if (group.count < 2 || have_equal_hills(ties, group))
            continue;
        if (group.count == 2)
            order_two(ties, group);
        else if (group.count <= RANKED_GROUP)
            split_by_keys(ties, group, RANKED_BYTES);
        else if (split_by_majority(ties, group))
            continue;
        else if (group.count <= RADIX_GROUP)
            split_by_keys(ties, group, RADIX_BYTES);
        else
            split_by_pairs(ties, group);
    }
    return true;
}

#endif
