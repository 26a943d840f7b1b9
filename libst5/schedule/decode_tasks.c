/* Takes tasks from their sources, through the decoder and the checksum, to their sinks. */
#include "schedule/transfer.h"
#include "schedule/zeros.h"

#include <inttypes.h>

/* Recovery turns damage into a lost segment, and goes on. */
static bool forgive(task *task, failure *failure)
{
    if (task->job->scope != RECOVERY || failure->status != ST5_ERROR_CORRUPT)
        return false;
    clear_failure(failure);
    task->is_lost = true;
    return count_zeros(task->job->recovery, task->kept, failure);
}

static piece body_of(const task *task)
{
    return part_of(task->input, task->input.size - task->header.body_size, task->header.body_size);
}

/* The body's bytes, if the host is to spread them once it has read the side information. */
static const u8 *body_to_spread(const worker *worker, const task *task)
{
    const bool spreads = is_host(worker->batch.queue) && may_split(task->header.recipe);
    return spreads ? bytes_in_memory(&task->job->source, body_of(task)) : NULL;
}

static void load_body(worker *worker, task *task)
{
    failure failure = {0};
    if (body_to_spread(worker, task) ||
        upload(worker, &task->job->source, body_of(task), input_span(&worker->batch, &task->header),
               NULL, &failure))
        task->segment = add_to_batch(&worker->batch, &task->header);
    else
        (void)drop_task(task, &failure);
}

static void load_side(worker *worker, task *task)
{
    failure failure = {0};
    const u8 *side = fetch_piece(worker, task, task->side, &failure);
    const u8 *body = body_to_spread(worker, task);
    if (!side || !check_side(&task->header, side, &failure) ||
        !read_side(&worker->batch, task->segment, side, task->header.side_size, &failure))
        (void)(forgive(task, &failure) || drop_task(task, &failure));
    else if (body)
        spread_body(&worker->batch, task->segment, body);
}

static bool refuse(const task *task, const char *reason, failure *failure)
{
    return FAIL(failure, ST5_ERROR_CORRUPT, "the segment for offset %" PRIu64 " is damaged: %s",
                task->content_offset, reason);
}

/* Checks the content. Unless that stays on the device, `*content` is then where it is. */
static bool restore(worker *worker, const task *task, u8 *target, const u8 **content,
                    failure *failure)
{
    const segment *segment = &worker->batch.segments[task->segment];
    const bool is_checked = is_framed(task->job);
    u64 hash = segment->content_hash;
    if (is_checked && segment->is_damaged)
        return refuse(task, "its chunks do not decode", failure);
    if (!stays_on_device(worker)) {
        *content = download(worker, task, task->kept == segment->length ? target : NULL,
                            is_checked ? &hash : NULL, failure);
        if (!*content)
            return false;
    }
    return !is_checked || hash == task->header.content_hash ||
           refuse(task, "its checksum does not match", failure);
}

/* With no `content`, zeros. */
static bool write_content(const task *task, u8 *target, const u8 *content, failure *failure)
{
    sink *sink = &task->job->sink;
    if (!target)
        return content ? write_sink(sink, task->output_offset, content + task->skipped, task->kept,
                                    failure)
                       : write_zeros(sink, task->output_offset, task->kept, failure);
    if (!content)
        memset(target, 0, task->kept);
    else if (content != target)
        memcpy(target, content + task->skipped, task->kept);
    return true;
}

/* Memory and packets are restored into directly. */
static bool deliver(worker *worker, task *task, failure *failure)
{
    job *job = task->job;
    sink *sink = &job->sink;
    u8 *target = sink->kind == TO_MEMORY && task->kept ? sink->bytes + task->output_offset : NULL;
    if (sink->kind == TO_PACKETS) {
        if (!task->output_packet)
            task->output_packet = new_packet(sink->packets, task->kept, failure);
        if (!task->output_packet)
            return false;
        target = task->output_packet->room.bytes;
    }
    const u8 *content = NULL;
    if ((needs_codec(task) && !restore(worker, task, target, &content, failure) &&
         !forgive(task, failure)) ||
        !(job->is_ordered ? wait_for_turn(task) : is_wanted(job, task->number)))
        return false;
    if (stays_on_device(worker))
        return true;
    if (task->is_lost) {
        content = NULL;
        report_loss(job->pipeline->context, &job->losses, task->output_offset, task->kept);
    }
    if (!write_content(task, target, content, failure))
        return false;
    if (content)
        learn_decoded_zeros(worker, task, content);
    if (task->output_packet)
        post_output(sink->packets, task->output_packet, task->output_offset);
    task->output_packet = NULL;
    return true;
}

void decode_tasks(worker *worker, task *tasks)
{
    const sink *sink = &tasks->job->sink;
    if (!upload_tasks(worker, tasks, load_body))
        return;
    /* Side information takes long to read. CUDA's copies would then wait for others' kernels. */
    queue_flush(worker->batch.queue);
    for (task *task = tasks; task; task = task->next)
        if (needs_codec(task))
            load_side(worker, task);
    if (!tasks->next && needs_codec(tasks) && sink->kind == TO_MEMORY &&
        tasks->kept == tasks->header.length)
        offer_target(&worker->batch, sink->bytes + tasks->output_offset);
    if (!decode_batch(&worker->batch))
        return;
    for (task *task = tasks; task && stays_on_device(worker); task = task->next)
        if (needs_codec(task))
            copy_result(worker, task, task->output_offset);
    deliver_tasks(worker, tasks, deliver);
}
