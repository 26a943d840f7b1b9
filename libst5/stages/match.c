/* The match stage's row, and its decoder. */
#include "stages/match.h"

enum { MATCHES = FIRST_OWN_BUFFER, FIRST_MATCHES, CELLS, TOO_DEEP };

static void plan_matches(stage_plan *plan)
{
    const u64 count = plan->extent->count;
    const u64 cells = batch_bytes(plan->extent) / MIN_MATCH;
    if (!plan->decodes) {
        plan_match_finder(plan);
        return;
    }
    need_shared(plan, MATCHES, (cells + 2 * count) * sizeof(placed_match));
    need_shared(plan, FIRST_MATCHES, (count + 1) * sizeof(u32));
    if (plan->traits->shape == ST5_SHAPE_CPU)
        return;
    need(plan, CELLS, cells * sizeof(u32), 0, LAST_MOMENT);
    need(plan, TOO_DEEP, count * sizeof(u32), 0, LAST_MOMENT);
}

/* Gives the segments before `end` that have no list an empty one, and starts that of `end`. */
static void list_up_to(stage_run *run, u32 end)
{
    placed_match *matches = run->buffers[MATCHES].host;
    u32 *firsts = run->buffers[FIRST_MATCHES].host;
    for (; run->listed_segments < end; run->listed_segments++) {
        firsts[run->listed_segments] = run->listed;
        matches[run->listed++] = (placed_match){0};
        matches[run->listed++] =
            (placed_match){.start = run->segments[run->listed_segments].length};
    }
    firsts[end] = run->listed;
}

static bool read_match_side(stage_run *run, u32 s, bit_reader *in)
{
    list_up_to(run, s);
    placed_match *list = (placed_match *)run->buffers[MATCHES].host + run->listed;
    const u32 count = read_matches(in, run->segments[s].length, list);
    if (count == 0)
        return false;
    run->segments[s].literal_size -= list[count - 1].removed;
    run->listed += count;
    run->listed_segments++;
    return true;
}

static void expand_matches(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 count = run->extent->count;
    const u32 stride = run->extent->stride;
    list_up_to(run, count);
    queue_send(queue, at[MATCHES], run->listed * sizeof(placed_match));
    queue_send(queue, at[FIRST_MATCHES], (count + 1) * sizeof(u32));
    if (queue->traits.shape == ST5_SHAPE_CPU) {
        launch_expand_segments(queue, count, at[INPUT], at[MATCHES], at[FIRST_MATCHES], stride,
                               at[OUTPUT]);
        return;
    }
    const u32 cell_groups = divide_up(stride / MIN_MATCH, queue->traits.group_items);
    const u32 word_groups = stride / 8 / queue->traits.group_items;
    queue_fill(queue, at[TOO_DEEP], 0, count * sizeof(u32));
    launch_index_matches(queue, count * cell_groups, at[MATCHES], at[FIRST_MATCHES], stride,
                         cell_groups, at[CELLS]);
    launch_expand_words(queue, count * word_groups, at[INPUT], at[MATCHES], at[FIRST_MATCHES],
                        at[CELLS], stride, word_groups, at[OUTPUT], at[TOO_DEEP]);
    launch_expand_in_order(queue, count, at[MATCHES], at[FIRST_MATCHES], stride, at[TOO_DEEP],
                           at[OUTPUT]);
}

const stage match_stage = {
    .name = "matches",
    .kernels = "WITH_MATCHES",
    .step = MATCH_STEP,
    .id = LONG_MATCHES,
    .costs = {{.host_nanoseconds = 4}, {.host_nanoseconds = 0.5}},
    .plan = plan_matches,
    .encode = cut_matches,
    .decode = expand_matches,
    .write_side = write_match_side,
    .read_side = read_match_side,
};
