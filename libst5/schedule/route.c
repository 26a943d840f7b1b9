#include "schedule/route.h"

#include "codec/forecast.h"
#include "schedule/devices.h"
#include "schedule/trust.h"
#include "schedule/worker.h"

#define COPY_NANOSECONDS 0.2
#define GPU_START_SECONDS 0.5
#define GPU_LEAST_BYTES MIB
#define GPU_LINK_BYTES_PER_SECOND 15e9
#define CPU_DEVICE_SECONDS 60 /* ten times what PoCL takes to compile */

static bool asks_for_opencl(const crew *crew)
{
    const st5_context *context = crew->context;
    const batch_plan *segment = &crew->work.segment;
    return context->shape == ST5_SHAPE_NVIDIA || context->shape == ST5_SHAPE_PORTABLE ||
           (may_gather(segment) &&
            (context->gather == ST5_GATHER_BUFFER || context->gather == ST5_GATHER_IMAGE));
}

/* Whether the blocks are too large for the device's kernels, so that the host must do them. */
static bool needs_host(const crew *crew, const device *device)
{
    const st5_shape shape = crew->context->shape;
    return !costs_of(&crew->work.segment).suits_gpu &&
           (device->facts.is_gpu || (shape && shape != ST5_SHAPE_CPU));
}

/* All are planned before any starts, so that a refusal comes before any output. */
static void add_devices(crew *crew, device **devices, u32 count)
{
    worker_plan plans[MAX_DEVICES];
    workload share = crew->work;
    if (share.size != ST5_UNKNOWN_SIZE)
        share.size /= count;
    for (u32 i = 0; i < count; i++) {
        if (needs_host(crew, devices[i])) {
            add_host(crew, crew->budget);
            return;
        }
        if (!plan_device(crew->context, devices[i], &share, crew->budget / count, &plans[i],
                         &crew->failure) ||
            !check_program(crew->context, &plans[i], &crew->failure))
            return;
        plans[i].workers = min_u32(plans[i].workers, MAX_WORKERS / count);
    }
    for (u32 i = 0; i < count; i++)
        add_workers(crew, &plans[i]);
}

static void add_chosen(crew *crew)
{
    device *devices[MAX_DEVICES];
    u32 count = 0;
    for (u64 left = chosen_devices(crew->context, &crew->failure); left; left &= left - 1)
        devices[count++] = start_device(crew->context, (u32)__builtin_ctzll(left), &crew->failure);
    if (count > 0 && !has_failed(&crew->failure))
        add_devices(crew, devices, count);
}

/* Plans on the first of the candidates that works. */
static bool try_devices(crew *crew, u64 candidates, const workload *work, worker_plan *plan,
                        failure *reason)
{
    for (u64 left = candidates & ~crew->bad_devices; left; left &= left - 1) {
        const u32 number = (u32)__builtin_ctzll(left);
        clear_failure(reason);
        device *device = start_device(crew->context, number, reason);
        if (device && needs_host(crew, device))
            continue;
        if (device && plan_device(crew->context, device, work, crew->budget, plan, reason) &&
            check_program(crew->context, plan, reason)) {
            plan->device_bit = (u64)1 << number;
            return true;
        }
        const bool has_broken =
            reason->status == ST5_ERROR_DEVICE || reason->status == ST5_ERROR_MEMORY;
        if (has_broken)
            crew->bad_devices |= (u64)1 << number;
        log_line(crew->context, has_broken ? ST5_LOG_WARNING : ST5_LOG_INFO,
                 "device %u: %s; going on without it", number, reason->detail);
    }
    return false;
}

static bool try_kinds(crew *crew, bool takes_cpu, const workload *work, worker_plan *plan,
                      failure *reason)
{
    const device_facts *facts;
    (void)discover_devices(&facts, reason);
    return try_devices(crew, devices_of_kind(true), work, plan, reason) ||
           (takes_cpu && try_devices(crew, devices_of_kind(false), work, plan, reason));
}

static void add_best_device(crew *crew, bool takes_cpu)
{
    failure reason = {0};
    worker_plan plan;
    if (try_kinds(crew, takes_cpu, &crew->work, &plan, &reason))
        add_workers(crew, &plan);
    else if (asks_for_opencl(crew) && reason.status == ST5_ERROR_NO_DEVICE && !crew->bad_devices)
        crew->failure = reason;
    else
        add_host(crew, crew->budget);
}

/* The estimate, from the codec's rough costs, chooses routes and never changes the bytes. Each
 * `size` is of content. A thread takes a whole block. */
static double host_seconds(const st5_context *context, const batch_plan *usual, u64 size)
{
    const u64 threads = min_u64(min_u32(thread_count(context), context->limits.cpus),
                                max_u64(1, size / usual->extent.longest_block));
    return 1e-9 * (costs_of(usual).host_nanoseconds + COPY_NANOSECONDS) * (double)size /
           (double)threads;
}

/* Until the first segments are ready, where that is long enough to count. */
static double serial_seconds(const workload *work, u64 size)
{
    const double serial = costs_of(&work->usual).gpu_serial_seconds;
    return serial > 0 ? serial + (double)min_u64(size, 4 * GIB) / GPU_LINK_BYTES_PER_SECOND : 0;
}

static bool repays_gpu(const st5_context *context, const workload *work, u64 size)
{
    if (!costs_of(&work->segment).suits_gpu)
        return false;
    if (context->tuning.small_job_bytes)
        return size >= context->tuning.small_job_bytes;
    const double start = is_any_gpu_started() ? 0 : GPU_START_SECONDS;
    return size >= GPU_LEAST_BYTES &&
           host_seconds(context, &work->usual, size) > start + serial_seconds(work, size);
}

