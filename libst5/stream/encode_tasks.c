/* Takes tasks from the source, through the encoder, to the sink. */
#include "stream/pipeline.h"

/* Two parts of staging take turns: one is filled and hashed while the other travels. */
static bool stage_input(const source *source, engine *engine, task *task, size_t offset,
                        failure *failure)
{
    queue *queue = engine->batch.queue;
    const piece input = task->input;
    const size_t part_size = min_u64(queue->traits.part_bytes, input.size);
    u8 *staging = queue_staging(queue, 2 * part_size);
    (void)XXH3_64bits_reset(engine->hash);
    for (size_t done = 0; done < input.size && !has_failed(&queue->failure); done += part_size) {
        const piece part = {input.position + done, min_u64(part_size, input.size - done),
                            input.bytes ? input.bytes + done : NULL};
        u8 *bytes = staging + done % (2 * part_size);
        if (!read_piece(source, part, bytes, failure))
            break;
        (void)queue_finish(queue);
        queue_write(queue, TEXT, offset + done, bytes, part.size);
        queue_flush(queue);
        (void)XXH3_64bits_update(engine->hash, bytes, part.size);
    }
    task->header.content_hash = XXH3_64bits_digest(engine->hash);
    return queue_finish(queue) && !has_failed(failure);
}

/* Puts the input in TEXT by the fewest copies, and hashes it. */
static bool load(const pipeline *pipeline, engine *engine, task *task, size_t offset,
                 failure *failure)
{
    const source *source = &pipeline->job->source;
    queue *queue = engine->batch.queue;
    const piece input = task->input;
    const bool is_bare = pipeline->job->scope == BARE_BLOCK;
    const u8 *bytes = input.bytes;
    if (source->kind == FROM_DEVICE) {
        queue_copy(queue, queue->handles[TEXT], offset, source->buffer,
                   source->origin + input.position, input.size);
        bytes = is_bare ? NULL : queue_view(queue, TEXT, offset, input.size);
    } else if (bytes && (source->is_pinned || !queue->traits.wants_pinned)) {
        queue_write(queue, TEXT, offset, bytes, input.size);
        queue_flush(queue);
    } else if (engine->plan.device) {
        return stage_input(source, engine, task, offset, failure);
    } else {
        u8 *text = queue_view(queue, TEXT, offset, input.size);
        if (!read_piece(source, input, text, failure))
            return false;
        bytes = text;
    }
    if (bytes && !is_bare)
        task->header.content_hash = hash_bytes(bytes, input.size);
    return queue_finish(queue);
}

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

/* As stage_input(), the other way. */
static bool stage_output(const sink *sink, queue *queue, const encoded_segment *segment, u64 offset,
                         failure *failure)
{
    const size_t size = segment->header.body_size;
    const size_t part_size = min_u64(queue->traits.part_bytes, size);
    u8 *staging = queue_staging(queue, 2 * part_size);
    queue_read(queue, segment->body_buffer, segment->body_offset, staging, part_size);
    for (size_t done = 0; queue_finish(queue) && !has_failed(failure) && done < size;
         done += part_size) {
        const size_t next = min_u64(done + part_size, size);
        queue_read(queue, segment->body_buffer, segment->body_offset + next,
                   staging + next % (2 * part_size), min_u64(part_size, size - next));
        queue_flush(queue);
        (void)write_sink(sink, offset + done, staging + done % (2 * part_size), next - done,
                         failure);
    }
    return !has_failed(&queue->failure) && !has_failed(failure);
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
        return stage_output(sink, queue, segment, offset, failure);
    return queue_finish(queue);
}

u32 encode_tasks(pipeline *pipeline, engine *engine, task *tasks, u32 count)
{
    failure failure = {0};
    u32 next = 0;
    for (; next < count; next++) {
        if (!load(pipeline, engine, &tasks[next], (size_t)next * engine->batch.shape.stride,
                  &failure))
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
