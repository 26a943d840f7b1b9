/* Many descriptors in one call. Opening and finishing a file takes longer than a GPU needs for its
 * content, so several threads do that. Each opens items, cuts them, and finishes its own in order.
 */
#include "api/batch.h"
#include "schedule/plan.h"

#include <stdlib.h>

#define MOST_OPEN_ITEMS 4096U
#define BYTES_PER_OPENER                                                                           \
    (32 * MIB) /* of the memory budget, since each has a stack                                     \
                */

typedef struct file_batch {
    pipeline pipeline;
    st5_open_fn *open;
    st5_finish_fn *finish;
    void *user;
    ranked_item *ranks;
    size_t count;
    size_t ring_size; /* the items that one thread may have open */
    atomic_size_t next_rank;
    size_t first_failed; /* guarded by the callback lock */
} file_batch;

typedef struct open_item {
    job job;
    size_t number;
    u8 input[16 * KIB]; /* one that fits is read at once, which spares it several system calls */
} open_item;

typedef struct opener {
    file_batch *batch;
    open_item *ring;
    bool ticks;
} opener;

/* False if the caller skips it. */
static bool begin_item(const opener *opener, open_item *item, ranked_item rank)
{
    file_batch *batch = opener->batch;
    const u64 expected = expected_content_of(&batch->pipeline, rank);
    int in = -1;
    int out = -1;
    if (batch->open(batch->user, rank.number, &in, &out) != 0) {
        batch->pipeline.backlog.content_left -= expected;
        return false;
    }
    job *job = &item->job;
    *job = (struct job){.reports_frames = batch->count == 1, .expected_content = expected};
    item->number = rank.number;
    if (connect_files(batch->pipeline.context, job, in, out) && batch->count > 1 &&
        job->source.kind == FROM_FILE && job->source.size <= sizeof item->input &&
        read_piece(&job->source, (piece){.size = job->source.size}, item->input, &job->failure))
        job->source = (source){.kind = FROM_MEMORY, .size = job->source.size, .bytes = item->input};
    cut_job(&batch->pipeline, job, opener->ticks);
    return true;
}

static void finish_item(file_batch *batch, const open_item *item)
{
    st5_context *context = batch->pipeline.context;
    const job *job = &item->job;
    const failure *failure = &job->failure;
    batch->finish(batch->user, item->number,
                  &(st5_outcome){failure->status, failure->error_number, failure->detail,
                                 job->source.position, job->written});
    pthread_mutex_lock(&context->callback_lock);
    note_item(context, job, item->number, &batch->first_failed);
    pthread_mutex_unlock(&context->callback_lock);
}

static void run_opener(void *argument)
{
    const opener *opener = argument;
    file_batch *batch = opener->batch;
    st5_context *context = batch->pipeline.context;
    bool has_more = true;
    for (u64 opened = 0, finished = 0, seen = 0; has_more || finished < opened;) {
        const open_item *oldest = &opener->ring[finished % batch->ring_size];
        if (finished < opened && oldest->job.is_finished) {
            finish_item(batch, oldest);
            finished++;
        } else if (has_more && opened - finished < batch->ring_size) {
            const size_t next = batch->next_rank++;
            has_more = next < batch->count && !context->is_cancelled;
            opened += has_more && begin_item(opener, &opener->ring[opened % batch->ring_size],
                                             batch->ranks[next]);
        } else {
            wait_for_workers(&batch->pipeline, &seen);
        }
        if (opener->ticks)
            cancel_on_tick(context);
    }
}

/* An item has two descriptors. The other half is left to the caller, and to a driver. */
static void run_openers(file_batch *batch)
{
    st5_context *context = batch->pipeline.context;
    const u64 budget = usual_budget(context);
    const u64 most_open =
        max_u64(1, min_u64(min_u64(batch->count, (descriptor_limit() - 4) / 4),
                           min_u64(MOST_OPEN_ITEMS, budget / 16 / sizeof(open_item))));
    const u64 count =
        min_u64(min_u64(thread_count(context), most_open), budget / BYTES_PER_OPENER + 1);
    batch->ring_size = most_open / count;
    batch->pipeline.set_aside = (most_open - 1) * sizeof(open_item);
    opener *openers = allocate(count, sizeof *openers, &context->failure);
    open_item *rings = openers ? allocate(most_open, sizeof *rings, &context->failure) : NULL;
    thread_group threads = THREAD_GROUP;
    const bool has_company = rings && count > 1 && start_work(&batch->pipeline);
    for (u64 i = rings ? count : 0; i-- > 0;) {
        openers[i] = (opener){batch, rings + i * batch->ring_size, i == 0};
        if (i == 0)
            run_opener(openers);
        else if (has_company)
            (void)run_on_pool(&context->host.pool, &threads, run_opener, &openers[i]);
    }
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
    file_batch batch = {.open = open,
                        .finish = finish,
                        .user = user,
                        .ranks = allocate(count, sizeof(ranked_item), &context->failure),
                        .count = count,
                        .first_failed = count};
    if (!batch.ranks)
        return end_call(context);
    for (size_t i = 0; i < count; i++)
        batch.ranks[i] = (ranked_item){sizes ? sizes[i] : 0, i};
    open_batch_call(&batch.pipeline, context, operation, batch.ranks, count);
    batch.pipeline.backlog.open_ends += !sizes && count > 1;
    run_openers(&batch);
    close_pipeline(&batch.pipeline);
    context->is_busy = false;
    (void)check_cancel(&context->is_cancelled, &context->failure);
    free(batch.ranks);
    return end_call(context);
}
