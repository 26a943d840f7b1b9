#include "schedule/plan.h"

#include "codec/transform.h"

#include <inttypes.h>

/* Rough figures from the benchmark, on text. They choose routes, and never change the bytes. */
#define DEVICE_START_SECONDS 0.5
#define GPU_STEP_SECONDS 0.3e-6
#define GPU_LINK_BYTES_PER_SECOND 15e9
static const double thread_bytes_per_second[] = {
    [ST5_TRANSFORM] = 80e6, [ST5_COMPRESS] = 35e6, [ST5_DECOMPRESS] = 28e6};

/* Small batches fill the pipeline soonest, but the coder needs more chunks to occupy a GPU. The
 * walk takes about as long for one block as for a thousand, so it wants all that fit. */
static const u64 gpu_batch_bytes[] = {
    [ST5_TRANSFORM] = 16 * MIB, [ST5_COMPRESS] = 32 * MIB, [ST5_DECOMPRESS] = MAX_BATCH_BYTES};

#define GPU_ENCODING_LANES 16U
#define GPU_DECODING_LANES 8U
#define CPU_BATCH_BYTES (2 * MIB) /* matters only when segments are tiny */
#define CPU_LANE_WORKERS 4U       /* more would wait on the lane's reading and hashing */
#define WARM_GPU_LEAST_BYTES MIB

static u64 segments_in(const workload *work)
{
    return max_u64(1, units_in(work->size, work->segment_size));
}

static crew smallest_crew(const workload *work, queue_traits traits)
{
    const batch_shape shape = {work->operation, work->block_size, stride_for(work->segment_size),
                               1};
    return (crew){.engine = {.traits = traits, .shape = shape}, .lanes = 1};
}

static memory_need crew_memory(const crew *crew, const workload *work)
{
    memory_need need = engine_memory(&crew->engine);
    const u64 held = work->holds_input ? (u64)crew->lanes * crew->engine.shape.count : 1;
    need.host = need.host * crew->lanes + held * staging_bytes(&crew->engine.shape);
    need.device *= crew->lanes;
    return need;
}

u64 least_memory(const st5_context *context, const workload *work)
{
    const crew alone = smallest_crew(work, host_traits(choose_host_program(context->allows_simd)));
    return crew_memory(&alone, work).host;
}

static bool refuse_memory(const char *who, u64 need, u64 limit, failure *failure)
{
    return FAIL(failure, ST5_ERROR_LIMIT,
                "%s needs %" PRIu64 " MiB of memory, and the limit is %" PRIu64 " MiB", who,
                units_in(need, MIB), limit / MIB);
}

u64 memory_budget(const st5_context *context, const workload *work, failure *failure)
{
    const u64 limit = context->memory_limit ? context->memory_limit : context->limits.memory;
    const u64 least = least_memory(context, work);
    if (least > limit)
        return refuse_memory("this", least, limit, failure);
    return context->memory_limit ? limit : max_u64(least, limit / 2);
}

/* Returns false when it is as small as it can be. */
static bool shrink(crew *crew)
{
    if (crew->engine.shape.count > 1)
        crew->engine.shape.count -= divide_up(crew->engine.shape.count, 16);
    else if (crew->lanes > 1)
        crew->lanes--;
    else if (crew->engine.traits.workers > 1)
        crew->engine.traits.workers--;
    else
        return false;
    return true;
}

static bool fit_crew(crew *crew, const workload *work, memory_need limit)
{
    for (;;) {
        const memory_need need = crew_memory(crew, work);
        crew->host_bytes = need.host;
        if (need.host <= limit.host && need.device <= limit.device &&
            need.largest_buffer <= limit.largest_buffer)
            return true;
        if (!shrink(crew))
            return false;
    }
}

static void set_batch(crew *crew, const workload *work, u64 lanes, u64 batch_bytes)
{
    const u64 most = min_u64(batch_bytes, MAX_BATCH_BYTES) / crew->engine.shape.stride;
    crew->lanes = max_u32(1, (u32)min_u64(min_u64(lanes, MAX_LANES), segments_in(work)));
    crew->engine.shape.count = (u32)min_u64(units_in(segments_in(work), crew->lanes),
                                            max_u64(1, min_u64(most, MAX_BATCH_SEGMENTS)));
}

/* One lane more than the CPUs need keeps them busy while a lane reads or writes. */
static void size_for_cpu(crew *crew, const workload *work, u32 threads)
{
    const u32 blocks = divide_up(work->segment_size, work->block_size);
    const u32 width = min_u32(min_u32(threads, blocks), CPU_LANE_WORKERS);
    set_batch(crew, work, divide_up(threads, width) + (threads > 1), CPU_BATCH_BYTES);
    const u32 workers = max_u32(width, divide_up(threads, crew->lanes));
    crew->engine.traits.workers =
        (u32)min_u64(workers, units_in(batch_bytes(&crew->engine.shape), 2 * SLICE_BYTES));
}

