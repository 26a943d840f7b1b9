/* Takes tasks from the source, through the decoder and the checksum, to the sink. */
#include "stream/pipeline.h"

#include <inttypes.h>

/* Recovery turns damage into a lost segment, and goes on. */
static bool forgive(const pipeline *pipeline, decoded_segment *segment, failure *failure)
{
    if (pipeline->job->scope != RECOVERY || failure->status != ST5_ERROR_CORRUPT)
        return false;
    clear_failure(failure);
    segment->method = METHOD_LOST;
    return true;
}

static bool load(const pipeline *pipeline, engine *engine, const task *task, u32 slot,
                 failure *failure)
{
    const job *job = pipeline->job;
    const segment_header *header = &task->header;
    decoded_segment *segment = &engine->decoded[slot];
    queue *queue = engine->batch.queue;
    segment->method = header->method;
    if (header->method == METHOD_LOST)
        return true;
    const u8 *payload = task->input.bytes;
    if (!payload && task->input.size > 0) {
        u8 *staging = queue_staging(queue, task->input.size);
        if (!staging || !read_piece(&job->source, task->input, staging, failure))
            return false;
        payload = staging;
    }
    if (job->scope == BARE_BLOCK) {
        segment->side.literal_size = header->length;
        segment->side.match_count = 0;
        segment->side.indices[0] = (u32)job->primary_index;
    } else if (!parse_side(&segment->side, header, payload, failure)) {
        return forgive(pipeline, segment, failure);
    }
    queue_write(queue, body_buffer_for(header->method), (size_t)slot * engine->batch.shape.stride,
                payload + header->side_size, header->body_size);
    return queue_finish(queue);
}

static bool refuse(const task *task, const char *reason, failure *failure)
{
    return FAIL(failure, ST5_ERROR_CORRUPT, "the segment for offset %" PRIu64 " is damaged: %s",
                task->content_offset, reason);
}

static bool restore(const pipeline *pipeline, engine *engine, const task *task, u32 slot,
                    const u8 **content, failure *failure)
{
    const sink *sink = &pipeline->job->sink;
    const side_info *side = &engine->decoded[slot].side;
    const u32 length = task->header.length;
    if (engine->decoded[slot].is_damaged)
        return refuse(task, "its chunks do not decode", failure);
    *content = queue_view(engine->batch.queue, TEXT, (size_t)slot * engine->batch.shape.stride,
                          side->literal_size);
    if (!*content)
        return false;
    if (pipeline->job->scope == BARE_BLOCK)
        return true;
    u64 hash;
    if (side->match_count == 0) {
        hash = hash_bytes(*content, length);
    } else {
        u8 *target = sink->kind == TO_MEMORY && task->kept == length
                         ? sink->bytes + task->output_offset
                         : region_reserve(&engine->content, length, failure);
        if (!target)
            return false;
        hash = expand_matches(side, *content, target, length, engine->hash);
        *content = target;
    }
    return hash == task->header.content_hash ||
           refuse(task, "its checksum does not match", failure);
}

static bool write_zeros(const sink *sink, u64 offset, u32 size, failure *failure)
{
    const u8 zeros[16 * KIB] = {0};
    for (u32 done = 0; done < size; done += sizeof zeros)
        if (!write_sink(sink, offset + done, zeros, min_u32(sizeof zeros, size - done), failure))
            return false;
    return true;
}

static bool deliver(pipeline *pipeline, engine *engine, const task *task, u32 slot,
                    failure *failure)
{
    const sink *sink = &pipeline->job->sink;
    decoded_segment *segment = &engine->decoded[slot];
    const u8 *content = NULL;
    if (segment->method != METHOD_LOST &&
        !restore(pipeline, engine, task, slot, &content, failure) &&
        !forgive(pipeline, segment, failure))
        return false;
    if (!(pipeline->is_ordered ? await_turn : is_wanted)(pipeline, task->turn))
        return false;
    if (segment->method != METHOD_LOST)
        return write_sink(sink, task->output_offset, content + task->skipped, task->kept, failure);
    report_loss(pipeline, task->output_offset, task->kept);
    return write_zeros(sink, task->output_offset, task->kept, failure);
}

u32 decode_tasks(pipeline *pipeline, engine *engine, task *tasks, u32 count)
{
    failure failure = {0};
    u32 loaded = 0;
    while (loaded < count && load(pipeline, engine, &tasks[loaded], loaded, &failure))
        loaded++;
    if (has_failed(&failure))
        fail_turn(pipeline, tasks[loaded].turn, &failure);
    clear_failure(&failure);
    engine->batch.shape.count = loaded;
    if (!decode_batch(&engine->batch, engine->decoded))
        return 0;
    u32 done = 0;
    for (; done < loaded && deliver(pipeline, engine, &tasks[done], done, &failure); done++) {
        if (pipeline->is_ordered)
            pass_turn(pipeline);
        report_progress(pipeline, SEGMENT_HEADER_BYTES + tasks[done].input.size, tasks[done].kept);
    }
    if (has_failed(&failure))
        fail_turn(pipeline, tasks[done].turn, &failure);
    return done;
}
