/* Takes a batch's streams through the steps, as the chooser says, and records what ran. */
#include "chooser/chooser.h"
#include "codec/steps.h"

#define NO_ROW STAGE_COUNT

typedef struct encoder {
    batch *batch;
    stream_list *streams; /* before the next step */
    buffer carrier;       /* that holds them */
    /* The host writes a stage's side information while the device does the next. */
    u32 unwritten_row;
    const stream_list *unwritten_streams;
} encoder;

static void write_sides(encoder *encoder)
{
    const u32 row = encoder->unwritten_row;
    if (row == NO_ROW)
        return;
    const stage_run *run = &encoder->batch->runs[row];
    const stream_list *list = encoder->unwritten_streams;
    u32 s = 0;
    for (const stream *stream = list->each; stream < list->each + list->count; stream++) {
        bit_writer *out = &stream->segment->side;
        const bool was_offered = s < run->count && run->streams[s] == stream;
        const bool takes = stream->taken == run->stage;
        if (stream->segment->recipe & run->stage && !stream->is_alone && is_candidate(stream, row))
            put_bits(out, takes, 1);
        if (takes && !stream->is_alone && stage_table[row].step == CODER_STEP)
            put_number(out, stream->outputs->size, CODED_SIZE_ORDER);
        if (takes)
            stage_table[row].stage->write_side(run, s, out);
        s += was_offered;
    }
    encoder->unwritten_row = NO_ROW;
}

/* Gives the run the streams that are free to take one of `stages`. Returns whether any is. */
static bool offer(const encoder *encoder, stage_run *run, recipe stages)
{
    const stream_list *list = encoder->streams;
    for (stream *stream = list->each; stream < list->each + list->count; stream++)
        if (stream->size > 0 && !stream->taken && stream->choice.stages & stages)
            run->streams[run->count++] = stream;
    run->buffers[INPUT] = encoder->carrier;
    return run->count > 0;
}

static bool run_stage(encoder *encoder, u32 row, buffer output)
{
    queue *queue = encoder->batch->queue;
    stage_run *run = &encoder->batch->runs[row];
    if (!offer(encoder, run, run->stage))
        return true;
    if (queue->has_reads && !queue_finish(queue))
        return false;
    run->buffers[OUTPUT] = output;
    stage_table[row].stage->encode(run);
    queue_flush(queue);
    if (has_failed(&queue->failure))
        return false;
    write_sides(encoder);
    encoder->unwritten_row = row;
    encoder->unwritten_streams = encoder->streams;
    return true;
}

/* A segment is given up if its streams do not fit its body, or if its format needs a coder. */
static void pass_others(const encoder *encoder, step step, buffer output)
{
    batch *batch = encoder->batch;
    const stream_list *list = encoder->streams;
    for (stream *stream = list->each; stream < list->each + list->count; stream++) {
        segment *segment = stream->segment;
        if (stream->taken)
            continue;
        if (step == CODER_STEP && (segment->version < 3 || is_stored(segment->recipe)))
            segment->is_given_up = true;
        if (segment->is_given_up ||
            !place_outputs(&batch->outputs[step], stream, 0, &stream->size, 1))
            segment->is_given_up = true;
        else
            queue_copy(batch->queue, output, stream->outputs->offset, encoder->carrier,
                       stream->offset, stream->size);
    }
}

static bool holds_content(const encoder *encoder)
{
    return encoder->carrier.handle == encoder->batch->carriers[0].handle;
}

static buffer next_carrier(const encoder *encoder, step step)
{
    const batch *batch = encoder->batch;
    return batch->plan.chooses ? batch->turns[encoder->carrier.handle == batch->turns[0].handle]
                               : batch->carriers[step + 1];
}

/* A sort may reverse its blocks in place, and the content must last. */
static void spare_content(encoder *encoder)
{
    const buffer copy = next_carrier(encoder, SORT_STEP);
    const stream_list *list = encoder->streams;
    bool is_sorted = false;
    for (const stream *stream = list->each; stream < list->each + list->count; stream++)
        is_sorted |= (stream->choice.stages & stages_at(SORT_STEP)) != 0;
    if (!is_sorted)
        return;
    queue_copy(encoder->batch->queue, copy, 0, encoder->carrier, 0,
               batch_bytes(&encoder->batch->plan.extent));
    encoder->carrier = copy;
}

static bool choose(const encoder *encoder, step step)
{
    batch *batch = encoder->batch;
    for (u32 k = 0; k < CHOOSER_COUNT && !has_failed(&batch->queue->failure); k++) {
        stage_run *run = &batch->runs[FIRST_CHOOSER_RUN + k];
        const recipe stages = stages_to_choose(choosers[k], step, batch->plan.stages);
        if (stages && offer(encoder, run, stages))
            choosers[k]->choose(run, batch->settings);
    }
    return !has_failed(&batch->queue->failure);
}

static bool take_step(encoder *encoder, step step)
{
    batch *batch = encoder->batch;
    const recipe stages = batch->plan.stages & stages_at(step);
    if (step == SORT_STEP && batch->plan.chooses && holds_content(encoder))
        spare_content(encoder);
    const buffer output = next_carrier(encoder, step);
    for (u32 row = 0; row < STAGE_COUNT; row++)
        if (stages & stage_table[row].id && !run_stage(encoder, row, output))
            return false;
    if (batch->outputs[step].count == 0 && step != CODER_STEP)
        return true;
    pass_others(encoder, step, output);
    encoder->streams = &batch->outputs[step];
    encoder->carrier = output;
    return true;
}

static void finish_segment(segment *segment)
{
    segment->side_size = (u32)units_in(segment->side.position, 8);
    if (!is_coded(segment->allowed)) {
        segment->body_size = segment->length;
    } else if (segment->is_given_up ||
               (u64)segment->side_size + segment->body_size >= segment->length) {
        segment->recipe = STORED_RECIPE;
        segment->side_size = 0;
        segment->body_size = segment->length;
    }
}

bool encode_batch(batch *batch)
{
    if (batch->plan.extent.count == 0)
        return queue_finish(batch->queue);
    encoder encoder = {batch, &batch->roots, batch->carriers[0], NO_ROW, NULL};
    for (step step = 0; step < STEP_COUNT; step++) {
        mark_lone_streams(encoder.streams->each, encoder.streams->count);
        if (!choose(&encoder, step) || (has_step(&batch->plan, step) && !take_step(&encoder, step)))
            return queue_finish(batch->queue);
    }
    batch->carriers[STEP_COUNT] = encoder.carrier;
    if (!finish_batch(batch))
        return false;
    write_sides(&encoder);
    for (u32 s = 0; s < batch->plan.extent.count; s++)
        finish_segment(&batch->segments[s]);
    return true;
}