/* PoCL decodes no faster than the host, and aborts when it cannot map memory. */
static bool repays_cpu_device(const st5_context *context, const workload *work, u64 size)
{
    const u64 least = context->tuning.small_job_bytes;
    return !work->segment.decodes &&
           (least ? size >= least
                  : host_seconds(context, &work->usual, size) > CPU_DEVICE_SECONDS) &&
           free_address_space(0) >= 4 * GIB;
}

/* What the host does while a GPU takes one batch through a stage that is serial there. */
static u64 host_share(const st5_context *context, const workload *work, u64 size)
{
    return (u64)((double)size * serial_seconds(work, size) /
                 host_seconds(context, &work->usual, size + 1));
}

/* The content that is still to do. Of an input with no known end, twice what has passed is too. */
static u64 expected_content(const backlog *backlog)
{
    return backlog->content_left + (backlog->open_ends ? 2 * backlog->content_taken : 0);
}

/* Whether the host would have to decode all that a GPU encodes, and not its own work. */
static bool doubts_gpu(const crew *crew)
{
    const device_facts *facts;
    if (crew->work.segment.decodes || crew->context->verify != ST5_VERIFY_UNTESTED)
        return false;
    (void)discover_devices(&facts, &(failure){0});
    const u64 gpus = devices_of_kind(true);
    return gpus && !facts[__builtin_ctzll(gpus)].is_tested;
}

static bool wants_device(const crew *crew, u64 size)
{
    const workload *work = &crew->work;
    batch_plan check = work->usual;
    check.decodes = true;
    if (!repays_gpu(crew->context, work, size) || !may_have_gpu())
        return repays_cpu_device(crew->context, work, size);
    return !doubts_gpu(crew) ||
           costs_of(&check).host_nanoseconds < costs_of(&work->usual).host_nanoseconds;
}

static bool is_ending(const backlog *backlog)
{
    return backlog->ends_round || (backlog->is_closed && backlog->count == 0);
}

/* The host works until the input turns out to be long, and while a device starts. */
static void add_host_then_device(crew *crew, u64 size)
{
    st5_context *context = crew->context;
    backlog *backlog = &crew->pipeline->backlog;
    workload rest = crew->work;
    failure reason = {0};
    worker_plan plan;
    add_host(crew, crew->budget / 2);
    /* A device's workers of the last call stay, since they will probably serve again. */
    const worker *unused = crew->prepared < MAX_WORKERS ? context->workers[crew->prepared] : NULL;
    if (unused && !unused->plan.device)
        free_workers(context, crew->prepared);
    start_workers(crew);
    for (u64 seen = 0; !wants_device(crew, size); size = expected_content(backlog)) {
        if (crew->started == 0 || is_ending(backlog))
            return;
        await_news(backlog, &seen, false);
    }
    if (crew->started == 0 ||
        !try_kinds(crew, repays_cpu_device(context, &rest, size), &rest, &plan, &reason))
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
    if (!try_devices(crew, plan.device_bit, &rest, &plan, &reason))
        return;
    plan.tail_for_host = tail;
    const u32 host_workers = crew->prepared = crew->started;
    add_workers(crew, &plan);
    start_workers(crew);
    crew->retires_host = crew->started > host_workers && tail == 0;
    rouse_all(backlog);
}

static void add_automatically(crew *crew, const source *input)
{
    st5_context *context = crew->context;
    const workload *work = &crew->work;
    const batch_plan *usual = &work->usual;
    const bool is_serial = costs_of(usual).gpu_serial_seconds > 0;
    const bool is_warm = is_any_gpu_started();
    const bool is_known = work->size != ST5_UNKNOWN_SIZE;
    const u64 size = crew->pipeline->backlog.content_left +
                     (is_warm || is_serial ? 0 : crew->pipeline->earlier_content);
    if (!is_warm && input->size >= size / 2 && wants_device(crew, size))
        forecast_stages(&crew->work.usual, &crew->pipeline->encoding, input,
                        choose_host_program(context->allows_simd), &context->host);
    const bool is_due = wants_device(crew, size);
    /* A segment that takes the host so long would hold up all that the device does after it. */
    const bool is_slow =
        !is_serial && host_seconds(context, usual, usual->extent.stride) > 2 * GPU_START_SECONDS;
    /* An encoder does not use the host meanwhile unless it must: that takes five times the memory
     * for a few percent. */
    const bool host_helps = !is_known || (usual->decodes && (is_serial || !is_warm));
    if (is_due && (is_slow || !host_helps))
        add_best_device(crew, repays_cpu_device(context, work, size));
    else if (is_due || (!is_known && (!usual->decodes || may_have_gpu())))
        add_host_then_device(crew, size);
    else
        add_host(crew, crew->budget);
}

void choose_route(crew *crew, const source *next_input)
{
    st5_context *context = crew->context;
    if (context->choice == CHOOSE_HOST && asks_for_opencl(crew))
        record_failure(&crew->failure, ST5_ERROR_NO_DEVICE,
                       "the host has no images or gathers, and only the cpu shape");
    else if (context->choice == CHOOSE_HOST)
        add_host(crew, crew->budget);
    else if (context->choice == CHOOSE_ATTACHED && !context->attached)
        record_failure(&crew->failure, ST5_ERROR_NO_DEVICE,
                       "a forked child cannot use the attached queue");
    else if (context->choice == CHOOSE_ATTACHED)
        add_devices(crew, &context->attached, 1);
    else if (context->choice != CHOOSE_AUTO)
        add_chosen(crew);
    else if (asks_for_opencl(crew))
        add_best_device(crew, true);
    else
        add_automatically(crew, next_input);
}
