#include "schedule/route.h"

#include "schedule/estimate.h"
#include "schedule/trust.h"
#include "schedule/worker.h"

#include <inttypes.h>

typedef struct round {
    crew *crew;
    st5_context *context;
    const workload *work;
    u64 budget; /* host memory that no worker has taken */
    u64 window;
    u32 prepared;
    u32 started;
    thread_group threads;
    failure failure;
} call_round;

static void describe(st5_context *context, const worker_plan *plan)
{
    static const char *const shapes[] = {
        [ST5_SHAPE_NVIDIA] = "nvidia", [ST5_SHAPE_PORTABLE] = "portable", [ST5_SHAPE_CPU] = "cpu"};
    static const char *const gathers[] = {[ST5_GATHER_BUFFER] = ", gather buffer",
                                          [ST5_GATHER_IMAGE] = ", gather image",
                                          [ST5_GATHER_CARRY] = ", gather carry"};
    const batch_plan *batch = &plan->batch;
    log_line(context, ST5_LOG_INFO,
             "%s on %s (%s): shape %s%s; workers %u, batch %" PRIu64 " KiB, memory %" PRIu64 " MiB",
             work_of(batch), plan->device ? plan->device->facts.name : "host",
             plan->device ? plan->device->facts.platform : plan->host_program->name,
             shapes[plan->traits.shape], !may_gather(batch) ? "" : gathers[plan->traits.gather],
             plan->workers, batch_bytes(&batch->extent) / KIB,
             units_in(plan->host_bytes + plan->workers * plan->memory.device, MIB));
}

/* Short of memory or threads, a call goes on with the workers that it has. */
static void add_workers(call_round *round, const worker_plan *plan)
{
    st5_context *context = round->context;
    failure failure = {0};
    if (context->log)
        describe(context, plan);
    round->budget -= min_u64(round->budget, plan->host_bytes);
    context->used_untested_driver |= plan->device && !plan->device->facts.is_tested;
    for (u32 i = 0; i < plan->workers && round->prepared < MAX_WORKERS &&
                    prepare_worker(&context->workers[round->prepared], round->crew, plan, &failure);
         i++)
        round->prepared++;
    if (round->prepared == 0)
        round->failure = failure;
    round->crew->pipeline->window = round->window += plan->window;
    rouse_workers(&round->crew->pipeline->backlog, plan->batch_bytes);
}

static void start_workers(call_round *round)
{
    st5_context *context = round->context;
    while (round->started < round->prepared &&
           run_on_pool(&context->host.pool, &round->threads, run_worker,
                       context->workers[round->started]))
        round->started++;
}

static void add_host(call_round *round, u64 budget)
{
    const worker_plan plan = plan_host(round->context, round->work, budget);
    add_workers(round, &plan);
}

static bool asks_for_opencl(const call_round *round)
{
    const st5_context *context = round->context;
    const batch_plan *segment = &round->work->segment;
    return context->shape == ST5_SHAPE_NVIDIA || context->shape == ST5_SHAPE_PORTABLE ||
           (may_gather(segment) &&
            (context->gather == ST5_GATHER_BUFFER || context->gather == ST5_GATHER_IMAGE));
}

/* Whether the blocks are too large for the device's kernels, so that the host must do them. */
static bool needs_host(const call_round *round, const device *device)
{
    const st5_shape shape = round->context->shape;
    return !costs_of(&round->work->segment).suits_gpu &&
           (device->facts.is_gpu || (shape && shape != ST5_SHAPE_CPU));
}

/* All are planned before any starts, so that a refusal comes before any output. */
static void add_devices(call_round *round, device **devices, u32 count)
{
    worker_plan plans[MAX_DEVICES];
    workload share = *round->work;
    if (share.size != ST5_UNKNOWN_SIZE)
        share.size /= count;
    for (u32 i = 0; i < count; i++) {
        if (needs_host(round, devices[i])) {
            add_host(round, round->budget);
            return;
        }
        if (!plan_trusted_device(round->context, devices[i], &share, round->budget / count,
                                 &plans[i], &round->failure))
            return;
        plans[i].workers = min_u32(plans[i].workers, MAX_WORKERS / count);
    }
    for (u32 i = 0; i < count; i++)
        add_workers(round, &plans[i]);
}

