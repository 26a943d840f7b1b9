/* Chooses where the surveyed work runs, and runs it there. A job takes another phase when a pipe
 * turns out to be long, when frames change their sizes, or when a device fails. */
#include "schedule/pipeline.h"

#include <inttypes.h>

typedef struct phase {
    pipeline *pipeline;
    st5_context *context;
    const workload *work;
    u64 budget; /* host memory that no crew has taken */
    u32 lane_count;
    lane lanes[MAX_LANES];
    failure failure;
} phase;

static void describe(st5_context *context, const crew *crew)
{
    static const char *const verbs[] = {
        [ST5_TRANSFORM] = "transform", [ST5_COMPRESS] = "compress", [ST5_DECOMPRESS] = "decode"};
    static const char *const shapes[] = {
        [ST5_SHAPE_NVIDIA] = "nvidia", [ST5_SHAPE_PORTABLE] = "portable", [ST5_SHAPE_CPU] = "cpu"};
    static const char *const gathers[] = {[ST5_GATHER_BUFFER] = ", gather buffer",
                                          [ST5_GATHER_IMAGE] = ", gather image",
                                          [ST5_GATHER_CARRY] = ", gather carry"};
    const engine_plan *plan = &crew->engine;
    const memory_need need = engine_memory(plan);
    log_line(context, ST5_LOG_INFO,
             "%s on %s (%s): shape %s%s; lanes %u, batch %" PRIu64 " KiB, memory %" PRIu64 " MiB",
             verbs[plan->shape.operation], plan->device ? plan->device->facts.name : "host",
             plan->device ? plan->device->facts.platform : plan->host_program->name,
             shapes[plan->traits.shape],
             plan->shape.operation == ST5_DECOMPRESS ? "" : gathers[plan->traits.gather],
             crew->lanes, batch_bytes(&plan->shape) / KIB,
             units_in(crew->host_bytes + crew->lanes * need.device, MIB));
}

static void start_crew(phase *phase, const crew *crew, u64 device_bit)
{
    describe(phase->context, crew);
    phase->budget -= min_u64(phase->budget, crew->host_bytes);
    for (u32 i = 0; i < crew->lanes && phase->lane_count < MAX_LANES; i++) {
        engine **engine = &phase->context->engines[phase->lane_count];
        if (!*engine)
            *engine = allocate(1, sizeof **engine, &phase->failure);
        if (!*engine)
            return;
        plan_engine(*engine, &crew->engine);
        lane *lane = &phase->lanes[phase->lane_count];
        *lane = (struct lane){.pipeline = phase->pipeline,
                              .engine = *engine,
                              .leaves = crew->leaves,
                              .device_bit = device_bit};
        if (!start_thread(&lane->thread, run_lane, lane)) {
            record_failure(&phase->failure, ST5_ERROR_MEMORY, "cannot start a thread");
            return;
        }
        phase->lane_count++;
    }
}

static void start_host(phase *phase, u64 budget)
{
    const crew crew = plan_host(phase->context, phase->work, budget);
    start_crew(phase, &crew, 0);
}

static bool asks_for_opencl(const phase *phase)
{
    const st5_context *context = phase->context;
    return context->shape == ST5_SHAPE_NVIDIA || context->shape == ST5_SHAPE_PORTABLE ||
           (phase->work->operation != ST5_DECOMPRESS &&
            (context->gather == ST5_GATHER_BUFFER || context->gather == ST5_GATHER_IMAGE));
}

/* Whether the blocks are too large for the device's inverse, so that the host must do them. */
static bool needs_host(const phase *phase, const device *device)
{
    const st5_shape shape = phase->context->shape;
    return phase->work->operation == ST5_DECOMPRESS && !gpu_can_decode(phase->work) &&
           (device->facts.is_gpu || (shape && shape != ST5_SHAPE_CPU));
}

/* All are planned before any starts, so that a refusal comes before any output. */
static void start_devices(phase *phase, device **devices, u32 count)
{
    crew crews[MAX_DEVICES];
    workload share = *phase->work;
    if (share.size != UNKNOWN_SIZE)
        share.size /= count;
    for (u32 i = 0; i < count; i++) {
        if (needs_host(phase, devices[i])) {
            start_host(phase, phase->budget);
            return;
        }
        if (!plan_device(phase->context, devices[i], &share, phase->budget / count, &crews[i],
                         &phase->failure))
            return;
        crews[i].lanes = min_u32(crews[i].lanes, MAX_LANES / count);
    }
    for (u32 i = 0; i < count; i++)
        start_crew(phase, &crews[i], 0);
}

static void start_chosen(phase *phase)
{
    device *devices[MAX_DEVICES];
    u32 count = 0;
    for (u64 left = chosen_devices(phase->context, &phase->failure); left; left &= left - 1)
        devices[count++] =
            start_device(phase->context, (u32)__builtin_ctzll(left), &phase->failure);
    if (count > 0 && !has_failed(&phase->failure))
        start_devices(phase, devices, count);
}

