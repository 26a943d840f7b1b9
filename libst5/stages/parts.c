/* The parts stage, which deals a stream's slices out to several, so that each kind of data in it
 * gets a chain of its own. It only copies. */
#include "stages/stage.h"

#define PART_BITS 3U

_Static_assert(MAX_PARTS == 1U << PART_BITS, "any field names a part");

enum { SLICE_PARTS = FIRST_OWN_BUFFER };

static void plan_parts(stage_plan *plan)
{
    need_on_host(plan, SLICE_PARTS, plan->decodes ? batch_slices(plan->extent) : 0);
    plan->side_bytes = segment_slices(plan->extent) * (u64)(1 + MAX_NUMBER_BYTES);
}

/* Of the slices from `first` that go to one part. */
static u32 end_of_run(const stream *stream, u32 first)
{
    u32 end = first + 1;
    while (end < slices_in(stream) && stream->choice.parts[end] == stream->choice.parts[first])
        end++;
    return end;
}

static u32 bytes_between(const stream *stream, u32 first, u32 end)
{
    return min_u32(end * SLICE_BYTES, stream->size) - first * SLICE_BYTES;
}

static bool add_parts(stage_run *run, u32 s)
{
    const stream *stream = run->streams[s];
    u32 sizes[MAX_PARTS] = {0};
    u32 count = 0;
    for (u32 slice = 0; slice < slices_in(stream); slice++) {
        sizes[stream->choice.parts[slice]] += bytes_between(stream, slice, slice + 1);
        count = max_u32(count, stream->choice.parts[slice] + 1U);
    }
    return add_outputs(run, s, sizes, count);
}

static void copy_runs(const stage_run *run, const stream *stream, bool joins)
{
    const buffer *at = run->buffers;
    u32 filled[MAX_PARTS] = {0};
    for (u32 first = 0, end; first < slices_in(stream); first = end) {
        end = end_of_run(stream, first);
        const u32 part = stream->choice.parts[first];
        const u32 size = bytes_between(stream, first, end);
        const u32 in_whole = stream->offset + first * SLICE_BYTES;
        const u32 in_part = stream->outputs[part].offset + filled[part];
        queue_copy(run->queue, at[OUTPUT], joins ? in_whole : in_part, at[INPUT],
                   joins ? in_part : in_whole, size);
        filled[part] += size;
    }
}

static void deal_slices(stage_run *run)
{
    for (u32 s = 0; s < run->count; s++)
        if (add_parts(run, s))
            copy_runs(run, run->streams[s], false);
}

static void join_slices(stage_run *run)
{
    for (u32 s = 0; s < run->count; s++)
        copy_runs(run, run->streams[s], true);
}

static void write_parts(const stage_run *run, u32 s, bit_writer *out)
{
    const stream *stream = run->streams[s];
    for (u32 first = 0, end; first < slices_in(stream); first = end) {
        end = end_of_run(stream, first);
        put_number(out, end - first - 1, 0);
        put_bits(out, stream->choice.parts[first], PART_BITS);
    }
}

static bool read_parts(stage_run *run, u32 s, bit_reader *in)
{
    stream *stream = run->streams[s];
    u8 *parts = (u8 *)run->buffers[SLICE_PARTS].host + run->listed;
    for (u64 done = 0, count; done < slices_in(stream); done += count) {
        count = get_number(in, 0) + 1;
        if (count > slices_in(stream) - done)
            return false;
        memset(parts + done, (int)get_bits(in, PART_BITS), count);
    }
    stream->choice.parts = parts;
    run->listed += slices_in(stream);
    return add_parts(run, s);
}

const stage parts_stage = {
    .name = "parts",
    .kernels = "WITH_PARTS",
    .costs = {{.host_nanoseconds = 0.1}, {.host_nanoseconds = 0.1}},
    .plan = plan_parts,
    .encode = deal_slices,
    .decode = join_slices,
    .write_side = write_parts,
    .read_side = read_parts,
};
