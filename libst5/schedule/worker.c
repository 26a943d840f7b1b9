#include "schedule/worker.h"

#include "schedule/zeros.h"

#include <stdlib.h>

static void release_queue(worker *worker)
{
    free_batch(&worker->batch);
    free_batch(&worker->checker);
    region_free(&worker->room);
}

void free_workers(st5_context *context, u32 first)
{
    for (u32 i = first; i < MAX_WORKERS && context->workers[i]; i++) {
        release_queue(context->workers[i]);
        (void)XXH3_freeState(context->workers[i]->hash);
        free(context->workers[i]);
        context->workers[i] = NULL;
    }
}

bool prepare_worker(worker **place, crew *crew, const worker_plan *plan, failure *failure)
{
    if (!*place)
        *place = allocate(1, sizeof **place, failure);
    worker *worker = *place;
    if (!worker)
        return false;
    if (worker->plan.device != plan->device || worker->plan.host_program != plan->host_program ||
        held_bytes(&worker->batch) > plan->kept_bytes ||
        held_bytes(&worker->checker) > plan->checker_bytes)
        release_queue(worker);
    if (worker->batch.queue && worker->plan.program != plan->program)
        switch_program(worker->batch.queue, plan->program);
    if (worker->room.size > plan->batch.extent.stride)
        region_free(&worker->room);
    worker->plan = *plan;
    worker->crew = crew;
    worker->capacity = (batch_extent){0};
    if (!worker->hash)
        worker->hash = XXH3_createState();
    return worker->hash || FAIL(failure, ST5_ERROR_MEMORY, "out of memory");
}

static u32 capacity_for(worker *worker, batch_extent extent)
{
    extent.count = worker->capacity.count;
    if (memcmp(&extent, &worker->capacity, sizeof extent) != 0) {
        worker->capacity = extent;
        worker->capacity.count = batch_capacity(&worker->plan, &worker->crew->work, extent);
    }
    return worker->capacity.count;
}

/* A task that outgrows the plan ends the round. NULL retires the worker. */
static task *take_batch(worker *worker)
{
    static const atomic_bool never;
    const crew *crew = worker->crew;
    backlog *backlog = &crew->pipeline->backlog;
    task *tasks = NULL;
    batch_plan taken = {0};
    pthread_mutex_lock(&backlog->lock);
    const bool may_take = await_batch(backlog, worker->plan.device ? &never : &crew->retires_host);
    for (task **link = &tasks;
         may_take && backlog->first && backlog->content_left >= worker->plan.tail_for_host;
         link = &(*link)->next) {
        const task *next = backlog->first;
        if (!plan_holds(&crew->work.segment, &next->plan) ||
            (next->input_packet && crew->work.packets == 0))
            backlog->ends_round = true;
        taken = joined_plan(taken, next->plan);
        if (backlog->ends_round ||
            (taken.extent.count++ > 0 && taken.extent.count > capacity_for(worker, taken.extent)))
            break;
        *link = take_task(backlog);
    }
    end_taking(backlog);
    pthread_mutex_unlock(&backlog->lock);
    return tasks;
}

/* Makes room for those of the tasks that need the codec. */
static bool begin_tasks(worker *worker, task *tasks)
{
    const pipeline *pipeline = worker->crew->pipeline;
    batch_plan plan = {.decodes = pipeline->decodes};
    for (task *task = tasks; task; task = task->next) {
        if (!drop_task(task, NULL) && needs_codec(task) && !stays_on_device(worker))
            recall_zeros(worker, task);
        if (!needs_codec(task))
            continue;
        plan = joined_plan(plan, task->plan);
        plan.extent.count++;
    }
    plan.hashes = worker->plan.batch.hashes;
    worker->batch.plan.extent.count = 0;
    return plan.extent.count == 0 ||
           begin_batch(&worker->batch, &plan, &pipeline->encoding, worker->plan.kept_bytes);
}

static bool run_batch(worker *worker, task *tasks, failure *failure)
{
    const pipeline *pipeline = worker->crew->pipeline;
    st5_context *context = pipeline->context;
    const worker_plan *plan = &worker->plan;
    queue **queue = &worker->batch.queue;
    if (!*queue)
        *queue = plan->device ? create_device_queue(plan->device, plan->program, failure)
                              : create_host_queue(plan->host_program, &context->host, failure);
    if (!*queue)
        return false;
    (*queue)->traits = plan->traits;
    (*queue)->pool = &context->host.pool;
    (*queue)->workers = plan->workers;
    (*queue)->is_cancelled = &context->is_cancelled;
    (*queue)->kernel_seconds = context->tuning.kernel_seconds;
    if (begin_tasks(worker, tasks))
        (pipeline->decodes ? decode_tasks : encode_tasks)(worker, tasks);
    if (queue_settle(*queue, failure))
        return true;
    if (failure->status != ST5_ERROR_CANCELLED)
        release_queue(worker);
    return false;
}

/* Whether the next round can do better: with less memory, or without this device. */
static bool may_retry(const worker *worker, const task *tasks, const failure *cause)
{
    crew *crew = worker->crew;
    const worker_plan *plan = &worker->plan;
    u32 count = 0;
    for (; tasks; tasks = tasks->next)
        count++;
    if (cause->status == ST5_ERROR_MEMORY && count > 1)
        crew->most_tasks = count / 2;
    else if (cause->status == ST5_ERROR_MEMORY && plan->workers > 1)
        crew->most_workers = plan->workers / 2;
    else if (!plan->device_bit || cause->status == ST5_ERROR_CANCELLED)
        return false;
    else if (!(atomic_fetch_or(&crew->bad_devices, plan->device_bit) & plan->device_bit))
        log_line(crew->context, ST5_LOG_WARNING, "%s: %s; going on without it",
                 plan->device->facts.name, cause->detail);
    return true;
}

void run_worker(void *argument)
{
    worker *worker = argument;
    for (task *tasks; (tasks = take_batch(worker));) {
        failure failure = {0};
        if (!run_batch(worker, tasks, &failure) && !may_retry(worker, tasks, &failure))
            for (task *task = tasks; task; task = task->next)
                (void)drop_task(task, &failure);
        return_tasks(&worker->crew->pipeline->backlog, tasks);
    }
    if (worker->crew->retires_host && !worker->plan.device)
        release_queue(worker);
}
