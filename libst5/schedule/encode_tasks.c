/* Takes tasks from the source, through the encoder, to the sink. */
#include "schedule/pipeline.h"
#include "schedule/transfer.h"

static bool place(pipeline *pipeline, task *task, const encoded_segment *segment, failure *failure)
{
    if (task->is_placed)
        return true;
    if (!await_turn(pipeline, task->turn))
        return false;
    task->header = segment->header;
    task->is_placed = true;
    if (pipeline->job->scope == BARE_BLOCK)
        pipeline->job->primary_index = get_u32(segment->side.bytes);
    else if (!place_segment(&pipeline->writer, &task->header, &task->output_offset, failure))
        return false;
    if (!pipeline->is_ordered)
        pass_turn(pipeline);
    return true;
}

/* Writes what precedes the body, and moves `*offset` past it. */
static bool write_front(const job *job, const task *task, const encoded_segment *segment,
                        u64 *offset, failure *failure)
{
    *offset = task->output_offset;
    if (job->scope == BARE_BLOCK)
        return true;
    u8 header[SEGMENT_HEADER_BYTES];
    write_segment_header(header, &task->header);
    *offset += sizeof header + task->header.side_size;
    return write_sink(&job->sink, task->output_offset, header, sizeof header, failure) &&
           write_sink(&job->sink, task->output_offset + sizeof header, segment->side.bytes,
                      task->header.side_size, failure);
}

static bool write_in_parts(const sink *sink, engine *engine, const encoded_segment *segment,
                           u64 offset, failure *failure)
{
    download body =
        begin_download(engine, (buffer_place){segment->body_buffer, segment->body_offset},
                       segment->header.body_size);
    while (next_part(&body) && write_sink(sink, offset + body.part.position, body.part.bytes,
                                          body.part.size, failure)) {
    }
    return queue_finish(body.queue) && !has_failed(failure);
}

/* Nothing reaches an ordered sink until the whole body is off the device, so that a device's
 * failure never leaves half a segment there. */
static bool deliver(pipeline *pipeline, engine *engine, task *task, const encoded_segment *segment,
                    failure *failure)
{
    const sink *sink = &pipeline->job->sink;
    queue *queue = engine->batch.queue;
    const u32 size = segment->header.body_size;
    const bool takes_whole = pipeline->is_ordered || !engine->plan.device;
    const u8 *body =
        takes_whole ? queue_view(queue, segment->body_buffer, segment->body_offset, size) : NULL;
    u64 offset;
    if ((takes_whole && !body) || !place(pipeline, task, segment, failure) ||
        !write_front(pipeline->job, task, segment, &offset, failure))
        return false;
    if (takes_whole)
        return write_sink(sink, offset, body, size, failure);
    if (sink->kind == TO_DEVICE)
        queue_copy(queue, sink->buffer, sink->origin + offset, queue->handles[segment->body_buffer],
                   segment->body_offset, size);
    else if (sink->kind == TO_MEMORY && (sink->is_pinned || !queue->traits.wants_pinned))
        queue_read(queue, segment->body_buffer, segment->body_offset, sink->bytes + offset, size);
    else
        return write_in_parts(sink, engine, segment, offset, failure);
    return queue_finish(queue);
}

u32 encode_tasks(pipeline *pipeline, engine *engine, task *tasks, u32 count)
{
    failure failure = {0};
    u32 next = 0;
    for (; next < count; next++) {
        const buffer_place text = {TEXT, (size_t)next * engine->batch.shape.stride};
        u64 *hash = pipeline->job->scope == BARE_BLOCK ? NULL : &tasks[next].header.content_hash;
        if (!upload(engine, &pipeline->job->source, tasks[next].input, text, hash, &failure))
            break;
        engine->encoded[next].header = tasks[next].header;
    }
    u32 done = 0;
    if (next == count && encode_batch(&engine->batch, engine->encoded)) {
        /* Taking all its places first lets later lanes write while this one does. */
        next = 0;
        while (!pipeline->is_ordered && next < count &&
               place(pipeline, &tasks[next], &engine->encoded[next], &failure))
            next++;
        for (; done < count && !has_failed(&failure) && is_wanted(pipeline, tasks[done].turn) &&
               deliver(pipeline, engine, &tasks[done], &engine->encoded[done], &failure);
             done++) {
            if (pipeline->is_ordered)
                pass_turn(pipeline);
            report_progress(pipeline, tasks[done].header.length, segment_span(&tasks[done].header));
        }
    }
    if (has_failed(&failure))
        fail_turn(pipeline, tasks[done].turn, &failure);
    return done;
}
