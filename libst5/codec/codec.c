/* Takes a batch through its stages, in either direction. */
#include "codec/batch.h"

static bool conclude(batch *batch)
{
    if (!queue_finish(batch->queue))
        return false;
    for (stage_run *run = batch->runs; run < batch->runs + batch->run_count; run++)
        if (run->stage->conclude)
            run->stage->conclude(run);
    return true;
}

/* Filters and matches also pass on the segments that do not use them. */
static bool has_work(const stage_run *run)
{
    const recipe_step step = run->stage->step;
    bool is_used = step != TRANSFORM_STEP && step != CODER_STEP;
    for (u32 s = 0; s < run->extent->count && !is_used; s++)
        is_used = uses_stage(run, s);
    return is_used;
}

static void write_sides(const stage_run *run)
{
    for (u32 s = 0; run->stage->write_side && s < run->extent->count; s++)
        if (uses_stage(run, s))
            run->stage->write_side(run, s, &run->segments[s].side);
}

static void finish_segment(segment *segment)
{
    segment->side_size = (u32)units_in(segment->side.position, 8);
    if (!is_coded(segment->recipe) ||
        (u64)segment->side_size + segment->body_size < segment->length)
        return;
    segment->recipe = STORED_RECIPE;
    segment->side_size = 0;
    segment->body_size = segment->length;
}

bool encode_batch(batch *batch)
{
    queue *queue = batch->queue;
    stage_run *runs = batch->runs;
    if (batch->plan.extent.count == 0)
        return queue_finish(queue);
    for (u32 k = 0; k < batch->run_count; k++) {
        if (k > 0 && queue->has_reads && !queue_finish(queue))
            return false;
        if (k == 1 && runs[0].buffers[OUTPUT].handle == batch->content.handle)
            runs[1].buffers[INPUT] = batch->content;
        if (has_work(&runs[k]))
            runs[k].stage->encode(&runs[k]);
        /* The host writes one stage's side information while the device does the next. */
        queue_flush(queue);
        if (has_failed(&queue->failure))
            return queue_finish(queue);
        if (k > 0)
            write_sides(&runs[k - 1]);
    }
    if (!conclude(batch))
        return false;
    write_sides(&runs[batch->run_count - 1]);
    for (u32 s = 0; s < batch->plan.extent.count; s++)
        finish_segment(&batch->segments[s]);
    return true;
}

bool read_side(batch *batch, u32 s, const u8 *bytes, u32 size, failure *failure)
{
    segment *segment = &batch->segments[s];
    bit_reader reader = {bytes, size, 0};
    for (u32 k = batch->run_count; k-- > 0;) {
        stage_run *run = &batch->runs[k];
        if (!run->stage->read_side || !uses_stage(run, s) || run->stage->read_side(run, s, &reader))
            continue;
        /* The earlier stages have listed it, and are safe on any bytes. */
        memset(segment->recipe.stages + run->stage->step, NO_STAGE, STEP_COUNT - run->stage->step);
        segment->is_damaged = true;
        return FAIL(failure, ST5_ERROR_CORRUPT, "a segment has invalid side information (%s)",
                    run->stage->name);
    }
    segment->is_damaged = units_in(reader.position, 8) != size;
    return !segment->is_damaged ||
           FAIL(failure, ST5_ERROR_CORRUPT, "a segment has invalid side information");
}

bool decode_batch(batch *batch)
{
    const u32 count = batch->plan.extent.count;
    if (count == 0 || batch->run_count == 0)
        return queue_finish(batch->queue);
    queue_fill(batch->queue, batch->damage, 0, count * sizeof(u32));
    for (stage_run *run = batch->runs; run < batch->runs + batch->run_count; run++)
        if (has_work(run) && !has_failed(&batch->queue->failure))
            run->stage->decode(run);
    queue_fetch(batch->queue, batch->damage, count * sizeof(u32));
    if (!conclude(batch))
        return false;
    for (u32 s = 0; s < count; s++)
        batch->segments[s].is_damaged |= ((const u32 *)batch->damage.host)[s] != 0;
    return true;
}
