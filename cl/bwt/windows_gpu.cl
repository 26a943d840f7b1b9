/* Finishes small buckets in local memory.
 *
 * A window has a slot for each of its rows. A step gives them keys, and finds the ties in each
 * bucket. The mixed ties are kept in the first slots, as the next step's buckets, and the other
 * rows are closed. New rows then fill the window up, so that the few that take many steps hold up
 * none. */
#include "bwt/bins_gpu.h"

#define STEP_BYTES 16384U /* that a step may compare, over all its rows */
#define MOST_REACH 512U
#define CODE_BITS 12U
#define IS_SUFFIX_0 0x100U /* with the byte before, so that it differs from all */

typedef struct window_job {
    const GLOBAL u8 *text;
    const GLOBAL u32 *ranks;
    GLOBAL u32 *positions;
    GLOBAL u8 *befores;
    GLOBAL u32 *marks;
    GLOBAL u32 *index;
    block_span block;
    u32 start; /* the group's first row */
    u32 kind;  /* of a bucket's first step. The others use a pivot. */
    u32 rank_depth;
    bool is_doubling;
} window_job;

/* Rows that need no sorting take slots too, but their bucket is not mixed. */
INLINE void load_rows(LOCAL window_memory *memory, window_job job, u32 kept, u32 start, u32 count)
{
    EACH_SLOT(i, count)
    {
        const u32 row = start + i, slot = kept + i;
        const u32 mark = job.marks[row], position = job.positions[row], before = job.befores[row];
        const u32 distance = distance_of(mark), first = slot - distance;
        const bool goes_on = distance_of(job.marks[row + (i + 1 < count)]) > distance;
        const bool differs = job.befores[row - (i > 0)] != before;
        const bool is_suffix_0 = position == job.block.start;
        memory->positions[slot] = position;
        memory->befores[slot] = (u16)(before | (is_suffix_0 ? IS_SUFFIX_0 : 0));
        memory->firsts[slot] = (u16)first;
        if (goes_on && !distance) {
            memory->buckets[first / 2].depth = mark & MARK_VALUE;
            memory->buckets[first / 2].row = (u16)(row - job.start);
        }
        if (distance && !goes_on)
            memory->buckets[first / 2].size = (u16)(distance + 1);
        if (distance ? differs | is_suffix_0 | job.is_doubling : goes_on & is_suffix_0)
            memory->is_mixed[first] = true;
        if (is_suffix_0 && mark & MARK_SMALL)
            *job.index = row - job.block.start + 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* A bit for "the suffix has not run out", and then one of keys_gpu.h's, or else its length. */
INLINE u64 window_key(window_job job, u32 kind, u32 position, u32 pivot, u32 depth, u32 reach)
{
    const u32 end = job.block.start + job.block.size, at = position + depth;
    u64 key;
    if (kind == BY_TEXT) {
        key = text_key(job.text, at, end);
    } else if (kind == BY_RANK) {
        key = rank_key(job.ranks, job.block, position, depth);
    } else {
        const u32 limit = min(reach, sub_sat(end, max(at, pivot + depth)));
        const u32 matched = first_difference(job.text, at, pivot + depth, limit);
        key = pivot_key(job.text, at, end, pivot_code(job.text, at, pivot + depth, matched, limit),
                        CODE_BITS);
    }
    return at < end ? (u64)1 << 63 | (key >> 1 & ~SAMPLE_MASK) : (u64)(end - position) * SAMPLES;
}

#define kind_at(slot, kept, job) ((slot) < (kept) ? BY_PIVOT : (job).kind)

INLINE void write_keys(LOCAL window_memory *memory, window_job job, u32 kept, u32 count)
{
    const u32 reach = min(STEP_BYTES / max(kept, 1U), MOST_REACH);
    EACH_SLOT(slot, count)
    {
        const u32 first = memory->firsts[slot];
        u32 member = 0;
        if (memory->is_mixed[first]) {
            const small_bucket bucket = memory->buckets[first / 2];
            memory->keys[slot] =
                window_key(job, kind_at(slot, kept, job), memory->positions[slot],
                           memory->positions[first + bucket.size / 2], bucket.depth, reach) |
                slot / SAMPLE_SLOTS;
            member = make_member(slot, first, (u32)bucket.size);
        }
        memory->members[slot] = member;
    }
    if (item_id() == 0)
        memory->kept = 0;
    group_barrier();
}

/* Narrows each member to its tie. Its size is then one more than its place there. */
INLINE void find_ties(LOCAL window_memory *memory, window_job job, u32 count)
{
    EACH_SLOT(slot, count)
    {
        const u32 member = memory->members[slot];
        if (member) {
            const u32 before = memory->befores[member_source(member)];
            u32 first = member_start(member), place = slot - first, tie;
            if (member & IS_TIE) {
                tie = memory->ties[first];
            } else {
                first += count_below(memory->keys + first, 1, member_size(member),
                                     memory->keys[slot] & ~SAMPLE_MASK);
                tie = atomic_add(&memory->ties[first], tie_entry(before, 1));
                place = tie_size(tie);
            }
            /* The first row with another byte finds the sum wrong. */
            if (place && (tie_value(tie) != before * tie_size(tie) || job.is_doubling))
                memory->is_kept[first] = true;
            memory->members[slot] = make_member(member_source(member), first, place + 1);
        }
    }
    group_barrier();
}

INLINE void close_row(window_job job, u32 row, u32 position, u32 before)
{
    job.befores[row] = (u8)before;
    job.marks[row] = MARK_MOVED;
    if (job.is_doubling)
        job.positions[row] = position;
    if (before & IS_SUFFIX_0)
        *job.index = row - job.block.start + 1;
}

/* Finds slots for the mixed tie at `first`. The bucket that it will be waits in this slot's key. */
INLINE void keep_tie(LOCAL window_memory *memory, window_job job, u32 kind, u32 slot, u32 first,
                     small_bucket bucket)
{
    const u64 key = memory->keys[slot] << 1;
    const u32 size = tie_size(memory->ties[first]);
    const u32 gain = depth_gain(kind, key & ~(2 * SAMPLE_MASK), key | 2 * SAMPLE_MASK | 1,
                                CODE_BITS, job.rank_depth);
    memory->ties[first] = tie_entry(atomic_add(&memory->kept, size), size);
    memory->keys[slot] = upsample(size << 16 | bucket.row, deepen(bucket.depth, gain));
}

INLINE void keep_row(LOCAL window_memory *memory, u32 slot, u32 position, u32 before)
{
    const u32 member = memory->members[slot], place = member_size(member) - 1;
    const u32 first = tie_value(memory->ties[member_start(member)]), target = first + place;
    memory->positions[target] = position;
    memory->befores[target] = (u16)before;
    memory->firsts[target] = (u16)first;
    if (place == 0) {
        const u64 facts = memory->keys[slot];
        const small_bucket bucket = {(u32)facts, (u16)(facts >> 32), (u16)(facts >> 48)};
        memory->buckets[first / 2] = bucket;
        memory->is_mixed[first] = true;
    }
}

/* Keeps the mixed ties and closes the other rows. Returns how many it keeps. */
INLINE u32 settle_ties(LOCAL window_memory *memory, window_job job, u32 kept, u32 count)
{
    u32 positions[ITEM_SLOTS], befores[ITEM_SLOTS];
    UNROLL
    for (u32 k = 0, slot = item_id(); k < ITEM_SLOTS; k++, slot += GROUP_ITEMS) {
        const u32 member = slot < count ? memory->members[slot] : 0;
        positions[k] = befores[k] = ~0U;
        if (member) {
            const u32 first = member_start(member), place = member_size(member) - 1;
            const u32 position = memory->positions[member_source(member)];
            const u32 before = memory->befores[member_source(member)];
            small_bucket bucket = memory->buckets[memory->firsts[slot] / 2];
            bucket.row += first - memory->firsts[slot];
            if (!memory->is_kept[first]) {
                close_row(job, job.start + bucket.row + place, position, before);
            } else {
                positions[k] = position;
                befores[k] = before;
                if (place == 0)
                    keep_tie(memory, job, kind_at(slot, kept, job), slot, first, bucket);
            }
        }
    }
    group_barrier();
    UNROLL
    for (u32 k = 0, slot = item_id(); k < ITEM_SLOTS; k++, slot += GROUP_ITEMS)
        if (befores[k] != ~0U)
            keep_row(memory, slot, positions[k], befores[k]);
    return memory->kept;
}

/* Takes rows from `*next` on, until `end` or until those that it keeps have outlasted their steps.
 * Returns how many it has kept. */
INLINE u32 sort_windows(LOCAL window_memory *memory, window_job job, u32 *next, u32 end)
{
    u32 kept = 0, steps = 0;
    do {
        const u32 room = kept > WINDOW_ROWS / 2 ? 0 : WINDOW_ROWS - kept;
        const u32 added = cut_before(job.marks, *next + room, end) - *next;
        load_rows(memory, job, kept, *next, added);
        *next += added;
        steps = added ? 1 : steps + 1;
        write_keys(memory, job, kept, kept + added);
        deal_into_bins(memory, kept + added);
        find_ties(memory, job, kept + added);
        kept = settle_ties(memory, job, kept, kept + added);
    } while (kept && steps < WINDOW_STEPS && !job.is_doubling);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return kept;
}

/* Large buckets must hold their last suffix first, for run_length(). */
INLINE u32 place_by_position(const LOCAL u32 *positions, u32 size, u32 position)
{
    u32 place = 0;
    for (u32 i = 0; i < size; i++)
        place += positions[i] > position;
    return place;
}

/* A group takes a stretch. Buckets that are left wait for the next round: in place while doubling,
 * and otherwise on the list, where more items can compare them. */
KERNEL(GROUP_ITEMS)
finish_windows(const GLOBAL u8 *restrict text, const GLOBAL u32 *restrict ranks,
               const GLOBAL block_span *blocks, const GLOBAL block_span *cuts, u32 stretches,
               u32 first_stretch, u32 kind, u32 is_doubling, u32 rank_depth, GLOBAL u32 *positions,
               GLOBAL u8 *befores, GLOBAL u32 *marks, GLOBAL u32 *indices, GLOBAL u32 *waiting,
               GLOBAL large_bucket *list, u32 capacity, GLOBAL round_tally *tally)
{
    LOCAL window_memory memory;
    const block_span cut = cuts[first_stretch + group_id()];
    const u32 number = (first_stretch + group_id()) / stretches;
    const window_job job = {
        text,           ranks,     positions, befores,    marks,      indices + number,
        blocks[number], cut.start, kind,      rank_depth, is_doubling};
    u32 least_depth = ~0U;
    for (u32 next = cut.start; next < cut.start + cut.size;) {
        UNROLL
        for (u32 slot = 0; slot < WINDOW_ROWS; slot += GROUP_ITEMS)
            memory.is_mixed[slot + item_id()] = false;
        group_barrier();
        const u32 kept = sort_windows(&memory, job, &next, cut.start + cut.size);
        EACH_SLOT(slot, kept)
        {
            const u32 first = memory.firsts[slot], position = memory.positions[slot];
            const small_bucket bucket = memory.buckets[first / 2];
            const u32 place =
                is_doubling ? slot - first
                            : place_by_position(memory.positions + first, bucket.size, position);
            const u32 row = job.start + bucket.row + place;
            positions[row] = position;
            befores[row] = (u8)memory.befores[slot];
            marks[row] = is_doubling ? row_mark(MARK_MOVED | MARK_SMALL, bucket.depth, place) : 0;
            least_depth = min(least_depth, bucket.depth);
            if (is_doubling)
                waiting[number * stretches + (row - job.block.start) / STRETCH_ROWS] = 1;
            else if (place == 0)
                list_bucket(list, capacity, tally,
                            new_bucket(job.block, number, row, bucket.size, bucket.depth));
        }
    }
    if (least_depth != ~0U)
        atomic_max(&tally->inverted_depth, ~least_depth);
}
