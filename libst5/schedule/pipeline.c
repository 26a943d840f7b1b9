#include "schedule/pipeline.h"

#include "schedule/route.h"
#include "schedule/worker.h"

#define BRIEF_BYTES MIB /* a call of this size may keep the caller's thread from ticking */
/* A worker makes the system calls for its tasks one after another, so more workers should share. */
#define MOST_TASKS_TO_DESCRIPTORS 256U

void open_pipeline(pipeline *pipeline, st5_context *context, st5_operation operation)
{
    pipeline->context = context;
    pipeline->decodes = operation == ST5_DECOMPRESS;
    (void)choose_encoding(&context->settings, operation == ST5_COMPRESS, &pipeline->encoding,
                          &pipeline->refusal);
    open_backlog(&pipeline->backlog);
    pthread_mutex_init(&pipeline->input.lock, NULL);
    pthread_mutex_init(&pipeline->output.lock, NULL);
    pipeline->director = THREAD_GROUP;
    pipeline->directors = 1;
    context->is_busy = true;
    context->used_untested_driver = false;
    context->host.cpus = thread_count(context);
}

static void widen(crew *crew, batch_plan *plan, batch_plan other)
{
    other = joined_plan(*plan, other);
    if (!plan_holds(plan, &other) && least_memory(crew->context, &other) <= crew->budget)
        *plan = other;
}

static double cost_of_one(const batch_plan *plan)
{
    return costs_of(plan).host_nanoseconds * plan->extent.stride;
}

/* The route follows the longest segment, unless that is cheap beside another, as noise is. */
static bool weighs_more(const batch_plan *plan, const batch_plan *usual)
{
    return plan->extent.stride > usual->extent.stride ||
           (!plan_holds(usual, plan) && cost_of_one(plan) > 4 * cost_of_one(usual));
}

/* The plan is sure to hold the first task. As far as memory allows, it also holds the others, what
 * is likely to follow them, and what the last round did. */
static void describe_work(crew *crew, const task *first)
{
    pipeline *pipeline = crew->pipeline;
    backlog *backlog = &pipeline->backlog;
    const job *job = first->job;
    workload work = {.segment = first->plan,
                     .usual = first->plan,
                     .packets = needs_packets(&job->source) + (job->sink.kind == TO_PACKETS),
                     .stays_on_device = job->source.kind == FROM_DEVICE,
                     .is_ordered = job->is_ordered,
                     .most_tasks = min_u32(crew->most_tasks, job->sink.kind >= TO_OWN_FILE
                                                                 ? MOST_TASKS_TO_DESCRIPTORS
                                                                 : MAX_BATCH_SEGMENTS),
                     .most_workers = crew->most_workers};
    if (pipeline->decodes && !first->is_lost)
        widen(crew, &work.segment, plan_for_neighbours(&first->header));
    pthread_mutex_lock(&backlog->lock);
    for (const task *task = first; task; task = task->next) {
        widen(crew, &work.segment, task->plan);
        work.usual = weighs_more(&task->plan, &work.usual) ? task->plan : work.usual;
    }
    const bool is_known = backlog->is_closed || !backlog->open_ends;
    work.size = is_known ? max_u64(backlog->content_left, first->header.length) : ST5_UNKNOWN_SIZE;
    pthread_mutex_unlock(&backlog->lock);
    if (!pipeline->decodes && !is_known) {
        work.usual = plan_for_input(&pipeline->encoding, MAX_SEGMENT_BYTES, false);
        widen(crew, &work.segment, work.usual);
    }
    if (!pipeline->decodes && work.size > first->header.length)
        widen(crew, &work.segment, plan_for_input(&pipeline->encoding, 1, false));
    widen(crew, &work.segment, crew->work.segment);
    crew->work = work;
    crew->budget = max_u64(crew->budget, least_memory(crew->context, &work.segment));
}

