/* Finishes small buckets in local memory, a window of neighbours at a time.
 *
 * A row's id is its place when the window was loaded. Rows that still need sorting fill the first
 * slots, bucket by bucket. Each step gives them keys, sorts each bucket, finds the ties, and packs
 * the mixed ones into the first slots again. */
#include "bwt/bins_gpu.h"

#define TEXT_STEPS 2U     /* come before those that use a pivot */
#define STEP_BYTES 16384U /* that a step may compare, over all its rows */
#define MOST_REACH 512U

/* A key is a bit for "the suffix has not run out", 52 bits of keys_gpu.h's, and the id. */
#define ID_BITS 11U
#define ID_MASK ((1U << ID_BITS) - 1)
#define CODE_BITS 12U
#define IS_MIXED 0xFFFEU

typedef struct window_job {
    const GLOBAL u8 *text;
    const GLOBAL u32 *ranks;
    GLOBAL u32 *positions;
    GLOBAL u8 *befores;
    GLOBAL u32 *marks;
    GLOBAL u32 *index;
    block_span block;
    u32 start; /* the window's first row */
    u32 rank_depth;
    bool is_doubling;
} window_job;

/* A slot's tie is the first slot with its key, the row that it stands for, and the depth. */
INLINE u64 make_tie(u32 first, u32 row, u32 depth)
{
    return upsample(depth, row << 16 | first);
}

#define tie_first(tie) ((u32)(tie)&0xFFFF)
#define tie_row(tie) ((u32)(tie) >> 16)
#define tie_depth(tie) ((u32)((tie) >> 32))

INLINE void note_if_mixed(LOCAL window_memory *memory, window_job job, u32 first, u32 first_id,
                          u32 id)
{
    if (job.is_doubling || memory->befores[id] != memory->befores[first_id] ||
        memory->positions[id] == job.block.start)
        memory->moves[first] = IS_MIXED;
}

