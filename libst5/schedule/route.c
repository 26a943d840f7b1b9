/* Chooses where the surveyed work runs, and runs it there. A call takes another round when its
 * segments outgrow the plan, or when a device fails. */
#include "schedule/estimate.h"
#include "schedule/pipeline.h"
#include "schedule/trust.h"

#include <inttypes.h>

typedef struct round {
    pipeline *pipeline;
    st5_context *context;
    const workload *work;
    u64 budget; /* host memory that no worker has taken */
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
    for (u32 i = 0;
         i < plan->workers && round->prepared < MAX_WORKERS &&
         prepare_worker(&context->workers[round->prepared], round->pipeline, plan, &failure);
         i++)
        round->prepared++;
    if (round->prepared == 0)
        round->failure = failure;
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
    return !suits_gpu_shapes(round->work) &&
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

/* Plans on the first of the candidates that works, with memory to spare for a failover. */
static bool try_devices(call_round *round, u64 candidates, const workload *work, worker_plan *plan,
                        failure *reason)
{
    pipeline *pipeline = round->pipeline;
    const u64 budget =
        round->budget - min_u64(round->budget, plan_host(round->context, work, 0).memory.host);
    for (u64 left = candidates & ~pipeline->bad_devices; left; left &= left - 1) {
        const u32 number = (u32)__builtin_ctzll(left);
        clear_failure(reason);
        device *device = start_device(round->context, number, reason);
        if (device && needs_host(round, device))
            continue;
        if (device && plan_trusted_device(round->context, device, work, budget, plan, reason)) {
            plan->device_bit = (u64)1 << number;
            return true;
        }
        const bool has_broken =
            reason->status == ST5_ERROR_DEVICE || reason->status == ST5_ERROR_MEMORY;
        if (has_broken)
            pipeline->bad_devices |= (u64)1 << number;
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
             !round->pipeline->bad_devices)
        round->failure = reason;
    else
        add_host(round, round->budget);
}

/* Returns the content claimed, once it is `size` or more, or UINT64_MAX if the round is ending. */
static u64 wait_for_claims(pipeline *pipeline, u64 size)
{
    st5_context *context = pipeline->context;
    pthread_mutex_lock(&context->order_lock);
    pipeline->is_watched = true;
    while (pipeline->claimed_content < size && !pipeline->has_run_dry)
        pthread_cond_wait(&context->order_changed, &context->order_lock);
    const u64 claimed = pipeline->has_run_dry ? UINT64_MAX : pipeline->claimed_content;
    pipeline->is_watched = false;
    pthread_mutex_unlock(&context->order_lock);
    return claimed;
}

/* The host works while a device starts, or until a pipe turns out to be long. */
static void add_host_then_device(call_round *round, u64 least, bool takes_cpu)
{
    pipeline *pipeline = round->pipeline;
    workload rest = *round->work;
    const bool is_known = rest.size != ST5_UNKNOWN_SIZE;
    failure reason = {0};
    worker_plan plan;
    add_host(round, round->budget / 2);
    /* A device's workers of the last call stay, since they will probably serve again. */
    const worker *unused =
        round->prepared < MAX_WORKERS ? round->context->workers[round->prepared] : NULL;
    if (unused && !unused->plan.device)
        free_workers(round->context, round->prepared);
    start_workers(round);
    const double started = seconds_now();
    if (round->started == 0 || wait_for_claims(pipeline, is_known ? 0 : least / 2) == UINT64_MAX ||
        !try_kinds(round, takes_cpu, &rest, &plan, &reason))
        return;
    /* Starting took a while, so plan again for what the host has left. */
    const u64 claimed = wait_for_claims(pipeline, 0);
    const u64 half_done = (u64)round->started * rest.segment.extent.stride / 2;
    const u64 share =
        host_share(&rest, claimed - min_u64(claimed, half_done), seconds_now() - started);
    const bool host_goes_on =
        is_serial_on_gpu(&rest) && !rest.is_ordered && !rest.is_lent && is_known;
    if (claimed == UINT64_MAX || (is_known && rest.size <= claimed + share))
        return;
    rest.size -= is_known ? claimed + (host_goes_on ? share : 0) : 0;
    if (!try_devices(round, plan.device_bit, &rest, &plan, &reason))
        return;
    plan.tail_for_host = host_goes_on ? max_u64(share, 1) : 0;
    const u32 host_workers = round->prepared = round->started;
    add_workers(round, &plan);
    start_workers(round);
    pipeline->retires_host = round->started > host_workers && !host_goes_on;
}

static void add_automatically(call_round *round)
{
    st5_context *context = round->context;
    const workload *work = round->work;
    const bool is_known = work->size != ST5_UNKNOWN_SIZE;
    const u64 size = is_known ? work->size - work->hole_bytes : UINT64_MAX - 1;
    const u64 earlier =
        is_any_gpu_started() || is_serial_on_gpu(work) || round->pipeline->job_count == 1
            ? 0
            : context->batched_bytes;
    const u64 for_gpu = least_for_gpu(context, work);
    const bool is_slow = is_slow_to_begin_on_host(context, work);
    if (size < for_gpu - min_u64(for_gpu, earlier) && !is_slow) {
        add_host(round, round->budget);
        return;
    }
    const bool tries_gpu = suits_gpu_shapes(work) && may_have_gpu();
    const u64 for_cpu = least_for_cpu_device(context, work);
    const bool takes_cpu = size >= for_cpu && (is_known || !tries_gpu);
    if (!tries_gpu && !takes_cpu)
        add_host(round, round->budget);
    else if ((is_slow && tries_gpu) ||
             (is_known &&
              (!work->segment.decodes || (is_any_gpu_started() && !is_serial_on_gpu(work)))))
        add_best_device(round, takes_cpu);
    else
        add_host_then_device(round, tries_gpu ? for_gpu : 2 * for_cpu, takes_cpu);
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

/* A job that is too large fails alone. Anything else that keeps workers from starting fails all. */
static void refuse_jobs(pipeline *pipeline, const failure *failure)
{
    for (size_t i = pipeline->current + 1;
         failure->status != ST5_ERROR_LIMIT && i < pipeline->job_count; i++)
        if (!has_failed(&pipeline->jobs[i].failure))
            pipeline->jobs[i].failure = *failure;
    pipeline->work = (workload){0};
    leave_job(pipeline, failure);
}

void run_round(pipeline *pipeline)
{
    st5_context *context = pipeline->context;
    call_round round = {
        .pipeline = pipeline, .context = context, .work = &pipeline->work, .threads = THREAD_GROUP};
    u64 held = 0;
    for (u32 i = 0; i < MAX_WORKERS && context->workers[i]; i++)
        held += context->workers[i]->plan.device ? 0 : held_bytes(&context->workers[i]->batch);
    round.budget = memory_budget(context, round.work, held, &round.failure);
    if (round.budget)
        add_all_workers(&round);
    if (has_failed(&round.failure)) {
        refuse_jobs(pipeline, &round.failure);
        return;
    }
    /* A lone worker runs on the caller's thread, as does the first if no thread can be had. */
    free_workers(context, max_u32(round.prepared, 1));
    if (round.prepared > 1)
        start_workers(&round);
    if (round.started == 0)
        run_worker(context->workers[0]);
    else
        wait_for_group(&context->host.pool, &round.threads);
    free_worker(pipeline->failover);
    pipeline->failover = NULL;
}