static void add_chosen(call_round *round)
{
    device *devices[MAX_DEVICES];
    u32 count = 0;
    for (u64 left = chosen_devices(round->context, &round->failure); left; left &= left - 1)
        devices[count++] =
            start_device(round->context, (u32)__builtin_ctzll(left), &round->failure);
    if (count > 0 && !has_failed(&round->failure))
        add_devices(round, devices, count);
}

/* Plans on the first of the candidates that works. */
static bool try_devices(call_round *round, u64 candidates, const workload *work, worker_plan *plan,
                        failure *reason)
{
    for (u64 left = candidates & ~round->crew->bad_devices; left; left &= left - 1) {
        const u32 number = (u32)__builtin_ctzll(left);
        clear_failure(reason);
        device *device = start_device(round->context, number, reason);
        if (device && needs_host(round, device))
            continue;
        if (device &&
            plan_trusted_device(round->context, device, work, round->budget, plan, reason)) {
            plan->device_bit = (u64)1 << number;
            return true;
        }
        const bool has_broken =
            reason->status == ST5_ERROR_DEVICE || reason->status == ST5_ERROR_MEMORY;
        if (has_broken)
            round->crew->bad_devices |= (u64)1 << number;
        log_line(round->context, has_broken ? ST5_LOG_WARNING : ST5_LOG_INFO,
                 "device %u: %s; going on without it", number, reason->detail);
    }
    return false;
}

static bool try_kinds(call_round *round, bool takes_cpu, const workload *work, worker_plan *plan,
                      failure *reason)
{
    const device_facts *facts;
    (void)discover_devices(&facts, reason);
    return try_devices(round, devices_of_kind(true), work, plan, reason) ||
           (takes_cpu && try_devices(round, devices_of_kind(false), work, plan, reason));
}

static void add_best_device(call_round *round, bool takes_cpu)
{
    failure reason = {0};
    worker_plan plan;
    if (try_kinds(round, takes_cpu, round->work, &plan, &reason))
        add_workers(round, &plan);
    else if (asks_for_opencl(round) && reason.status == ST5_ERROR_NO_DEVICE &&
             !round->crew->bad_devices)
        round->failure = reason;
    else
        add_host(round, round->budget);
}

/* The content that is still to do. Of an input with no known end, twice what has passed is too. */
static u64 expected_content(const backlog *backlog)
{
    return backlog->content_left + (backlog->open_ends ? 2 * backlog->content_taken : 0);
}

/* Whether the host would have to decode all that a GPU encodes, and not its own work. */
static bool doubts_gpu(const call_round *round)
{
    const device_facts *facts;
    if (round->work->segment.decodes || round->context->verify != ST5_VERIFY_UNTESTED)
        return false;
    (void)discover_devices(&facts, &(failure){0});
    const u64 gpus = devices_of_kind(true);
    return gpus && !facts[__builtin_ctzll(gpus)].is_tested;
}

static bool wants_device(const call_round *round, u64 size)
{
    const workload *work = round->work;
    batch_plan check = work->usual;
    check.decodes = true;
    if (!repays_gpu(round->context, work, size) || !may_have_gpu())
        return repays_cpu_device(round->context, work, size);
    return !doubts_gpu(round) ||
           costs_of(&check).host_nanoseconds < costs_of(&work->usual).host_nanoseconds;
}

static bool is_ending(const backlog *backlog)
{
    return backlog->ends_round || (backlog->is_closed && backlog->count == 0);
}

