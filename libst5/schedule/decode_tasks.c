/* Takes tasks from their sources, through the decoder and the checksum, to their sinks. */
#include "schedule/transfer.h"

#include <inttypes.h>

#define ZEROS_RATIO 1024U /* a segment of zeros shrinks at least this much */

/* Recovery turns damage into a lost segment, and goes on. */
static bool forgive(pipeline *pipeline, task *task, failure *failure)
{
    if (task->job->scope != RECOVERY || failure->status != ST5_ERROR_CORRUPT)
        return false;
    clear_failure(failure);
    task->is_lost = true;
    return count_zeros(&pipeline->recovery, task->kept, failure);
}

/* The first bytes of the payload, or NULL. */
static const u8 *read_front(worker *worker, const task *task, size_t size, failure *failure)
{
    const source *source = &task->job->source;
    const u8 *held =
        task->input.bytes ? task->input.bytes : fetched_bytes(source, task->input.position, size);
    if (held)
        return held;
    if (stays_on_device(worker))
        queue_flush(
            worker->batch.queue); /* the device_io may wait for copies from the same buffer */
    u8 *room = region_reserve(&worker->room, size, failure);
    return room && read_piece(source, part_of(task->input, 0, size), room, failure) ? room : NULL;
}

static bool is_known_zeros(worker *worker, const task *task)
{
    const zero_segment *zeros = task->job->zeros;
    const segment_header *a = &task->header;
    if (!zeros)
        return false;
    const segment_header *b = &zeros->header;
    if (a->content_hash != b->content_hash || a->length != b->length ||
        a->block_size != b->block_size || a->side_size != b->side_size ||
        a->side_check != b->side_check || a->body_size != b->body_size ||
        a->version != b->version || memcmp(&a->recipe, &b->recipe, sizeof a->recipe) != 0)
        return false;
    const u8 *payload = read_front(worker, task, task->input.size, &(failure){0});
    return payload && memcmp(payload, zeros->payload, task->input.size) == 0;
}

static bool load(transfer *transfer, task *task, failure *failure)
{
    worker *worker = transfer->worker;
    batch *batch = &worker->batch;
    const segment_header *header = &task->header;
    const bool is_bare = task->job->scope == BARE_BLOCK;
    u8 index[MAX_BARE_SIDE_BYTES];
    const u32 side_size = is_bare ? write_bare_side(&worker->pipeline->encoding, header->length,
                                                    task->job->primary_index, index)
                                  : header->side_size;
    const u8 *side = is_bare ? index : read_front(worker, task, header->side_size, failure);
    if (!side)
        return false;
    if (!is_bare && (u32)hash_bytes(side, header->side_size) != header->side_check)
        return FAIL(failure, ST5_ERROR_CORRUPT, "a segment's side information is damaged");
    if (!upload(transfer, &task->job->source,
                part_of(task->input, header->side_size, header->body_size),
                input_span(batch, header), NULL, failure))
        return false;
    task->segment = add_to_batch(batch, header);
    return read_side(batch, task->segment, side, side_size, failure);
}

static bool refuse(const task *task, const char *reason, failure *failure)
{
    return FAIL(failure, ST5_ERROR_CORRUPT, "the segment for offset %" PRIu64 " is damaged: %s",
                task->content_offset, reason);
}

/* Checks the content. Unless that stays on the device, `*content` is then where it is. */
static bool restore(transfer *transfer, const task *task, const u8 **content, failure *failure)
{
    worker *worker = transfer->worker;
    const segment *segment = &worker->batch.segments[task->segment];
    const bool is_bare = task->job->scope == BARE_BLOCK;
    u64 hash = segment->content_hash;
    if (segment->is_damaged && !is_bare)
        return refuse(task, "its chunks do not decode", failure);
    if (!stays_on_device(worker)) {
        *content = download(transfer, task, task->kept == segment->length ? task->target : NULL,
                            is_bare ? NULL : &hash, failure);
        if (!*content)
            return false;
    }
    return is_bare || hash == task->header.content_hash ||
           refuse(task, "its checksum does not match", failure);
}

static void learn_zeros(worker *worker, const task *task, const u8 *content)
{
    if (task->job->zeros || task->input.size > task->header.length / ZEROS_RATIO ||
        !is_all_zeros(content, task->header.length))
        return;
    const u8 *payload = read_front(worker, task, task->input.size, &(failure){0});
    if (payload)
        remember_zeros(task, payload, payload + task->header.side_size);
}

static bool write_content(const task *task, const u8 *content, failure *failure)
{
    sink *sink = &task->job->sink;
    if (!task->target)
        return content ? write_sink(sink, task->output_offset, content + task->skipped, task->kept,
                                    failure)
                       : write_zeros(sink, task->output_offset, task->kept, failure);
    if (!content)
        memset(task->target, 0, task->kept);
    else if (content != task->target)
        memcpy(task->target, content + task->skipped, task->kept);
    return true;
}

static bool deliver(transfer *transfer, task *task, failure *failure)
{
    worker *worker = transfer->worker;
    st5_context *context = worker->pipeline->context;
    job *job = task->job;
    const u8 *content = NULL;
    if (needs_codec(task) && !restore(transfer, task, &content, failure) &&
        !forgive(worker->pipeline, task, failure))
        return false;
    if (!(job->is_ordered ? wait_until_next : is_wanted)(context, job, task->number))
        return false;
    if (stays_on_device(worker))
        return true;
    if (task->is_lost) {
        content = NULL;
        report_loss(context, job, task->output_offset, task->kept);
    }
    if (!write_content(task, content, failure))
        return false;
    if (content)
        learn_zeros(worker, task, content);
    if (job->sink.kind == TO_LENDER)
        job->sink.filled(job->sink.user, task->output_offset, task->kept);
    return true;
}

static bool load_tasks(worker *worker, task *tasks, u32 count)
{
    pipeline *pipeline = worker->pipeline;
    for (task *task = tasks; task < tasks + count; task++) {
        if (!task->is_settled && !is_wanted(pipeline->context, task->job, task->number))
            drop_task(pipeline, task, NULL);
        task->is_zeros = task->is_zeros || (needs_codec(task) && !stays_on_device(worker) &&
                                            is_known_zeros(worker, task));
    }
    if (!begin_tasks(worker, tasks, count))
        return false;
    transfer transfer = begin_transfer(worker, tasks + count);
    for (task *task = tasks; task < tasks + count && !has_failed(&worker->batch.queue->failure);
         task++) {
        failure failure = {0};
        if (needs_codec(task) && !load(&transfer, task, &failure) &&
            !forgive(pipeline, task, &failure) && has_failed(&failure))
            drop_task(pipeline, task, &failure);
    }
    end_upload(&transfer);
    return !has_failed(&worker->batch.queue->failure);
}

void decode_tasks(worker *worker, task *tasks, u32 count)
{
    queue *queue = worker->batch.queue;
    if (!load_tasks(worker, tasks, count) || !decode_batch(&worker->batch))
        return;
    for (task *task = tasks; task < tasks + count && stays_on_device(worker); task++)
        if (needs_codec(task))
            copy_result(worker, task, task->output_offset);
    if (!queue_finish(queue))
        return;
    transfer transfer = begin_transfer(worker, tasks + count);
    for (task *task = tasks; task < tasks + count; task++) {
        failure failure = {0};
        if (task->is_settled)
            continue;
        if (deliver(&transfer, task, &failure))
            complete_task(worker->pipeline, task);
        else if (has_failed(&failure) || !has_failed(&queue->failure))
            drop_task(worker->pipeline, task, &failure);
        else
            return;
    }
}
