/* The full transform's sort on a GPU; cl/bwt/layout_gpu.h describes it. The host waits for each
 * round's tally, which sizes the next. */
#include "stages/bwt_gpu.h"

#define DIGITS 256U
#define TEXT_ROUNDS 3U      /* come before those that use a pivot */
#define LEAST_RANK_DEPTH 4U /* below it, a round gains more from the text than from ranks */
#define REACH_PER_BYTE 32U  /* what a round may compare, for each byte of the batch */
#define MOST_COMPARED (4 * GIB)
#define LEAST_REACH 32U
#define MOST_REACH (1U << 29)
#define COMPARING_GROUPS 8192U /* enough to fill a GPU */
#define MOST_SHARERS 1024U
#define EFFORT_LIMIT 16U /* rows moved for each byte: about what prefix doubling costs */

enum {
    POSITIONS = FIRST_TRANSFORM_BUFFER,
    BEFORES,
    MARKS,
    CLUES,
    LOW,
    HIGH,
    WAITING,
    CUTS,
    LISTS, /* two, which take turns */
    OWNERS = LISTS + 2,
    TABLES,
    DIGIT_COUNTS,
    TALLY
};

enum { SORTING, WRITING };

typedef struct sorter {
    stage_run *run;
    u64 bytes;
    u32 stretches; /* to a block */
    u32 capacity;  /* of a list */
    u32 list;      /* the one that `tally` describes */
    u32 seed;
    bool is_doubling;
    round_tally tally;
} sorter;

static u32 list_capacity(const batch_extent *extent)
{
    return (u32)(batch_room(extent) / WINDOW_ROWS) + 1;
}

void plan_bwt_sort_on_gpu(stage_plan *plan, block_limits limits)
{
    const u64 bytes = batch_room(plan->extent);
    const u64 stretches = grid_limit(limits, divide_up(limits.longest, STRETCH_ROWS));
    const u64 buckets = list_capacity(plan->extent);
    const u64 tiles = buckets + bytes / plan->traits->tile_tuples;
    need(plan, POSITIONS, bytes * sizeof(u32), SORTING, SORTING);
    need(plan, BEFORES, bytes, SORTING, WRITING);
    need(plan, MARKS, bytes * sizeof(u32), SORTING, SORTING);
    need(plan, CLUES, bytes * sizeof(u32), SORTING, SORTING);
    need(plan, LOW, bytes * sizeof(u32), SORTING, SORTING);
    need(plan, HIGH, bytes * sizeof(u16), SORTING, SORTING);
    need(plan, WAITING, stretches * sizeof(u32), SORTING, SORTING);
    need(plan, CUTS, stretches * sizeof(block_span), SORTING, SORTING);
    need(plan, LISTS, buckets * sizeof(large_bucket), SORTING, SORTING);
    need(plan, LISTS + 1, buckets * sizeof(large_bucket), SORTING, SORTING);
    need(plan, OWNERS, tiles * sizeof(u32), SORTING, SORTING);
    need(plan, TABLES, buckets * DIGITS * sizeof(u64), SORTING, SORTING);
    need(plan, DIGIT_COUNTS, tiles * DIGITS * sizeof(u32), SORTING, SORTING);
    need_shared(plan, TALLY, sizeof(round_tally));
    plan->input_until = SORTING;
    plan->output_from = WRITING;
}

static buffer next_list(const sorter *sorter)
{
    return sorter->run->buffers[LISTS + !sorter->list];
}

/* After a failure the tally is empty, which ends the sort. */
static void end_round(sorter *sorter)
{
    queue *queue = sorter->run->queue;
    const buffer tally = sorter->run->buffers[TALLY];
    queue_fetch(queue, tally, sizeof sorter->tally);
    sorter->tally = queue_finish(queue) ? *(const round_tally *)tally.host : (round_tally){0};
    queue_fill(queue, tally, 0, sizeof sorter->tally);
    sorter->list = !sorter->list;
    sorter->seed = sorter->seed * 0x2C9277B5U + 1;
}

static void open_blocks(sorter *sorter)
{
    const stage_run *run = sorter->run;
    const buffer *at = run->buffers;
    queue_fill(run->queue, at[TALLY], 0, sizeof sorter->tally);
    launch_open_blocks(run->queue, run->block_count * sorter->stretches, at[INPUT], at[BLOCKS],
                       sorter->stretches, at[POSITIONS], at[BEFORES], at[MARKS], at[WAITING],
                       next_list(sorter), at[TALLY]);
    end_round(sorter);
}

static void compare_with_pivots(const sorter *sorter)
{
    const buffer *at = sorter->run->buffers;
    const round_tally tally = sorter->tally;
    const u64 share =
        min_u64(REACH_PER_BYTE * sorter->bytes, MOST_COMPARED) / max_u32(tally.rows, 1);
    const u32 reach = max_u32((u32)min_u64(share, MOST_REACH), LEAST_REACH);
    const u32 groups = 1 + COMPARING_GROUPS / max_u32(sorter->run->queue->workers, 1);
    const u32 sharers = min_u32(divide_up(groups, tally.tiles), MOST_SHARERS);
    launch_compare_with_pivots(sorter->run->queue, tally.tiles * sharers, at[INPUT], at[POSITIONS],
                               at[LISTS + sorter->list], at[OWNERS], sharers, reach, at[CLUES]);
}

