/* Takes tasks from their sources, through the encoder, to their sinks. */
#include "schedule/transfer.h"

static void load(transfer *transfer, task *task)
{
    worker *worker = transfer->worker;
    batch *batch = &worker->batch;
    const segment_header wanted = wanted_header(worker->pipeline, task);
    failure failure = {0};
    u64 *hash = task->job->scope == BARE_BLOCK && !worker->plan.verifies
                    ? NULL
                    : &task->header.content_hash;
    if (upload(transfer, &task->job->source, task->input, input_span(batch, &wanted), hash,
               &failure))
        task->segment = add_to_batch(batch, &wanted);
    else if (has_failed(&failure))
        drop_task(worker->pipeline, task, &failure);
}

static const u8 *side_of(const worker *worker, const task *task)
{
    return task->is_zeros ? task->job->zeros->payload
                          : worker->batch.segments[task->segment].side.bytes;
}

static void complete_header(const worker *worker, task *task)
{
    segment_header *header = &task->header;
    if (task->is_zeros) {
        *header = task->job->zeros->header;
        return;
    }
    const segment *segment = &worker->batch.segments[task->segment];
    header->recipe = segment->recipe;
    header->side_size = segment->side_size;
    header->side_check = (u32)hash_bytes(segment->side.bytes, segment->side_size);
    header->body_size = segment->body_size;
    if (stays_on_device(worker))
        header->content_hash = segment->content_hash;
}

/* Gives the task its place in the output, once all earlier ones have theirs. */
static bool place(worker *worker, task *task, failure *failure)
{
    st5_context *context = worker->pipeline->context;
    job *job = task->job;
    if (task->is_placed)
        return is_wanted(context, job, task->number);
    if (!wait_until_next(context, job, task->number))
        return false;
    complete_header(worker, task);
    task->is_placed = true;
    if (job->scope == BARE_BLOCK)
        job->primary_index = read_bare_index(side_of(worker, task));
    else if (!place_segment(&job->writer, &task->header, &task->output_offset, failure))
        return false;
    if (!job->is_ordered)
        pass_order(context, job);
    return true;
}

static u64 body_offset(const task *task)
{
    return task->job->scope == BARE_BLOCK
               ? 0
               : task->output_offset + SEGMENT_HEADER_BYTES + task->header.side_size;
}

/* What precedes the body. */
static bool write_front(const worker *worker, const task *task, failure *failure)
{
    sink *sink = &task->job->sink;
    u8 header[SEGMENT_HEADER_BYTES];
    if (task->job->scope == BARE_BLOCK)
        return true;
    write_segment_header(header, &task->header);
    return write_sink(sink, task->output_offset, header, sizeof header, failure) &&
           write_sink(sink, task->output_offset + sizeof header, side_of(worker, task),
                      task->header.side_size, failure);
}

static bool write_body(transfer *transfer, const task *task, failure *failure)
{
    sink *sink = &task->job->sink;
    if (stays_on_device(transfer->worker))
        return true;
    if (sink->kind == TO_MEMORY)
        return download(transfer, task, sink->bytes + body_offset(task), NULL, failure) != NULL;
    piece part = {0};
    while (next_part(transfer, task, &part))
        if (!write_sink(sink, body_offset(task) + part.position, part.bytes, part.size, failure))
            return false;
    return part.position + part.size == task->header.body_size;
}

/* Nothing reaches an ordered sink until the whole body is off the device, so that a device's
 * failure never leaves half a segment there. */
static bool deliver(transfer *transfer, task *task, failure *failure)
{
    worker *worker = transfer->worker;
    const zero_segment *zeros = task->job->zeros;
    const u8 *body = task->is_zeros ? zeros->payload + zeros->header.side_size : NULL;
    const bool is_verified = worker->plan.verifies && !stays_on_device(worker);
    if (!body && (task->job->is_ordered || task->is_hole || is_verified)) {
        u64 hash;
        body = download(transfer, task, NULL, is_verified ? &hash : NULL, failure);
        if (!body || (is_verified && hash != task->body_hash && !refuse_result(worker)))
            return false;
    }
    if (!place(worker, task, failure) || !write_front(worker, task, failure))
        return false;
    if (!body)
        return write_body(transfer, task, failure);
    if (task->is_hole && is_coded(task->header.recipe))
        remember_zeros(task, side_of(worker, task), body);
    /* A short segment is a descriptor's last, and leaves with the end of its frame. */
    sink *sink = &task->job->sink;
    return write_sink(sink, body_offset(task), body, task->header.body_size, failure) &&
           (task->header.length < task->job->writer.header.segment_size ||
            flush_sink(sink, failure));
}

/* The whole batch comes first, since a worker that waited for its turn would leave a core idle. */
static bool verify_tasks(worker *worker, task *tasks, u32 count)
{
    transfer transfer = begin_transfer(worker, tasks + count);
    for (task *task = tasks; task < tasks + count; task++) {
        if (!needs_codec(task))
            continue;
        complete_header(worker, task);
        if (!verify_task(&transfer, task, side_of(worker, task)))
            return false;
    }
    return true;
}

/* Taking all their places first lets later workers write while this one does. */
static void place_unordered(worker *worker, task *tasks, u32 count)
{
    for (task *task = tasks; task < tasks + count; task++) {
        failure failure = {0};
        if (task->is_settled || task->job->is_ordered)
            continue;
        if (!place(worker, task, &failure))
            drop_task(worker->pipeline, task, &failure);
    }
    /* Only now, since a driver may make other queues wait for copies that are not yet flushed. */
    for (const task *task = tasks; task < tasks + count && stays_on_device(worker); task++)
        if (!task->is_settled)
            copy_result(worker, task, body_offset(task));
}

void encode_tasks(worker *worker, task *tasks, u32 count)
{
    pipeline *pipeline = worker->pipeline;
    queue *queue = worker->batch.queue;
    for (task *task = tasks; task < tasks + count; task++) {
        if (!task->is_settled && !is_wanted(pipeline->context, task->job, task->number))
            drop_task(pipeline, task, NULL);
        task->is_zeros = !task->is_settled && task->is_hole && task->job->zeros;
    }
    if (!begin_tasks(worker, tasks, count))
        return;
    transfer transfer = begin_transfer(worker, tasks + count);
    for (task *task = tasks; task < tasks + count && !has_failed(&queue->failure); task++)
        if (needs_codec(task))
            load(&transfer, task);
    end_upload(&transfer);
    if (!encode_batch(&worker->batch) ||
        (worker->plan.verifies && !verify_tasks(worker, tasks, count)))
        return;
    place_unordered(worker, tasks, count);
    if (!queue_finish(queue))
        return;
    transfer = begin_transfer(worker, tasks + count);
    for (task *task = tasks; task < tasks + count; task++) {
        failure failure = {0};
        if (task->is_settled)
            continue;
        if (deliver(&transfer, task, &failure))
            complete_task(pipeline, task);
        else if (has_failed(&failure) || !has_failed(&queue->failure))
            drop_task(pipeline, task, &failure);
        else
            return;
    }
}