crew plan_host(st5_context *context, const workload *work, u64 budget)
{
    const host_program *program = choose_host_program(context->allows_simd);
    crew crew = smallest_crew(work, host_traits(program));
    crew.engine.host_program = program;
    crew.engine.cpus = &context->cpus;
    size_for_cpu(&crew, work, thread_count(context));
    (void)fit_crew(&crew, work, (memory_need){budget, 0, UINT64_MAX});
    return crew;
}

bool plan_device(st5_context *context, device *device, const workload *work, u64 budget, crew *crew,
                 failure *failure)
{
    const pipeline_tuning *tuning = &context->tuning;
    static const char *const parts[] = {[ST5_TRANSFORM] = "-DWITH_SORT",
                                        [ST5_COMPRESS] = "-DWITH_SORT -DWITH_CODER",
                                        [ST5_DECOMPRESS] = "-DWITH_DECODER"};
    const kernel_request request = {parts[work->operation], work->operation == ST5_DECOMPRESS,
                                    context->shape, context->gather, tuning->kernels};
    const program *program = device_program(device, &request, failure);
    if (!program)
        return false;
    *crew = smallest_crew(work, program->traits);
    crew->engine.device = device;
    if (tuning->part_bytes)
        crew->engine.traits.part_bytes = tuning->part_bytes;
    crew->engine.program = program;
    if (device->facts.is_gpu) {
        const bool decodes = work->operation == ST5_DECOMPRESS;
        const u64 batch = gpu_batch_bytes[work->operation];
        const u32 lanes =
            min_u32(decodes ? GPU_DECODING_LANES : GPU_ENCODING_LANES, thread_count(context) + 1);
        set_batch(crew, work, tuning->gpu_lanes ? tuning->gpu_lanes : lanes,
                  tuning->gpu_batch_bytes ? tuning->gpu_batch_bytes : batch);
    } else {
        size_for_cpu(crew, work, thread_count(context));
    }
    memory_need limit = {budget, device->facts.memory / 4 * 3, device->facts.max_buffer};
    if (context->memory_limit)
        limit.device = min_u64(limit.device, context->memory_limit);
    if (fit_crew(crew, work, limit))
        return true;
    const memory_need need = crew_memory(crew, work);
    if (need.largest_buffer > limit.largest_buffer)
        return refuse_memory("one buffer on the device", need.largest_buffer, limit.largest_buffer,
                             failure);
    const bool is_host_short = need.host > limit.host;
    return refuse_memory(device->facts.name, is_host_short ? need.host : need.device,
                         is_host_short ? limit.host : limit.device, failure);
}

static bool has_warm_gpu(const st5_context *context)
{
    for (u32 number = 0; number < MAX_DEVICES; number++)
        if (context->devices[number] && context->devices[number]->facts.is_gpu)
            return true;
    return false;
}

static double host_speed(const st5_context *context, st5_operation operation)
{
    return thread_bytes_per_second[operation] *
           min_u32(thread_count(context), context->limits.cpus);
}

u64 small_job_limit(const st5_context *context, st5_operation operation)
{
    if (has_warm_gpu(context))
        return WARM_GPU_LEAST_BYTES;
    return (u64)(DEVICE_START_SECONDS * host_speed(context, operation));
}

bool gpu_can_decode(const workload *work)
{
    return min_u32(work->block_size, work->segment_size) <= MAX_GPU_INVERSE_BLOCK &&
           work->segment_size <= 4 * MAX_GPU_INVERSE_BLOCK;
}

/* Until the GPU's first segments are ready. */
static double walk_seconds(const workload *work)
{
    return GPU_STEP_SECONDS * min_u32(work->block_size, work->segment_size) +
           (double)min_u64(work->size, 4 * GIB) / GPU_LINK_BYTES_PER_SECOND;
}

u64 host_share(const workload *work, u64 done, double seconds)
{
    /* A guess that is too high would leave the GPU idle while the host catches up. */
    return seconds > DEVICE_START_SECONDS / 2 ? (u64)(walk_seconds(work) * (double)done / seconds)
                                              : 0;
}

bool gpu_decoding_pays(const st5_context *context, const workload *work)
{
    const u64 least = (u64)(walk_seconds(work) * host_speed(context, ST5_DECOMPRESS)) +
                      small_job_limit(context, ST5_DECOMPRESS);
    return gpu_can_decode(work) && work->size != UNKNOWN_SIZE && work->size > least;
}