/* The host works until the input turns out to be long, and while a device starts. */
static void add_host_then_device(call_round *round)
{
    st5_context *context = round->context;
    backlog *backlog = &round->crew->pipeline->backlog;
    workload rest = *round->work;
    failure reason = {0};
    worker_plan plan;
    add_host(round, round->budget / 2);
    /* A device's workers of the last call stay, since they will probably serve again. */
    const worker *unused = round->prepared < MAX_WORKERS ? context->workers[round->prepared] : NULL;
    if (unused && !unused->plan.device)
        free_workers(context, round->prepared);
    start_workers(round);
    u64 size = rest.size == ST5_UNKNOWN_SIZE ? 0 : rest.size;
    for (u64 seen = 0; !wants_device(round, size); size = expected_content(backlog)) {
        if (round->started == 0 || is_ending(backlog))
            return;
        await_news(backlog, &seen, false);
    }
    if (round->started == 0 ||
        !try_kinds(round, repays_cpu_device(context, &rest, size), &rest, &plan, &reason))
        return;
    /* Starting took a while, so plan again for what the host has left. Where a GPU is serial, a
     * batch takes as long however small it is, so the host keeps the end for itself. */
    size = expected_content(backlog);
    const bool is_known = !backlog->open_ends;
    const u64 share = host_share(context, &rest, size);
    const u64 tail = is_known && !rest.is_ordered && !rest.packets ? share : 0;
    if (is_ending(backlog) || size <= share)
        return;
    rest.size = is_known ? size - tail : ST5_UNKNOWN_SIZE;
    if (!try_devices(round, plan.device_bit, &rest, &plan, &reason))
        return;
    plan.tail_for_host = tail;
    const u32 host_workers = round->prepared = round->started;
    add_workers(round, &plan);
    start_workers(round);
    round->crew->retires_host = round->started > host_workers && tail == 0;
    rouse_workers(backlog, plan.batch_bytes);
}

static void add_automatically(call_round *round)
{
    st5_context *context = round->context;
    const workload *work = round->work;
    const batch_plan *usual = &work->usual;
    const bool is_serial = costs_of(usual).gpu_serial_seconds > 0;
    const bool is_warm = is_any_gpu_started();
    const bool is_known = work->size != ST5_UNKNOWN_SIZE;
    const u64 size = round->crew->pipeline->backlog.content_left +
                     (is_warm || is_serial ? 0 : round->crew->pipeline->earlier_content);
    const bool is_due = wants_device(round, size);
    /* A segment that takes the host so long would hold up all that the device does after it. */
    const bool is_slow =
        !is_serial && host_seconds(context, usual, usual->extent.stride) > 2 * GPU_START_SECONDS;
    /* An encoder does not use the host meanwhile unless it must: that takes five times the memory
     * for a few percent. */
    const bool host_helps = !is_known || (usual->decodes && (is_serial || !is_warm)) ||
                            (is_due && !is_warm && doubts_gpu(round));
    if (is_due && (is_slow || !host_helps))
        add_best_device(round, repays_cpu_device(context, work, size));
    else if (is_due || (!is_known && (!usual->decodes || may_have_gpu())))
        add_host_then_device(round);
    else
        add_host(round, round->budget);
}

static void add_all_workers(call_round *round)
{
    st5_context *context = round->context;
    if (context->choice == CHOOSE_HOST && asks_for_opencl(round))
        record_failure(&round->failure, ST5_ERROR_NO_DEVICE,
                       "the host has no images or gathers, and only the cpu shape");
    else if (context->choice == CHOOSE_HOST)
        add_host(round, round->budget);
    else if (context->choice == CHOOSE_ATTACHED && !context->attached)
        record_failure(&round->failure, ST5_ERROR_NO_DEVICE,
                       "a forked child cannot use the attached queue");
    else if (context->choice == CHOOSE_ATTACHED)
        add_devices(round, &context->attached, 1);
    else if (context->choice != CHOOSE_AUTO)
        add_chosen(round);
    else if (asks_for_opencl(round))
        add_best_device(round, true);
    else
        add_automatically(round);
}

static void widen(call_round *round, batch_plan *plan, batch_plan other)
{
    other = joined_plan(*plan, other);
    if (!plan_holds(plan, &other) && least_memory(round->context, &other) <= round->budget)
        *plan = other;
}