/* False if no worker could start. */
static bool run_round(crew *crew, const task *first)
{
    st5_context *context = crew->context;
    u64 held = 0;
    for (u32 i = 0; i < MAX_WORKERS && context->workers[i]; i++)
        held += context->workers[i]->plan.device ? 0 : held_bytes(&context->workers[i]->batch);
    crew->budget = memory_budget(context, held, crew->pipeline->set_aside);
    crew->retires_host = false;
    crew->pipeline->window = crew->prepared = crew->started = 0;
    describe_work(crew, first);
    choose_route(crew, &first->job->source);
    if (has_failed(&crew->failure))
        return false;
    /* A lone worker runs on the director's thread, as does the first if no thread can be had. */
    free_workers(context, crew->prepared);
    if (crew->prepared > 1)
        start_workers(crew);
    if (crew->started == 0)
        run_worker(context->workers[0]);
    wait_for_group(&context->host.pool, &crew->threads);
    return true;
}

/* A call takes another round when its segments outgrow the plan, when memory runs out, or when a
 * device fails. */
static void run_rounds(pipeline *pipeline)
{
    backlog *backlog = &pipeline->backlog;
    crew crew = {.context = pipeline->context, .pipeline = pipeline, .threads = THREAD_GROUP};
    const encoding *encoding = pipeline->decodes ? NULL : &pipeline->encoding;
    failure *refusal = &crew.failure;
    u64 bad_devices = UINT64_MAX;
    for (task *first; (first = await_round(backlog));) {
        /* A job that is too large fails alone. What else keeps workers from starting fails all. */
        if (refusal->status == ST5_ERROR_LIMIT)
            clear_failure(refusal);
        /* Shortages of one device say nothing about the next. */
        if (crew.bad_devices != bad_devices) {
            crew.most_tasks = MAX_BATCH_SEGMENTS;
            crew.most_workers = MAX_WORKERS;
        }
        bad_devices = crew.bad_devices;
        if (!has_failed(refusal) && is_wanted(first->job, first->number) &&
            (first->is_lost ||
             check_memory(pipeline->context, encoding, &first->header, refusal)) &&
            run_round(&crew, first))
            continue;
        pthread_mutex_lock(&backlog->lock);
        (void)take_task(backlog);
        pthread_mutex_unlock(&backlog->lock);
        (void)drop_task(first, refusal);
        return_tasks(backlog, first);
    }
}

static void direct(void *argument)
{
    pipeline *pipeline = argument;
    run_rounds(pipeline);
    pipeline->directors = 0;
    announce(&pipeline->backlog);
}

static bool start_director(pipeline *pipeline)
{
    if (!pipeline->has_director)
        pipeline->has_director =
            run_on_pool(&pipeline->context->host.pool, &pipeline->director, direct, pipeline);
    return pipeline->has_director;
}

bool start_work(pipeline *pipeline)
{
    if (start_director(pipeline))
        return true;
    pipeline->backlog.is_closed = true;
    run_rounds(pipeline);
    pipeline->backlog.is_closed = false;
    return false;
}

void wait_for_workers(pipeline *pipeline, u64 *seen)
{
    if (start_work(pipeline))
        await_news(&pipeline->backlog, seen, true);
}

void tick_until_none(pipeline *pipeline, const atomic_uint *threads)
{
    st5_context *context = pipeline->context;
    for (u64 seen = 0; context->tick && *threads > 0 && !context->is_cancelled;) {
        await_news(&pipeline->backlog, &seen, false);
        cancel_on_tick(context);
    }
}

void close_pipeline(pipeline *pipeline)
{
    st5_context *context = pipeline->context;
    pipeline->backlog.is_closed = true;
    rouse_all(&pipeline->backlog);
    if (context->tick && pipeline->backlog.content_left > BRIEF_BYTES)
        (void)start_director(pipeline);
    if (!pipeline->has_director)
        direct(pipeline);
    tick_until_none(pipeline, &pipeline->directors);
    wait_for_group(&context->host.pool, &pipeline->director);
    log_recipes(context, &pipeline->report);
    free_store(&pipeline->input);
    free_store(&pipeline->output);
    free_backlog(&pipeline->backlog);
    context->is_busy = context->has_reader;
}
