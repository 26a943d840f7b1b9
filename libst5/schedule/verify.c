#include "schedule/verify.h"

bool refuse_result(worker *worker)
{
    const device *device = worker->plan.device;
    return FAIL(&worker->batch.queue->failure, ST5_ERROR_DEVICE,
                "verification failed: what %s encoded does not restore to the input",
                device ? device->facts.name : "the host");
}

static bool restores(worker *worker, task *task, const u8 *side)
{
    batch *checker = &worker->checker;
    const segment_header *header = &task->header;
    const batch_plan plan = plan_for(header, true);
    if (!begin_batch(checker, &plan, NULL, worker->plan.checker_bytes))
        return false;
    const buffer_span body = input_span(checker, header);
    const u32 s = add_to_batch(checker, header);
    if (!download(worker, task, (u8 *)body.buffer.handle + body.start, &task->body_hash, NULL) ||
        !read_side(checker, s, side, header->side_size, &(failure){0}) || !decode_batch(checker) ||
        checker->segments[s].is_damaged)
        return false;
    const buffer_span content = result_span(checker, s);
    return hash_bytes((u8 *)content.buffer.handle + content.start, content.end - content.start) ==
           header->content_hash;
}

bool verify_task(worker *worker, task *task, const u8 *side)
{
    st5_context *context = task->job->pipeline->context;
    failure *failure = &worker->batch.queue->failure;
    queue **host = &worker->checker.queue;
    if (!*host)
        *host =
            create_host_queue(choose_host_program(context->allows_simd), &context->host, failure);
    if (!*host)
        return false;
    (*host)->traits.threads = worker->plan.traits.threads;
    (*host)->is_cancelled = &context->is_cancelled;
    const bool is_right = restores(worker, task, side);
    return queue_settle(*host, failure) && (is_right || refuse_result(worker));
}