static void split_large_buckets(const sorter *sorter, enum key_kind kind, u32 rank_depth)
{
    queue *queue = sorter->run->queue;
    const buffer *at = sorter->run->buffers;
    const buffer list = at[LISTS + sorter->list];
    const round_tally tally = sorter->tally;
    launch_open_buckets(queue, tally.buckets, list, at[POSITIONS], kind, sorter->seed, at[OWNERS]);
    if (kind == BY_PIVOT)
        compare_with_pivots(sorter);
    launch_choose_splitters(queue, tally.buckets, at[INPUT], at[POSITIONS], at[CLUES], list, kind,
                            sorter->seed, at[TABLES]);
    launch_classify_rows(queue, tally.tiles, at[INPUT], at[POSITIONS], at[BEFORES], at[CLUES], list,
                         at[OWNERS], at[TABLES], kind, at[LOW], at[HIGH], at[DIGIT_COUNTS]);
    launch_scan_bands(queue, tally.tiles, list, at[OWNERS], at[DIGIT_COUNTS]);
    launch_split_buckets(queue, tally.buckets, list, kind, sorter->is_doubling, rank_depth,
                         sorter->stretches, at[TABLES], at[DIGIT_COUNTS], at[MARKS], at[WAITING],
                         next_list(sorter), at[TALLY]);
    launch_scatter_rows(queue, tally.tiles, at[LOW], at[HIGH], list, at[OWNERS], at[TABLES],
                        at[DIGIT_COUNTS], sorter->is_doubling, at[POSITIONS], at[BEFORES],
                        at[CLUES]);
}

static void sort_small_buckets(const sorter *sorter, enum key_kind kind, u32 rank_depth)
{
    queue *queue = sorter->run->queue;
    const buffer *at = sorter->run->buffers;
    const u32 count = sorter->run->block_count * sorter->stretches;
    /* The slowest kernel, so it goes in parts that a display's watchdog will not notice. */
    const u32 units = queue->traits.shape == ST5_SHAPE_NVIDIA ? queue->traits.compute_units : 0;
    const u32 part = max_u32(units, 16) * MIB / STRETCH_ROWS;
    launch_cut_stretches(queue, divide_up(count, queue->traits.group_items), at[BLOCKS],
                         sorter->stretches, count, at[MARKS], at[WAITING], at[CUTS]);
    for (u32 first = 0; first < count; first += part)
        launch_finish_windows(queue, min_u32(count - first, part), at[INPUT], at[CLUES], at[BLOCKS],
                              at[CUTS], sorter->stretches, first, kind, sorter->is_doubling,
                              rank_depth, at[POSITIONS], at[BEFORES], at[MARKS], at[INDICES],
                              at[WAITING], next_list(sorter), sorter->capacity, at[TALLY]);
}

static sorter begin_sorter(stage_run *run)
{
    sorter sorter = {.run = run,
                     .stretches = divide_up(run->largest_block, STRETCH_ROWS),
                     .capacity = list_capacity(run->extent)};
    for (u32 block = 0; block < run->block_count; block++)
        sorter.bytes += ((const block_span *)run->buffers[BLOCKS].host)[block].size;
    return sorter;
}

bool sort_mixed_buckets(stage_run *run)
{
    sorter sorter = begin_sorter(run);
    open_blocks(&sorter);
    u64 effort = 0;
    u32 round = 0;
    do {
        while (sorter.tally.buckets) {
            /* The second term is for what the round compares. */
            effort += sorter.tally.rows + sorter.bytes / 8;
            if (effort > EFFORT_LIMIT * sorter.bytes || sorter.tally.buckets > sorter.capacity)
                return false;
            split_large_buckets(&sorter, round++ < TEXT_ROUNDS ? BY_TEXT : BY_PIVOT, 0);
            end_round(&sorter);
        }
        sort_small_buckets(&sorter, BY_TEXT, 0);
        end_round(&sorter);
        effort += (u64)sorter.tally.rows * WINDOW_STEPS;
    } while (sorter.tally.buckets);
    return true;
}

/* Buckets deepen at their own pace, each by the least depth of any. That doubles within the few
 * rounds that make a large bucket small. */
void sort_by_doubling(stage_run *run)
{
    const buffer *at = run->buffers;
    sorter sorter = begin_sorter(run);
    sorter.is_doubling = true;
    sorter.seed = unforeseen_seed();
    open_blocks(&sorter);
    u32 depth = 0;
    do {
        const enum key_kind kind = depth < LEAST_RANK_DEPTH ? BY_TEXT : BY_RANK;
        split_large_buckets(&sorter, kind, depth);
        sort_small_buckets(&sorter, kind, depth);
        launch_update_ranks(run->queue, run->block_count * sorter.stretches, at[BLOCKS],
                            sorter.stretches, at[POSITIONS], at[MARKS], at[CLUES]);
        end_round(&sorter);
        depth = ~sorter.tally.inverted_depth;
    } while (sorter.tally.inverted_depth);
}

void write_columns(stage_run *run)
{
    const buffer *at = run->buffers;
    const u32 stretches = divide_up(run->largest_block, STRETCH_ROWS);
    launch_write_columns(run->queue, run->block_count * stretches, at[BEFORES], at[BLOCKS],
                         stretches, at[INDICES], at[OUTPUT]);
}
