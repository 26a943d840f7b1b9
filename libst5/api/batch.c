/* Many buffers, or many descriptors, in one call. */
#include "api/call.h"
#include "schedule/plan.h"

#include <stdlib.h>

#define RANKED_ITEMS 8192U /* sorted together; no more, since neighbours lie close on a disk */
#define USUAL_RATIO 4U     /* of content to archive, for items that have not been looked at */
#define MOST_OPEN_ITEMS 4096U
#define OPEN_ITEMS_PER_THREAD 256U
#define BYTES_PER_OPENER (32 * MIB) /* of the memory budget, since each has a stack */

typedef struct ranked_item {
    u64 size; /* of its content, as far as that can be told */
    size_t number;
} ranked_item;

typedef struct batch_call {
    pipeline pipeline;
    ranked_item *ranks;
    size_t count;
    size_t first_failed; /* guarded by the callback lock */
    st5_open_fn *open;   /* the rest for descriptors */
    st5_finish_fn *finish;
    void *user;
    size_t ring_size; /* the items that one thread may have open */
    atomic_size_t next_rank;
    atomic_uint openers; /* that have yet to end */
} batch_call;

static int by_falling_size(const void *left, const void *right)
{
    const ranked_item *a = left;
    const ranked_item *b = right;
    return a->size != b->size ? (a->size < b->size ? 1 : -1)
                              : (a->number > b->number) - (a->number < b->number);
}

/* Largest first, so that one plan serves many items, and the segments of a batch are of a size. */
static void open_batch_call(batch_call *call, st5_context *context, st5_operation operation)
{
    open_pipeline(&call->pipeline, context, operation);
    call->pipeline.earlier_content = call->count > 1 ? context->batched_bytes : 0;
    call->first_failed = call->count;
    for (size_t i = 0; i < call->count; i++) {
        const u64 size = min_u64(call->ranks[i].size, GIB << 10);
        call->ranks[i] = (ranked_item){call->pipeline.decodes ? USUAL_RATIO * size : size, i};
        call->pipeline.backlog.content_left += call->ranks[i].size;
    }
    for (size_t i = 0; i < call->count; i += RANKED_ITEMS)
        qsort(call->ranks + i, min_u64(call->count - i, RANKED_ITEMS), sizeof *call->ranks,
              by_falling_size);
}

static void note_item(batch_call *call, const job *job, size_t number)
{
    st5_context *context = call->pipeline.context;
    pthread_mutex_lock(&context->callback_lock);
    context->batched_bytes += max_u64(job->source.size, job->written);
    if (has_failed(&job->failure) && number < call->first_failed) {
        call->first_failed = number;
        context->failure = (failure){.error_number = job->failure.error_number};
        record_failure(&context->failure, job->failure.status, "item %zu: %s", number,
                       job->failure.detail);
    }
    pthread_mutex_unlock(&context->callback_lock);
}

/* A refusal is the job's failure, and leaves it nothing to read. */
static void connect_job(const st5_context *context, job *job, request request)
{
    if (!connect_request(context, &request, &job->failure))
        request.source.size = 0;
    job->source = request.source;
    job->sink = request.sink;
}

static void run_jobs(st5_context *context, st5_operation operation, job *jobs, size_t count)
{
    batch_call call = {.ranks = (ranked_item *)(jobs + count), .count = count};
    piece *records = operation == ST5_DECOMPRESS ? prefetch_records(context, jobs, count) : NULL;
    for (size_t i = 0; i < count; i++)
        call.ranks[i].size = jobs[i].source.size;
    open_batch_call(&call, context, operation);
    for (const ranked_item *rank = call.ranks; rank < call.ranks + count; rank++) {
        jobs[rank->number].expected_content = rank->size;
        cut_job(&call.pipeline, &jobs[rank->number], true);
    }
    finish_jobs(&call.pipeline, jobs, count);
    free(records);
    for (size_t i = 0; i < count; i++)
        note_item(&call, &jobs[i], i);
}

st5_status run_batch_call(st5_context *context, residence residence, st5_operation operation,
                          void *items, size_t count, request (*item_at)(void *, size_t))
{
    const bool has_work = begin_call_in(context, residence) &&
                          check_operation(context, operation) &&
                          require(context, items || !count, "the items are NULL") && count > 0;
    job *jobs =
        has_work ? allocate(count, sizeof(job) + sizeof(ranked_item), &context->failure) : NULL;
    for (size_t i = 0; jobs && i < count; i++)
        connect_job(context, &jobs[i], item_at(items, i));
    if (jobs)
        run_jobs(context, operation, jobs, count);
    for (size_t i = 0; items && i < count; i++) {
        const request item = item_at(items, i);
        *item.status = jobs ? jobs[i].failure.status : end_call(context);
        *item.result = jobs && *item.status == ST5_OK ? jobs[i].written : 0;
    }
    free(jobs);
    return end_call(context);
}

static request item_at(void *items, size_t number)
{
    st5_item *item = (st5_item *)items + number;
    request request = in_memory(item->in, item->size, item->out, item->capacity, &item->written);
    request.status = &item->status;
    return request;
}