/* Plans on the first of the candidates that works, and returns its bit, or 0 and the reason. */
static u64 try_devices(phase *phase, u64 candidates, const workload *work, crew *crew,
                       failure *reason)
{
    pipeline *pipeline = phase->pipeline;
    for (u64 left = candidates & ~pipeline->bad_devices; left; left &= left - 1) {
        const u32 number = (u32)__builtin_ctzll(left);
        clear_failure(reason);
        device *device = start_device(phase->context, number, reason);
        if (device && needs_host(phase, device))
            continue;
        if (device && plan_device(phase->context, device, work, phase->budget, crew, reason))
            return (u64)1 << number;
        const bool has_broken =
            reason->status == ST5_ERROR_DEVICE || reason->status == ST5_ERROR_MEMORY;
        if (has_broken)
            pipeline->bad_devices |= (u64)1 << number;
        log_line(phase->context, has_broken ? ST5_LOG_WARNING : ST5_LOG_INFO,
                 "device %u: %s; going on without it", number, reason->detail);
    }
    return 0;
}

/* Call before any lane starts. */
static void prepare_rescuer(phase *phase)
{
    const crew smallest = plan_host(phase->context, phase->work, 0);
    plan_engine(&phase->pipeline->rescuer, &smallest.engine);
}

static void start_best_device(phase *phase)
{
    const device_facts *facts;
    failure reason = {0};
    crew crew;
    prepare_rescuer(phase);
    (void)discover_devices(&facts, &reason);
    u64 bit = try_devices(phase, devices_of_kind(true), phase->work, &crew, &reason);
    if (!bit)
        bit = try_devices(phase, devices_of_kind(false), phase->work, &crew, &reason);
    if (bit)
        start_crew(phase, &crew, bit);
    else if (asks_for_opencl(phase) && has_failed(&reason) && !phase->pipeline->bad_devices)
        phase->failure = reason;
    else
        start_host(phase, phase->budget);
}

static void start_auto_encoding(phase *phase)
{
    pipeline *pipeline = phase->pipeline;
    const u64 limit = small_job_limit(phase->context, phase->work->operation);
    const bool is_unknown = phase->work->size == UNKNOWN_SIZE;
    if (is_unknown ? pipeline->claimed_turns > 0 : phase->work->size >= limit) {
        start_best_device(phase);
        return;
    }
    if (is_unknown)
        pipeline->phase_limit = limit;
    start_host(phase, phase->budget);
}

/* The host starts at once, and a GPU joins it if that pays. A CPU device would only compete. */
static void start_auto_decoding(phase *phase)
{
    pipeline *pipeline = phase->pipeline;
    const bool wants_gpu = gpu_decoding_pays(phase->context, phase->work);
    prepare_rescuer(phase);
    start_host(phase, wants_gpu ? phase->budget / 4 * 3 : phase->budget);
    const double started = seconds_now();
    const u32 host_lanes = phase->lane_count;
    const u64 gpus = wants_gpu && !has_failed(&phase->failure) ? devices_of_kind(true) : 0;
    failure reason = {0};
    crew crew;
    const u64 bit = try_devices(phase, gpus, phase->work, &crew, &reason);
    if (!bit)
        return;
    /* Starting took a while, so plan again for what the host has left. */
    pthread_mutex_lock(&pipeline->claim_lock);
    const u64 claimed = pipeline->claimed_content;
    pthread_mutex_unlock(&pipeline->claim_lock);
    const u64 half_done = (u64)host_lanes * phase->work->segment_size / 2;
    const u64 share =
        host_share(phase->work, claimed - min_u64(claimed, half_done), seconds_now() - started);
    workload rest = *phase->work;
    rest.size -= min_u64(rest.size, claimed + (rest.is_ordered ? 0 : share));
    if (!try_devices(phase, bit, &rest, &crew, &reason))
        return;
    /* In order, the host waits for the GPU, which must then be the faster of the two. */
    crew.leaves = max_u64(1, rest.is_ordered ? 0 : share);
    if (!rest.is_ordered || crew.lanes * batch_bytes(&crew.engine.shape) > share)
        start_crew(phase, &crew, bit);
}

static void start_lanes(phase *phase)
{
    st5_context *context = phase->context;
    if (context->choice == CHOOSE_HOST && asks_for_opencl(phase))
        record_failure(&phase->failure, ST5_ERROR_NO_DEVICE,
                       "the host has no images or gathers, and only the cpu shape");
    else if (context->choice == CHOOSE_HOST)
        start_host(phase, phase->budget);
    else if (context->choice == CHOOSE_ATTACHED)
        start_devices(phase, &context->attached, 1);
    else if (context->choice != CHOOSE_AUTO)
        start_chosen(phase);
    else if (asks_for_opencl(phase))
        start_best_device(phase);
    else if (phase->work->operation == ST5_DECOMPRESS)
        start_auto_decoding(phase);
    else
        start_auto_encoding(phase);
}

void run_phase(pipeline *pipeline)
{
    phase phase = {.pipeline = pipeline, .context = pipeline->context, .work = &pipeline->work};
    const u64 first_turn = pipeline->claimed_turns;
    phase.budget = memory_budget(phase.context, phase.work, &phase.failure);
    if (phase.budget)
        start_lanes(&phase);
    if (has_failed(&phase.failure))
        fail_turn(pipeline, first_turn, &phase.failure);
    free_engines(phase.context, phase.lane_count);
    for (u32 i = 0; i < phase.lane_count; i++)
        pthread_join(phase.lanes[i].thread, NULL);
    stop_engine(&pipeline->rescuer);
}
