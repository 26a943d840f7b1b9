/* The ranks stage, which makes a stream of an array's distinct values, in order, and one of each
 * item's rank among them. */
#include "stages/items.h"

#include "os/clock.h"

#define DISTINCT_ORDER 8U
#define PART_HOLDERS 8192U
#define MOST_PARTS 64U

enum { SETS = FIRST_OWN_BUFFER, SLOTS, HOLDERS, SPARE_HOLDERS, TALLIES };

static void plan_ranks(stage_plan *plan)
{
    plan_slices(plan);
    need_shared(plan, SETS, batch_streams(plan->extent) * sizeof(rank_set));
    plan->side_bytes = (u64)plan->extent->streams * MAX_NUMBER_BYTES;
    if (plan->decodes)
        return;
    for (u32 name = SLOTS; name <= SPARE_HOLDERS; name++)
        need(plan, name, batch_room(plan->extent), 0, LAST_MOMENT);
    need(plan, TALLIES, batch_slices(plan->extent) * sizeof(u32) << GPU_HOLDER_BITS, 0,
         LAST_MOMENT);
}

static rank_set *set_of(const stage_run *run, u32 s)
{
    return (rank_set *)run->buffers[SETS].host + s;
}

static bool add_ranks(stage_run *run, u32 s)
{
    const stream *stream = run->streams[s];
    rank_set *set = set_of(run, s);
    const item_type type = set->array.type;
    const u32 count = item_count(set->array), size_of_rank = rank_size(set->distinct);
    const u32 sizes[] = {count * size_of_rank, set->distinct * type.size + loose_bytes(set->array)};
    if (set->distinct > set->limit || !add_outputs(run, s, sizes, 2))
        return false;
    set->ranks = stream->outputs[0].offset;
    set->values = stream->outputs[1].offset;
    stream->outputs[0].choice.array =
        (array_choice){.type.size = (u8)size_of_rank, .row = stream->choice.array.row};
    stream->outputs[0].choice.has_repeats = stream->choice.has_repeats;
    stream->outputs[1].choice.array =
        (array_choice){.type = {type.size, 0, type.is_float, type.is_big_endian}};
    return true;
}

static void sort_and_rank_holders(const stage_run *run, u32 slices)
{
    const buffer *at = run->buffers;
    const bool is_cpu = run->queue->traits.shape == ST5_SHAPE_CPU;
    u32 most = 1, widest = 0, from = HOLDERS, to = SPARE_HOLDERS;
    for (const rank_set *set = set_of(run, 0); set < set_of(run, run->count); set++) {
        most = max_u32(most, set->distinct);
        widest = max_u32(widest, set->array.type.size);
    }
    const u32 parts = is_cpu ? 1
                             : min_u32(divide_up(most, PART_HOLDERS),
                                       min_u32(slices / max_u32(run->count, 1), MOST_PARTS));
    const u32 groups = run->count * parts;
    for (u32 shift = 0; shift < 8 * widest; shift += is_cpu ? CPU_HOLDER_BITS : GPU_HOLDER_BITS) {
        if (parts > 1)
            launch_tally_holders(run->queue, groups, at[INPUT], at[SETS], parts, shift, at[from],
                                 at[TALLIES]);
        launch_sort_holders(run->queue, groups, at[INPUT], at[SETS], parts, shift, at[from],
                            at[TALLIES], at[to]);
        from = to;
        to = HOLDERS + SPARE_HOLDERS - from;
    }
    launch_rank_holders(run->queue, groups, at[INPUT], at[SETS], parts, at[from], at[OUTPUT]);
}

static void rank_streams(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 slices = send_slices(run), seed = (u32)(u64)(seconds_now() * 1e9);
    for (u32 s = 0; s < run->count; s++) {
        const stream *stream = run->streams[s];
        const u32 room = min_u32(rank_slots(stream->size) / 8 * 5, MAX_RANKS);
        *set_of(run, s) = (rank_set){.array = array_of(stream),
                                     .limit = min_u32(stream->choice.array.most_values, room)};
    }
    queue_send(queue, at[SETS], run->count * sizeof(rank_set));
    launch_clear_holders(queue, slices, at[SLICES], at[SLOTS]);
    launch_list_holders(queue, slices, at[INPUT], at[SLICES], at[SETS], seed, at[SLOTS],
                        at[HOLDERS]);
    queue_fetch(queue, at[SETS], run->count * sizeof(rank_set));
    if (!queue_finish(queue))
        return;
    for (u32 s = 0; s < run->count; s++)
        if (!add_ranks(run, s))
            set_of(run, s)->distinct = 0;
    queue_send(queue, at[SETS], run->count * sizeof(rank_set));
    sort_and_rank_holders(run, slices);
    launch_copy_ranks(queue, slices, at[INPUT], at[SLICES], at[SETS], seed, at[SLOTS], at[OUTPUT]);
}

static void write_rank_side(const stage_run *run, u32 s, bit_writer *out)
{
    write_item_places(out, set_of(run, s)->array.type);
    put_number(out, set_of(run, s)->distinct - 1, DISTINCT_ORDER);
}

static bool read_rank_side(stage_run *run, u32 s, bit_reader *in)
{
    stream *stream = run->streams[s];
    if (!read_item_places(in, stream))
        return false;
    *set_of(run, s) =
        (rank_set){.array = array_of(stream),
                   .limit = min_u32(item_count(array_of(stream)), MAX_RANKS),
                   .distinct = (u32)min_u64(get_number(in, DISTINCT_ORDER), MAX_RANKS) + 1,
                   .segment = stream->segment->number};
    return add_ranks(run, s);
}

static void gather_streams(stage_run *run)
{
    const buffer *at = run->buffers;
    queue_send(run->queue, at[SETS], run->count * sizeof(rank_set));
    launch_gather_values(run->queue, send_slices(run), at[INPUT], at[SLICES], at[SETS], at[OUTPUT],
                         at[DAMAGE]);
}

const stage rank_stage = {
    .name = "ranks",
    .kernels = "WITH_RANKS",
    .costs = {{.host_nanoseconds = 3}, {.host_nanoseconds = 0.2}},
    .plan = plan_ranks,
    .encode = rank_streams,
    .decode = gather_streams,
    .write_side = write_rank_side,
    .read_side = read_rank_side,
};
