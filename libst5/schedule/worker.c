/* One worker: its memory, its loop, and what it does when its queue fails. */
#include "schedule/pipeline.h"

#include <stdlib.h>

static void release_queue(worker *worker)
{
    free_batch(&worker->batch);
    free_batch(&worker->checker);
    region_free(&worker->room);
}

static void release_inputs(worker *worker)
{
    for (u32 i = 0; i < worker->task_room; i++)
        region_free(&worker->tasks[i].held);
}

void free_worker(worker *worker)
{
    if (!worker)
        return;
    release_queue(worker);
    (void)XXH3_freeState(worker->hash);
    free(worker->tasks);
    free(worker);
}

void free_workers(st5_context *context, u32 first)
{
    for (u32 i = first; i < MAX_WORKERS && context->workers[i]; i++) {
        free_worker(context->workers[i]);
        context->workers[i] = NULL;
    }
}

worker *prepare_worker(worker **place, pipeline *pipeline, const worker_plan *plan,
                       failure *failure)
{
    if (!*place)
        *place = allocate(1, sizeof **place, failure);
    worker *worker = *place;
    if (!worker)
        return NULL;
    if (worker->plan.program != plan->program || worker->plan.host_program != plan->host_program ||
        held_bytes(&worker->batch) > plan->kept_bytes ||
        held_bytes(&worker->checker) > plan->checker_bytes)
        release_queue(worker);
    if (worker->room.size > plan->batch.extent.stride)
        region_free(&worker->room);
    worker->plan = *plan;
    worker->pipeline = pipeline;
    worker->capacity = (batch_extent){0};
    worker->most_tasks = max_u32(plan->batch.extent.count,
                                 (u32)min_u64(plan->batch_bytes / CHUNK_RUNS, MAX_BATCH_SEGMENTS));
    if (worker->most_tasks > worker->task_room) {
        free(worker->tasks);
        worker->tasks = allocate(worker->most_tasks, sizeof *worker->tasks, failure);
        worker->task_room = worker->tasks ? worker->most_tasks : 0;
    }
    if (!worker->hash)
        worker->hash = XXH3_createState();
    if (!worker->hash)
        record_status(failure, ST5_ERROR_MEMORY);
    return worker->tasks && worker->hash ? worker : NULL;
}

bool begin_tasks(worker *worker, const task *tasks, u32 count)
{
    const pipeline *pipeline = worker->pipeline;
    batch_plan plan = {.decodes = pipeline->decodes, .hashes = worker->plan.batch.hashes};
    for (const task *task = tasks; task < tasks + count; task++) {
        if (!needs_codec(task))
            continue;
        const segment_header header = wanted_header(pipeline, task);
        plan = joined_plan(plan, plan_for(&header, pipeline->decodes));
        plan.extent.count++;
    }
    worker->batch.plan.extent.count = 0;
    return plan.extent.count == 0 ||
           begin_batch(&worker->batch, &plan, &pipeline->encoding, worker->plan.kept_bytes);
}

/* Returns false, with the queue's own failure, if tasks may be left unsettled. */
static bool run_batch(worker *worker, task *tasks, u32 count, failure *failure)
{
    st5_context *context = worker->pipeline->context;
    const worker_plan *plan = &worker->plan;
    queue **queue = &worker->batch.queue;
    if (!*queue)
        *queue = plan->device ? create_device_queue(plan->device, plan->program, failure)
                              : create_host_queue(plan->host_program, &context->host, failure);
    if (!*queue)
        return false;
    (*queue)->traits = plan->traits;
    (*queue)->is_cancelled = &context->is_cancelled;
    (*queue)->kernel_seconds = context->tuning.kernel_seconds;
    (worker->pipeline->decodes ? decode_tasks : encode_tasks)(worker, tasks, count);
    if (queue_settle(*queue, failure))
        return true;
    if (failure->status != ST5_ERROR_CANCELLED)
        release_queue(worker);
    return false;
}

static void run_on_host(pipeline *pipeline, task *task)
{
    failure failure = {0};
    const worker_plan smallest = plan_host(pipeline->context, &pipeline->work, 0);
    pthread_mutex_lock(&pipeline->failover_lock);
    worker *host = prepare_worker(&pipeline->failover, pipeline, &smallest, &failure);
    if (host)
        (void)run_batch(host, task, 1, &failure);
    pthread_mutex_unlock(&pipeline->failover_lock);
    if (!task->is_settled)
        drop_task(pipeline, task, &failure);
}

/* All workers of a failed device share one on the host, for which the plan has kept memory. Waiting
 * to be next before taking it keeps its holder from waiting on anyone. */
static void fail_over(worker *worker, task *tasks, u32 count, const failure *cause)
{
    pipeline *pipeline = worker->pipeline;
    const u64 bit = worker->plan.device_bit;
    pipeline->ends_round = true;
    if (!(atomic_fetch_or(&pipeline->bad_devices, bit) & bit))
        log_line(pipeline->context, ST5_LOG_WARNING, "%s: %s; going on without it",
                 worker->plan.device->facts.name, cause->detail);
    for (task *task = tasks; task < tasks + count; task++) {
        if (task->is_settled)
            continue;
        const bool waits = task->job->is_ordered || !pipeline->decodes;
        if ((waits ? wait_until_next : is_wanted)(pipeline->context, task->job, task->number))
            run_on_host(pipeline, task);
        else
            drop_task(pipeline, task, NULL);
    }
}

static void run_tasks(worker *worker, task *tasks, u32 count)
{
    while (count > 0) {
        failure failure = {0};
        const u32 size = min_u32(count, worker->most_tasks);
        if (!run_batch(worker, tasks, size, &failure)) {
            if (failure.status == ST5_ERROR_MEMORY && size > 1) {
                worker->most_tasks = size / 2;
                continue;
            }
            if (worker->plan.device_bit && failure.status != ST5_ERROR_CANCELLED) {
                fail_over(worker, tasks, count, &failure);
                return;
            }
            for (task *task = tasks; task < tasks + size; task++)
                if (!task->is_settled)
                    drop_task(worker->pipeline, task, &failure);
        }
        tasks += size;
        count -= size;
    }
}

void run_worker(void *argument)
{
    worker *worker = argument;
    for (u32 count; (count = claim_tasks(worker)) > 0;)
        run_tasks(worker, worker->tasks, count);
    release_inputs(worker);
    if (worker->pipeline->retires_host && !worker->plan.device)
        release_queue(worker);
}
