/* The match stage's binding, and its decoder. */
#include "stages/match.h"

enum { MATCHES = FIRST_OWN_BUFFER, LISTS, CELLS, TOO_DEEP };

static void plan_matches(stage_plan *plan)
{
    const u64 streams = batch_streams(plan->extent);
    const u64 cells = batch_room(plan->extent) / MIN_MATCH;
    if (!plan->decodes) {
        plan_match_finder(plan);
        return;
    }
    need_shared(plan, MATCHES, (cells + 2 * streams) * sizeof(placed_match));
    need_shared(plan, LISTS, streams * sizeof(match_list));
    if (plan->traits->shape == ST5_SHAPE_CPU)
        return;
    plan_slices(plan);
    need(plan, CELLS, cells * sizeof(u32), 0, LAST_MOMENT);
    need(plan, TOO_DEEP, streams * sizeof(u32), 0, LAST_MOMENT);
}

static bool read_match_side(stage_run *run, u32 s, bit_reader *in)
{
    const stream *stream = run->streams[s];
    placed_match *matches = (placed_match *)run->buffers[MATCHES].host + run->listed;
    const u32 count = read_matches(in, stream->size, matches);
    if (count == 0)
        return false;
    ((match_list *)run->buffers[LISTS].host)[s] =
        (match_list){stream->offset, run->listed, run->listed + count};
    run->listed += count;
    return add_output(run, s, stream->size - matches[count - 1].removed);
}

static void expand_matches(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    queue_send(queue, at[MATCHES], run->listed * sizeof(placed_match));
    queue_send(queue, at[LISTS], run->count * sizeof(match_list));
    if (queue->traits.shape == ST5_SHAPE_CPU) {
        launch_expand_streams(queue, run->count, at[INPUT], at[MATCHES], at[LISTS], at[OUTPUT]);
        return;
    }
    const u32 slices = send_slices(run);
    queue_fill(queue, at[TOO_DEEP], 0, run->count * sizeof(u32));
    launch_index_matches(queue, slices * (SLICE_MATCHES / queue->traits.group_items), at[SLICES],
                         at[MATCHES], at[LISTS], at[CELLS]);
    launch_expand_words(queue, slices * (SLICE_BYTES / 8 / queue->traits.group_items), at[INPUT],
                        at[SLICES], at[MATCHES], at[CELLS], at[OUTPUT], at[TOO_DEEP]);
    launch_expand_in_order(queue, run->count, at[MATCHES], at[LISTS], at[TOO_DEEP], at[OUTPUT]);
}

const stage match_stage = {
    .name = "matches",
    .kernels = "WITH_MATCHES",
    .costs = {{.host_nanoseconds = 4}, {.host_nanoseconds = 0.5}},
    .plan = plan_matches,
    .encode = cut_matches,
    .decode = expand_matches,
    .write_side = write_match_side,
    .read_side = read_match_side,
};