INLINE void load_window(LOCAL window_memory *memory, window_job job, u32 size)
{
    EACH_SLOT(slot, size)
    {
        memory->keys[0][slot] = upsample(job.marks[job.start + slot], slot);
        memory->positions[slot] = job.positions[job.start + slot];
        memory->befores[slot] = job.befores[job.start + slot];
        memory->moves[slot] = NOWHERE;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    EACH_SLOT(slot, size)
    {
        const u32 mark = (u32)(memory->keys[0][slot] >> 32);
        const u32 first = mark & MARK_SMALL ? slot - distance_of(mark) : slot;
        const u32 depth = (u32)(memory->keys[0][first] >> 32) & MARK_VALUE;
        memory->keys[1][slot] = make_tie(first, mark & MARK_SMALL ? slot : NOWHERE, depth);
        note_if_mixed(memory, job, first, first, slot);
    }
}

INLINE void close_row(LOCAL window_memory *memory, window_job job, u32 row, u32 id)
{
    job.befores[row] = memory->befores[id];
    job.marks[row] = MARK_MOVED;
    if (job.is_doubling)
        job.positions[row] = memory->positions[id];
    if (memory->positions[id] == job.block.start)
        *job.index = row - job.block.start + 1;
}

/* Makes the mixed ties the buckets, and closes the other rows. */
INLINE void pack_ties(LOCAL window_memory *memory, window_job job, u32 side, u32 count)
{
    const LOCAL u64 *ties = memory->keys[side ^ 1];
    if (item_id() == 0)
        memory->count = memory->has_bins = 0;
    group_barrier();
    EACH_SLOT(slot, count)
    {
        const u64 tie = ties[slot];
        const u32 first = tie_first(tie), size = slot + 1 - first;
        const bool is_last = slot + 1 == count || tie_first(ties[slot + 1]) != first;
        if (is_last && (size == 1 || memory->moves[first] != IS_MIXED)) {
            memory->moves[first] = NOWHERE;
        } else if (is_last) {
            const u32 target = atomic_add(&memory->count, size);
            if (size > COUNTED_KEYS)
                memory->has_bins = true;
            memory->moves[first] = (u16)target;
            memory->depths[target / 2] = tie_depth(tie);
            memory->sizes[target / 2] = (u16)size;
            memory->rows[target / 2] = (u16)(tie_row(tie) + 1 - size);
        }
    }
    group_barrier();
    EACH_SLOT(slot, count)
    {
        const u64 tie = ties[slot];
        const u32 id = (u32)memory->keys[side][slot] & ID_MASK;
        const u32 target = memory->moves[tie_first(tie)];
        if (target != NOWHERE) {
            memory->ids[target + slot - tie_first(tie)] = (u16)id;
            memory->firsts[target + slot - tie_first(tie)] = (u16)target;
        } else if (tie_row(tie) != NOWHERE) {
            close_row(memory, job, job.start + tie_row(tie), id);
        }
    }
    group_barrier();
}

/* Fills side 0, and copies the samples to the start of side 1. */
INLINE void write_keys(LOCAL window_memory *memory, window_job job, u32 kind, u32 count)
{
    const u32 end = job.block.start + job.block.size;
    const u32 reach = min(STEP_BYTES / count, MOST_REACH);
    EACH_SLOT(slot, count)
    {
        const u32 id = memory->ids[slot], first = memory->firsts[slot];
        const u32 depth = memory->depths[first / 2];
        const u32 at = memory->positions[id] + depth;
        u64 key;
        if (kind == BY_TEXT) {
            key = text_key(job.text, at, end);
        } else if (kind == BY_RANK) {
            key = rank_key(job.ranks, job.block, at - depth, depth);
        } else {
            const u32 middle = first + memory->sizes[first / 2] / 2;
            const u32 pivot = memory->positions[memory->ids[middle]] + depth;
            const u32 limit = min(reach, sub_sat(end, max(at, pivot)));
            const u32 matched = first_difference(job.text, at, pivot, limit);
            key = pivot_key(job.text, at, end, pivot_code(job.text, at, pivot, matched, limit),
                            CODE_BITS);
        }
        key = at < end ? (u64)1 << 63 | (key >> 1 & ~(u64)ID_MASK) : id << ID_BITS;
        memory->keys[0][slot] = key | id;
        if (slot == sampled_slot(slot / BIN_SLOTS))
            memory->keys[1][slot / BIN_SLOTS] = key | id;
    }
    group_barrier();
}

INLINE void find_ties(LOCAL window_memory *memory, window_job job, u32 kind, u32 side, u32 count)
{
    const LOCAL u64 *keys = memory->keys[side];
    EACH_SLOT(slot, count)
    {
        const u32 bucket = memory->firsts[slot];
        const u64 key = keys[slot] & ~(u64)ID_MASK;
        u32 first = slot;
        if (slot > bucket && keys[slot - 1] >= key)
            first = keys[bucket] >= key ? bucket : search_keys(keys, bucket, slot - 1, key - 1) + 1;
        const u32 gain =
            depth_gain(kind, key << 1, (key | ID_MASK) << 1, CODE_BITS, job.rank_depth);
        memory->keys[side ^ 1][slot] = make_tie(first, memory->rows[bucket / 2] + slot - bucket,
                                                deepen(memory->depths[bucket / 2], gain));
        note_if_mixed(memory, job, first, (u32)keys[first] & ID_MASK, (u32)keys[slot] & ID_MASK);
    }
}

/* Returns how many slots are still in use when it runs out of steps. */
INLINE u32 sort_window(LOCAL window_memory *memory, window_job job, u32 size, u32 first_kind)
{
    const u32 steps = job.is_doubling ? 1 : WINDOW_STEPS;
    load_window(memory, job, size);
    u32 count = size, side = 0;
    for (u32 step = 0;; step++) {
        pack_ties(memory, job, side, count);
        count = memory->count;
        const u32 has_bins = memory->has_bins;
        if (count == 0 || step == steps)
            return count;
        const u32 kind = step < TEXT_STEPS ? first_kind : BY_PIVOT;
        write_keys(memory, job, kind, count);
        if (has_bins)
            deal_into_bins(memory, count);
        sort_by_counting(memory, has_bins, count);
        side = !has_bins;
        find_ties(memory, job, kind, side, count);
    }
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
    window_job job = {text,           ranks,     positions,  befores,    marks, indices + number,
                      blocks[number], cut.start, rank_depth, is_doubling};
    u32 least_depth = ~0U;
    while (job.start < cut.start + cut.size) {
        const u32 stop = cut_before(marks, job.start + WINDOW_ROWS, cut.start + cut.size);
        const u32 count = sort_window(&memory, job, stop - job.start, kind);
        EACH_SLOT(slot, count)
        {
            const u32 first = memory.firsts[slot], depth = memory.depths[first / 2];
            const u32 row = job.start + memory.rows[first / 2] + slot - first;
            positions[row] = memory.positions[memory.ids[slot]];
            befores[row] = memory.befores[memory.ids[slot]];
            marks[row] = is_doubling ? row_mark(MARK_MOVED | MARK_SMALL, depth, slot - first) : 0;
            least_depth = min(least_depth, depth);
            if (is_doubling)
                waiting[number * stretches + (row - job.block.start) / STRETCH_ROWS] = 1;
            else if (slot == first)
                list_bucket(list, capacity, tally,
                            new_bucket(job.block, number, row, memory.sizes[first / 2], depth));
        }
        group_barrier();
        job.start = stop;
    }
    if (least_depth != ~0U)
        atomic_max(&tally->inverted_depth, ~least_depth);
}