st5_status st5_batch(st5_context *context, st5_operation operation, st5_item *items, size_t count)
{
    return run_batch_call(context, ON_HOST, operation, items, count, item_at);
}

typedef struct open_item {
    job job;
    size_t number;
    u8 input[16 * KIB]; /* one that fits is read at once, which spares it several system calls */
} open_item;

/* Opening and finishing a file takes longer than a GPU needs for its content, so several threads do
 * that. Each opens items, cuts them, and finishes its own in order. */
typedef struct opener {
    batch_call *call;
    open_item *ring;
    bool ticks;
} opener;

/* False if the caller skips it. */
static bool begin_item(const opener *opener, open_item *item, ranked_item rank)
{
    batch_call *call = opener->call;
    job *job = &item->job;
    int in = -1;
    int out = -1;
    if (call->open(call->user, rank.number, &in, &out) != 0) {
        call->pipeline.backlog.content_left -= rank.size;
        return false;
    }
    *job = (struct job){.expected_content = rank.size};
    item->number = rank.number;
    connect_job(call->pipeline.context, job, in_files(in, out));
    if (job->source.kind == FROM_FILE && job->source.size <= sizeof item->input &&
        read_piece(&job->source, (piece){.size = job->source.size}, item->input, &job->failure))
        job->source = (source){.kind = FROM_MEMORY, .size = job->source.size, .bytes = item->input};
    cut_job(&call->pipeline, job, opener->ticks);
    return true;
}

static void run_opener(void *argument)
{
    const opener *opener = argument;
    batch_call *call = opener->call;
    bool has_more = true;
    for (u64 opened = 0, finished = 0, seen = 0; has_more || finished < opened;) {
        const open_item *oldest = &opener->ring[finished % call->ring_size];
        const job *job = &oldest->job;
        if (finished < opened && job->is_finished) {
            call->finish(call->user, oldest->number,
                         &(st5_outcome){job->failure.status, job->failure.error_number,
                                        job->failure.detail, job->source.position, job->written});
            note_item(call, job, oldest->number);
            finished++;
        } else if (has_more && opened - finished < call->ring_size) {
            const size_t next = call->next_rank++;
            has_more = next < call->count && !call->pipeline.context->is_cancelled;
            opened += has_more && begin_item(opener, &opener->ring[opened % call->ring_size],
                                             call->ranks[next]);
        } else {
            wait_for_workers(&call->pipeline, &seen);
        }
        if (opener->ticks)
            cancel_on_tick(call->pipeline.context);
    }
    call->openers--;
    announce(&call->pipeline.backlog);
}

/* An item has two descriptors. The other half is left to the caller, and to a driver. */
static void run_openers(batch_call *call)
{
    st5_context *context = call->pipeline.context;
    const u64 budget = usual_budget(context);
    const u64 wanted =
        min_u64(MOST_OPEN_ITEMS, (u64)OPEN_ITEMS_PER_THREAD * (thread_count(context) + 2));
    const u64 allowed = min_u64((descriptor_limit() - 4) / 4, budget / 16 / sizeof(open_item));
    const u64 most_open = max_u64(1, min_u64(call->count, min_u64(wanted, allowed)));
    const u64 count =
        1 + min_u64(min_u64(thread_count(context), most_open) - 1, budget / BYTES_PER_OPENER);
    call->ring_size = most_open / count;
    call->pipeline.set_aside = (most_open - 1) * sizeof(open_item);
    opener *openers = allocate(count, sizeof *openers, &context->failure);
    open_item *rings = openers ? allocate(most_open, sizeof *rings, &context->failure) : NULL;
    thread_group threads = THREAD_GROUP;
    const bool has_company = rings && count > 1 && start_work(&call->pipeline);
    for (u64 i = rings ? count : 0; i-- > 0;) {
        openers[i] = (opener){call, rings + i * call->ring_size, i == 0};
        call->openers++;
        if (i == 0)
            run_opener(openers);
        else if (!has_company ||
                 !run_on_pool(&context->host.pool, &threads, run_opener, &openers[i]))
            call->openers--;
    }
    tick_until_none(&call->pipeline, &call->openers);
    wait_for_group(&context->host.pool, &threads);
    free(rings);
    free(openers);
}

st5_status st5_batch_fd(st5_context *context, st5_operation operation, size_t count,
                        const uint64_t *sizes, st5_open_fn *open, st5_finish_fn *finish, void *user)
{
    if (!begin_call(context) || !check_operation(context, operation) ||
        !require(context, open && finish, "a callback is NULL") || count == 0)
        return end_call(context);
    batch_call call = {.open = open,
                       .finish = finish,
                       .user = user,
                       .ranks = allocate(count, sizeof(ranked_item), &context->failure),
                       .count = count};
    if (!call.ranks)
        return end_call(context);
    for (size_t i = 0; sizes && i < count; i++)
        call.ranks[i].size = sizes[i];
    open_batch_call(&call, context, operation);
    call.pipeline.backlog.open_ends += !sizes && count > 1;
    run_openers(&call);
    close_pipeline(&call.pipeline);
    (void)check_cancel(&context->is_cancelled, &context->failure);
    free(call.ranks);
    return end_call(context);
}
