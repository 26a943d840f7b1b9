/* Many buffers in one call. */
#include "api/batch.h"

#include <stdlib.h>

#define RANKED_ITEMS 8192U /* sorted together; no more, since neighbours lie close on a disk */
#define USUAL_RATIO 4U     /* of content to archive, for items that have not been looked at */

static int by_falling_size(const void *left, const void *right)
{
    const ranked_item *a = left;
    const ranked_item *b = right;
    return a->size != b->size ? (a->size < b->size ? 1 : -1)
                              : (a->number > b->number) - (a->number < b->number);
}

u64 expected_content_of(const pipeline *pipeline, ranked_item item)
{
    return min_u64(item.size, GIB << 10) * (pipeline->decodes ? USUAL_RATIO : 1);
}

void open_batch_call(pipeline *pipeline, st5_context *context, st5_operation operation,
                     ranked_item *ranks, size_t count)
{
    context->is_busy = true;
    open_pipeline(pipeline, context, operation);
    pipeline->earlier_content = count > 1 ? context->batched_bytes : 0;
    for (size_t start = 0; start < count; start += RANKED_ITEMS)
        qsort(ranks + start, min_u64(count - start, RANKED_ITEMS), sizeof *ranks, by_falling_size);
    for (size_t i = 0; i < count; i++)
        pipeline->backlog.content_left += expected_content_of(pipeline, ranks[i]);
}

void note_item(st5_context *context, const job *job, size_t number, size_t *first)
{
    context->batched_bytes += max_u64(job->source.size, job->written);
    if (!has_failed(&job->failure) || number > *first)
        return;
    *first = number;
    clear_failure(&context->failure);
    record_failure(&context->failure, job->failure.status, "item %zu: %s", number,
                   job->failure.detail);
    context->failure.error_number = job->failure.error_number;
}

static void run_items(st5_context *context, st5_operation operation, const item_access *access,
                      void *items, ranked_item *ranks, job *jobs, size_t count)
{
    pipeline pipeline = {0};
    for (size_t i = 0; i < count; i++)
        ranks[i] = (ranked_item){access->input_size(items, i), i};
    open_batch_call(&pipeline, context, operation, ranks, count);
    for (size_t i = 0; i < count; i++) {
        access->connect(context, &jobs[i], items, ranks[i].number);
        jobs[i].expected_content = expected_content_of(&pipeline, ranks[i]);
    }
    run_jobs(&pipeline, jobs, count);
    for (size_t i = 0, first = count; i < count; i++) {
        access->report(items, ranks[i].number, reported_size(&jobs[i]), jobs[i].failure.status);
        note_item(context, &jobs[i], ranks[i].number, &first);
    }
}

st5_status finish_batch_call(st5_context *context, st5_operation operation,
                             const item_access *access, void *items, size_t count, bool is_ready)
{
    is_ready = is_ready && check_operation(context, operation) &&
               require(context, items || !count, "the items are NULL") && count > 0;
    ranked_item *ranks = is_ready ? allocate(count, sizeof *ranks, &context->failure) : NULL;
    job *jobs = ranks ? allocate(count, sizeof *jobs, &context->failure) : NULL;
    if (jobs)
        run_items(context, operation, access, items, ranks, jobs, count);
    for (size_t i = 0; !jobs && items && i < count; i++)
        access->report(items, i, 0, end_call(context));
    free(ranks);
    free(jobs);
    return end_call(context);
}

static size_t input_size(const void *items, size_t number)
{
    return ((const st5_item *)items)[number].size;
}

static void connect_item(st5_context *context, job *job, const void *items, size_t number)
{
    const st5_item *item = (const st5_item *)items + number;
    (void)connect_memory(context, job, item->in, item->size, item->out, item->capacity);
}

static void report_item(void *items, size_t number, size_t written, st5_status status)
{
    st5_item *item = (st5_item *)items + number;
    item->written = written;
    item->status = status;
}

st5_status st5_batch(st5_context *context, st5_operation operation, st5_item *items, size_t count)
{
    static const item_access access = {input_size, connect_item, report_item};
    return finish_batch_call(context, operation, &access, items, count, begin_call(context));
}
