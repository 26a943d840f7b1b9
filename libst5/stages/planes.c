/* The planes stage, which makes a stream of each byte of an array's items. */
#include "stages/items.h"

#include <stdio.h>

enum { SETS = FIRST_OWN_BUFFER };

static void plan_planes(stage_plan *plan)
{
    plan_slices(plan);
    need_shared(plan, SETS, batch_streams(plan->extent) * sizeof(plane_set));
    plan->side_bytes = plan->extent->streams;
}

/* The set of a stream that gets no planes is empty. */
static bool add_planes(stage_run *run, u32 s)
{
    const stream *stream = run->streams[s];
    const item_array array = array_of(stream);
    plane_set *set = (plane_set *)run->buffers[SETS].host + s;
    u32 sizes[MAX_ITEM_SIZE] = {0};
    for (u32 k = 0; k < array.type.size; k++)
        sizes[k] = item_count(array) + (k == 0 ? loose_bytes(array) : 0);
    *set = (plane_set){0};
    if (!add_item_outputs(run, s, sizes, array.type.size))
        return false;
    set->array = array;
    for (u32 k = 0; k < array.type.size; k++)
        set->planes[k] = stream->outputs[k].offset;
    return true;
}

static void split_streams(stage_run *run)
{
    const buffer *at = run->buffers;
    for (u32 s = 0; s < run->count; s++)
        (void)add_planes(run, s);
    queue_send(run->queue, at[SETS], run->count * sizeof(plane_set));
    launch_split_items(run->queue, send_slices(run), at[INPUT], at[SLICES], at[SETS], at[OUTPUT]);
}

static void write_plane_side(const stage_run *run, u32 s, bit_writer *out)
{
    const item_type type = run->streams[s]->choice.array.type;
    write_item_places(out, type);
    put_bits(out, type.is_float, 1);
}

static bool read_plane_side(stage_run *run, u32 s, bit_reader *in)
{
    item_type *type = &run->streams[s]->choice.array.type;
    if (!read_item_places(in, run->streams[s]))
        return false;
    type->is_float = (u8)get_bits(in, 1);
    return type->size % 2 == 0 && add_planes(run, s);
}

static void join_streams(stage_run *run)
{
    const buffer *at = run->buffers;
    queue_send(run->queue, at[SETS], run->count * sizeof(plane_set));
    launch_join_items(run->queue, send_slices(run), at[INPUT], at[SLICES], at[SETS], at[OUTPUT]);
}

static void describe_planes(const stream *stream, char text[STAGE_TEXT_BYTES])
{
    const item_type type = stream->choice.array.type;
    (void)snprintf(text, STAGE_TEXT_BYTES, "planes(%s%u)", type.is_float ? "float" : "int",
                   8U * type.size);
}

const stage plane_stage = {
    .name = "planes",
    .kernels = "WITH_PLANES",
    .costs = {{.host_nanoseconds = 0.1}, {.host_nanoseconds = 0.1}},
    .plan = plan_planes,
    .encode = split_streams,
    .decode = join_streams,
    .write_side = write_plane_side,
    .read_side = read_plane_side,
    .describe = describe_planes,
};
