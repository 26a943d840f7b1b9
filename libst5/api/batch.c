/* Many buffers in one call. */
#include "api/call.h"

#include <stdlib.h>

typedef struct ranked_item {
    size_t size;
    size_t number;
} ranked_item;

static int by_falling_size(const void *left, const void *right)
{
    const ranked_item *a = left;
    const ranked_item *b = right;
    return a->size != b->size ? (a->size < b->size ? 1 : -1)
                              : (a->number > b->number) - (a->number < b->number);
}

/* Largest first, so that one plan serves all, and the segments of a batch are of a size. */
static void run_items(st5_context *context, st5_operation operation, const item_access *access,
                      void *items, ranked_item *ranks, job *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ranks[i] = (ranked_item){access->input_size(items, i), i};
    qsort(ranks, count, sizeof *ranks, by_falling_size);
    for (size_t i = 0; i < count; i++)
        access->connect(context, &jobs[i], items, ranks[i].number);
    run_call(context, operation, jobs, count);
    size_t first = count;
    for (size_t i = 0; i < count; i++) {
        access->report(items, ranks[i].number, reported_size(&jobs[i]), jobs[i].failure.status);
        context->batched_bytes += max_u64(jobs[i].source.size, jobs[i].written);
        if (has_failed(&jobs[i].failure) &&
            (first == count || ranks[i].number < ranks[first].number))
            first = i;
    }
    if (first < count)
        record_failure(&context->failure, jobs[first].failure.status, "item %zu: %s",
                       ranks[first].number, jobs[first].failure.detail);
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
