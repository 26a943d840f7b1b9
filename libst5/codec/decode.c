/* Rebuilds each segment's streams from its side information, and undoes the steps, last first. */
#include "codec/steps.h"

/* One segment's streams before some step. */
typedef struct stream_span {
    stream *each;
    u32 count;
} stream_span;

typedef struct side_reader {
    batch *batch;
    bit_reader in;
    u32 body_size;
} side_reader;

static bool add_coded_output(side_reader *reader, stage_run *run, u32 s)
{
    const stream *stream = run->streams[s];
    const u64 size =
        stream->is_alone ? reader->body_size : get_number(&reader->in, CODED_SIZE_ORDER);
    return size <= reader->body_size - stream->segment->body_size && add_output(run, s, (u32)size);
}

/* A stage of the recipe must be taken by some stream. */
static bool read_stage(side_reader *reader, u32 row, stream_span streams)
{
    stage_run *run = &reader->batch->runs[row];
    const u32 before = run->count;
    for (stream *stream = streams.each; stream < streams.each + streams.count; stream++) {
        if (!is_candidate(stream, row) || !(stream->is_alone || get_bits(&reader->in, 1)))
            continue;
        run->streams[run->count] = stream;
        if ((stage_table[row].step == CODER_STEP && !add_coded_output(reader, run, run->count)) ||
            !stage_table[row].stage->read_side(run, run->count, &reader->in))
            return false;
        run->count++;
    }
    return run->count > before;
}

/* Moves `streams` on to their outputs. Returns the name of what is invalid, or NULL. */
static const char *read_step(side_reader *reader, step step, stream_span *streams)
{
    stream_list *outputs = &reader->batch->outputs[step];
    const segment *segment = streams->each->segment;
    const u32 first = outputs->count;
    mark_lone_streams(streams->each, streams->count);
    for (u32 row = 0; row < STAGE_COUNT; row++)
        if (stage_table[row].step == step && segment->recipe & stage_table[row].id &&
            !read_stage(reader, row, *streams))
            return stage_table[row].stage->name;
    for (stream *stream = streams->each; stream < streams->each + streams->count; stream++)
        if (!stream->taken && !place_outputs(outputs, stream, 0, &stream->size, 1))
            return "sizes";
    *streams = (stream_span){outputs->each + first, outputs->count - first};
    return NULL;
}

/* The stages that have listed a damaged segment's streams still run. They are safe on any bytes. */
bool read_side(batch *batch, u32 s, const u8 *bytes, u32 size, failure *failure)
{
    segment *segment = &batch->segments[s];
    side_reader reader = {batch, {bytes, size, 0}, segment->body_size};
    stream_span streams = {&batch->roots.each[s], 1};
    const char *invalid = NULL;
    segment->body_size = 0;
    for (step step = 0; step < STEP_COUNT && !invalid; step++)
        if (has_step(&batch->plan, step))
            invalid = read_step(&reader, step, &streams);
    if (!invalid &&
        (units_in(reader.in.position, 8) != size || segment->stream_bytes != reader.body_size))
        invalid = "sizes";
    segment->is_damaged = invalid != NULL;
    return !invalid ||
           FAIL(failure, ST5_ERROR_CORRUPT, "a segment has invalid side information (%s)", invalid);
}

static void undo_step(batch *batch, step step, const stream_list *streams)
{
    const buffer input = batch->carriers[step + 1];
    const buffer output = batch->carriers[step];
    for (const stream *stream = streams->each; stream < streams->each + streams->count; stream++)
        if (stream->outputs && !stream->taken && input.handle != output.handle &&
            !(step == CODER_STEP && stream->segment->is_spread))
            queue_copy(batch->queue, output, stream->offset, input, stream->outputs->offset,
                       stream->size);
    for (u32 row = 0; row < STAGE_COUNT && !has_failed(&batch->queue->failure); row++) {
        stage_run *run = &batch->runs[row];
        if (stage_table[row].step != step || !(batch->plan.stages & stage_table[row].id) ||
            run->count == 0)
            continue;
        run->buffers[INPUT] = input;
        run->buffers[OUTPUT] = output;
        stage_table[row].stage->decode(run);
    }
}

static const stream_list *streams_before(const batch *batch, step step)
{
    while (step-- > 0)
        if (has_step(&batch->plan, step))
            return &batch->outputs[step];
    return &batch->roots;
}

void spread_body(batch *batch, u32 s, const u8 *body)
{
    const stream_list *streams = streams_before(batch, CODER_STEP);
    const stream *end = streams->each + streams->count;
    batch->segments[s].is_spread = true;
    for (const stream *stream = end - batch->segments[s].stream_count; stream < end; stream++) {
        const struct stream *coded = stream->outputs;
        queue_write(batch->queue, batch->carriers[stream->taken ? STEP_COUNT : CODER_STEP],
                    stream->taken ? coded->offset : stream->offset,
                    body + (coded->offset - s * batch->plan.extent.stride), coded->size);
    }
}

/* This saves the host a copy. The stages for arrays need neither alignment nor slack there. */
void offer_target(batch *batch, u8 *target)
{
    if (!is_host(batch->queue) ||
        !(batch->roots.each->taken & (RANKS_STAGE | PLANES_STAGE | TOKENS_STAGE)))
        return;
    for (step step = 0; step == 0 || !has_step(&batch->plan, step - 1); step++)
        batch->carriers[step].handle = target;
}

bool decode_batch(batch *batch)
{
    const size_t count = batch->plan.extent.count;
    const size_t damage_bytes = is_coded(batch->plan.stages) ? count * sizeof(u32) : 0;
    if (count == 0)
        return queue_finish(batch->queue);
    queue_fill(batch->queue, batch->damage, 0, damage_bytes);
    for (u32 step = STEP_COUNT; step-- > 0;)
        if (has_step(&batch->plan, step))
            undo_step(batch, step, streams_before(batch, step));
    queue_fetch(batch->queue, batch->damage, damage_bytes);
    if (!finish_batch(batch))
        return false;
    for (u32 s = 0; s < damage_bytes / sizeof(u32); s++)
        batch->segments[s].is_damaged |= ((const u32 *)batch->damage.host)[s] != 0;
    return true;
}
