/* Takes tasks from their sources, through the encoder, to their sinks. */
#include "schedule/verify.h"
#include "schedule/zeros.h"

static void load(worker *worker, task *task)
{
    batch *batch = &worker->batch;
    failure failure = {0};
    /* A task that is done again may have been given another recipe the first time. */
    segment_header wanted = task->header;
    wanted.recipe = header_for(&task->job->pipeline->encoding, wanted.length).recipe;
    u64 *hash = is_framed(task->job) || worker->plan.verifies ? &task->header.content_hash : NULL;
    if (upload(worker, &task->job->source, task->input, input_span(batch, &wanted), hash, &failure))
        task->segment = add_to_batch(batch, &wanted);
    else
        (void)drop_task(task, &failure);
}

static const u8 *side_of(const worker *worker, const task *task)
{
    return task->zeros ? task->zeros->payload : worker->batch.segments[task->segment].side.bytes;
}

static void complete_header(const worker *worker, task *task)
{
    segment_header *header = &task->header;
    const segment *segment = &worker->batch.segments[task->segment];
    header->recipe = segment->recipe;
    header->side_size = segment->side_size;
    header->side_check = (u32)hash_bytes(segment->side.bytes, segment->side_size);
    header->body_size = segment->body_size;
    if (stays_on_device(worker))
        header->content_hash = segment->content_hash;
}

/* The whole batch is verified first: a worker that waited for its turn would leave a core idle. */
static bool complete_headers(worker *worker, task *tasks)
{
    begin_transfer(worker);
    for (task *task = tasks; task; task = task->next) {
        if (task->zeros && !task->is_settled && !task->is_placed)
            task->header = task->zeros->header;
        if (!needs_codec(task))
            continue;
        complete_header(worker, task);
        if (worker->plan.verifies && !verify_task(worker, task, side_of(worker, task)))
            return false;
    }
    return true;
}

static u32 check_of(const segment_header *header)
{
    u8 bytes[SEGMENT_HEADER_BYTES];
    write_segment_header(bytes, header);
    return record_check(bytes, sizeof bytes);
}

/* Gives the task its place in the output, once all earlier ones have theirs. One that is done again
 * fits its place in a frame only if it comes out the same. */
static bool place(worker *worker, task *task, failure *failure)
{
    job *job = task->job;
    if (!is_framed(job))
        job->primary_index = read_bare_index(side_of(worker, task));
    if (task->is_placed)
        return is_wanted(job, task->number) &&
               (!is_framed(job) || check_of(&task->header) == task->placed_check ||
                FAIL(failure, ST5_ERROR_DEVICE,
                     "a segment came out differently when it was done again"));
    if (!wait_for_turn(task))
        return false;
    task->is_placed = true;
    if (is_framed(job) &&
        !place_segment(&job->writer, &task->header, &task->output_offset, failure))
        return false;
    task->placed_check = check_of(&task->header);
    if (!job->is_ordered)
        pass_turn(job);
    return true;
}

static u64 body_offset(const task *task)
{
    return is_framed(task->job)
               ? task->output_offset + SEGMENT_HEADER_BYTES + task->header.side_size
               : 0;
}

/* What precedes the body. */
static bool write_front(const worker *worker, const task *task, failure *failure)
{
    sink *sink = &task->job->sink;
    u8 header[SEGMENT_HEADER_BYTES];
    write_segment_header(header, &task->header);
    return !is_framed(task->job) ||
           (write_sink(sink, task->output_offset, header, sizeof header, failure) &&
            write_sink(sink, task->output_offset + sizeof header, side_of(worker, task),
                       task->header.side_size, failure));
}

static bool write_body(worker *worker, const task *task, failure *failure)
{
    sink *sink = &task->job->sink;
    if (sink->kind == TO_MEMORY)
        return download(worker, task, sink->bytes + body_offset(task), NULL, failure) != NULL;
    piece part = {0};
    while (next_part(worker, task, &part))
        if (!write_sink(sink, body_offset(task) + part.position, part.bytes, part.size, failure))
            return false;
    return part.position + part.size == task->header.body_size;
}

/* Nothing reaches an ordered sink until the whole body is off the device, so that a device's
 * failure never leaves half a segment there. */
static bool deliver(worker *worker, task *task, failure *failure)
{
    job *job = task->job;
    const bool is_full = task->header.length == job->writer.header.segment_size;
    const u8 *body = task->zeros ? task->zeros->payload + task->header.side_size : NULL;
    if (stays_on_device(worker))
        return is_wanted(job, task->number);
    if (!body && (job->is_ordered || task->input.is_hole || worker->plan.verifies)) {
        u64 hash = 0;
        body = download(worker, task, NULL, worker->plan.verifies ? &hash : NULL, failure);
        if (!body || (worker->plan.verifies && hash != task->body_hash && !refuse_result(worker)))
            return false;
    }
    if (!place(worker, task, failure) || !write_front(worker, task, failure))
        return false;
    if (!body)
        return write_body(worker, task, failure);
    if (task->input.is_hole && is_full)
        learn_encoded_zeros(task, side_of(worker, task), body);
    /* A short segment is a descriptor's last, and leaves with the end of its frame. */
    return write_sink(&job->sink, body_offset(task), body, task->header.body_size, failure) &&
           (!is_full || flush_sink(&job->sink, failure));
}

/* Taking all their places first lets later workers write while this one does. On a device, a
 * front is written at once, so that it shares a copy with the frame's header. */
static bool place_unordered(worker *worker, task *tasks)
{
    for (task *task = tasks; task; task = task->next) {
        failure failure = {0};
        if (!task->is_settled && !task->job->is_ordered &&
            !(place(worker, task, &failure) &&
              (!stays_on_device(worker) || write_front(worker, task, &failure))) &&
            !drop_task(task, &failure))
            return false;
    }
    /* Only now, since a driver may make other queues wait for copies that are not yet flushed. */
    for (const task *task = tasks; task && stays_on_device(worker); task = task->next)
        if (!task->is_settled)
            copy_result(worker, task, body_offset(task));
    return true;
}

void encode_tasks(worker *worker, task *tasks)
{
    if (upload_tasks(worker, tasks, load) && encode_batch(&worker->batch) &&
        complete_headers(worker, tasks) && place_unordered(worker, tasks))
        deliver_tasks(worker, tasks, deliver);
}