/* The plan is sure to hold the first task. As far as memory allows, it also holds the others, what
 * is likely to follow them, and what the last round did. */
static void describe_work(call_round *round, const task *first)
{
    crew *crew = round->crew;
    pipeline *pipeline = crew->pipeline;
    backlog *backlog = &pipeline->backlog;
    const job *job = first->job;
    workload work = {.segment = first->plan,
                     .usual = first->plan,
                     .packets = needs_packets(&job->source) + (job->sink.kind == TO_PACKETS),
                     .stays_on_device = job->source.kind == FROM_DEVICE,
                     .is_ordered = job->is_ordered,
                     .most_tasks = crew->most_tasks,
                     .most_workers = crew->most_workers};
    if (pipeline->decodes && !first->is_lost)
        widen(round, &work.segment, plan_for_neighbours(&first->header));
    pthread_mutex_lock(&backlog->lock);
    for (const task *task = first; task; task = task->next) {
        widen(round, &work.segment, task->plan);
        work.usual = task->plan.extent.stride > work.usual.extent.stride ? task->plan : work.usual;
    }
    const bool is_known = backlog->is_closed || !backlog->open_ends;
    work.size = is_known ? max_u64(backlog->content_left, first->header.length) : ST5_UNKNOWN_SIZE;
    pthread_mutex_unlock(&backlog->lock);
    if (!pipeline->decodes && !is_known) {
        work.usual = plan_for_input(&pipeline->encoding, MAX_SEGMENT_BYTES, false);
        widen(round, &work.segment, work.usual);
    }
    if (!pipeline->decodes && work.size > first->header.length)
        widen(round, &work.segment, plan_for_input(&pipeline->encoding, 1, false));
    widen(round, &work.segment, crew->work.segment);
    crew->work = work;
    round->budget = max_u64(round->budget, least_memory(round->context, &work.segment));
}

/* False if no worker could start. */
static bool run_round(crew *crew, const task *first, failure *failure)
{
    st5_context *context = crew->pipeline->context;
    call_round round = {
        .crew = crew, .context = context, .work = &crew->work, .threads = THREAD_GROUP};
    u64 held = 0;
    for (u32 i = 0; i < MAX_WORKERS && context->workers[i]; i++)
        held += context->workers[i]->plan.device ? 0 : held_bytes(&context->workers[i]->batch);
    round.budget = memory_budget(context, held, crew->pipeline->set_aside);
    crew->retires_host = false;
    describe_work(&round, first);
    add_all_workers(&round);
    if (has_failed(&round.failure)) {
        *failure = round.failure;
        return false;
    }
    /* A lone worker runs on the director's thread, as does the first if no thread can be had. */
    free_workers(context, round.prepared);
    if (round.prepared > 1)
        start_workers(&round);
    if (round.started == 0)
        run_worker(context->workers[0]);
    wait_for_group(&context->host.pool, &round.threads);
    return true;
}

void run_rounds(pipeline *pipeline)
{
    backlog *backlog = &pipeline->backlog;
    crew crew = {.pipeline = pipeline};
    failure refusal = {0};
    u64 bad_devices = 0;
    for (task *first; (first = await_round(backlog));) {
        /* A job that is too large fails alone. What else keeps workers from starting fails all. */
        if (refusal.status == ST5_ERROR_LIMIT)
            clear_failure(&refusal);
        /* Shortages of one device say nothing about the next. */
        if (crew.bad_devices != bad_devices)
            crew.most_tasks = crew.most_workers = 0;
        bad_devices = crew.bad_devices;
        if (!has_failed(&refusal) && is_wanted(first->job, first->number) &&
            (first->is_lost ||
             check_memory(pipeline->context, encoding_of(pipeline), &first->header, &refusal)) &&
            run_round(&crew, first, &refusal))
            continue;
        pthread_mutex_lock(&backlog->lock);
        (void)take_task(backlog);
        pthread_mutex_unlock(&backlog->lock);
        (void)drop_task(first, &refusal);
        return_tasks(backlog, first);
    }
}
