#include "schedule/plan.h"

#include <inttypes.h>

#define GPU_WORKERS_WITH_LARGE_BATCHES 8U
#define RESIDENT_BATCH_BYTES (128 * MIB)
#define ORDERED_BATCH_BYTES (32 * MIB)
#define CPU_BATCH_BYTES (512 * KIB) /* for each thread; more would leave cores idle at the end */
#define CPU_WORKER_THREADS 4U       /* more would wait on the worker's reading and hashing */
#define THREADS_PER_SPARE 8U
#define THREAD_AND_INDEX_BYTES MIB
#define GUESS_FOR_PIPES (4 * GIB)

static u64 segments_in(const workload *work)
{
    const u64 size = work->size == ST5_UNKNOWN_SIZE ? GUESS_FOR_PIPES : work->size;
    const batch_extent *extent = &work->segment.extent;
    return max_u64(1, units_in(size, min_u64(extent->stride,
                                             (u64)extent->longest_block * extent->segment_blocks)));
}

/* A segment's content or payload. */
static u64 segment_room(const batch_extent *extent)
{
    return extent->stride + sizeof(u32) * MAX_SEGMENT_BLOCKS;
}

static memory_need worker_memory(const worker_plan *plan, const batch_plan *batch, u32 packets)
{
    memory_need need = batch_memory(&plan->traits, batch);
    need.device += plan->device && plan->device->is_adopted ? PASSAGE_BYTES : 0;
    if (!plan->device || plan->device->facts.shares_host_memory) {
        need.host += need.device;
        need.device = 0;
    }
    need.host += THREAD_AND_INDEX_BYTES + plan->checker_bytes;
    /* Pinned memory, and room to put a segment together or to read its side information. */
    const u64 staged = min_u64(plan->traits.part_bytes, batch_bytes(&batch->extent));
    need.host += plan->device ? 2 * staged + plan->device->is_adopted * ADOPTED_QUEUE_BYTES : 0;
    if (plan->device || batch->decodes)
        need.host += batch->extent.stride;
    need.host += packets * batch->extent.count * segment_room(&batch->extent);
    return need;
}

static u64 checker_bytes(const worker_plan *plan)
{
    queue_traits traits = host_traits(plan->host_program);
    batch_plan one = plan->batch;
    traits.threads = plan->traits.threads;
    one.decodes = true;
    one.hashes = false;
    one.extent.count = 1;
    const memory_need need = batch_memory(&traits, &one);
    return need.host + need.device;
}

/* Besides its workers, a call may have one packet. */
static void count_memory(worker_plan *plan, u32 packets)
{
    plan->checker_bytes = plan->verifies ? checker_bytes(plan) : 0;
    plan->memory = worker_memory(plan, &plan->batch, packets);
    plan->host_bytes = plan->memory.host * plan->workers + segment_room(&plan->batch.extent);
}

static worker_plan smallest_host_plan(const st5_context *context, const batch_plan *segment)
{
    const host_program *program = choose_host_program(context->allows_simd);
    return (worker_plan){.host_program = program,
                         .traits = host_traits(program),
                         .batch = *segment,
                         .workers = 1,
                         .verifies = !segment->decodes && context->verify == ST5_VERIFY_ALWAYS};
}

/* With no window there is only that packet, so a pipe needs no more than a file. */
u64 least_memory(const st5_context *context, const batch_plan *segment)
{
    worker_plan alone = smallest_host_plan(context, segment);
    count_memory(&alone, 0);
    return alone.host_bytes;
}

u64 segment_memory(const st5_context *context, const encoding *encoding,
                   const segment_header *header)
{
    const batch_plan plan =
        encoding ? joined_plan(plan_for(header, false), plan_for_input(encoding, 1, false))
                 : plan_for_neighbours(header);
    return least_memory(context, &plan);
}

static bool refuse_memory(const char *who, u64 need, u64 limit, failure *failure)
{
    return FAIL(failure, ST5_ERROR_LIMIT,
                "%s needs %" PRIu64 " MiB of memory, and the limit is %" PRIu64 " MiB", who,
                units_in(need, MIB), limit / MIB);
}

u64 usual_budget(const st5_context *context)
{
    return context->memory_limit ? context->memory_limit : context->limits.memory / 2;
}

bool check_memory(const st5_context *context, const encoding *encoding,
                  const segment_header *header, failure *failure)
{
    const u64 limit = context->memory_limit ? context->memory_limit : context->limits.memory;
    const u64 least = segment_memory(context, encoding, header);
    return least <= limit || refuse_memory("this", least, limit, failure);
}

u64 memory_budget(const st5_context *context, u64 held, u64 set_aside)
{
    const u64 mappable = min_u64(free_address_space(thread_count(context)), UINT64_MAX / 2) + held;
    return min_u64(usual_budget(context) - set_aside, mappable / 4 * 3);
}

/* Returns false when it is as small as it can be. */
static bool shrink(worker_plan *plan)
{
    if (plan->batch.extent.count > 1)
        plan->batch.extent.count -= divide_up(plan->batch.extent.count, 16);
    else if (plan->workers > 1)
        plan->workers--;
    else if (plan->traits.threads > 1)
        plan->traits.threads--;
    else
        return false;
    return true;
}

static bool fit(worker_plan *plan, const workload *work, memory_need limit)
{
    bool fits;
    do {
        count_memory(plan, work->packets);
        plan->host_bytes += work->stays_on_device ? DEVICE_IO_BYTES : 0;
        fits = plan->host_bytes <= limit.host &&
               plan->memory.device * plan->workers <= limit.device &&
               plan->memory.largest_buffer <= limit.largest_buffer;
    } while (!fits && shrink(plan));
    plan->batch_bytes = min_u64(plan->batch_bytes, batch_bytes(&plan->batch.extent));
    plan->window = fits && work->packets ? plan->workers * batch_bytes(&plan->batch.extent) : 0;
    /* Calls of about one size reuse their buffers, but what a large one took does not stay. */
    const memory_need buffers = batch_memory(&plan->traits, &plan->batch);
    const u64 spare = !fits                 ? 0
                      : plan->memory.device ? limit.device / plan->workers - plan->memory.device
                                            : (limit.host - plan->host_bytes) / plan->workers;
    plan->kept_bytes =
        buffers.host + buffers.device + min_u64(spare / 2, 3 * buffers.device + 4 * MIB);
    return fits;
}

static void set_batch(worker_plan *plan, const workload *work, u64 workers, u64 batch_bytes)
{
    workers = min_u64(workers, work->most_workers);
    plan->batch_bytes = min_u64(batch_bytes, MAX_BATCH_BYTES);
    plan->workers = max_u32(1, (u32)min_u64(workers, segments_in(work)));
    const u64 most = min_u64(plan->batch_bytes / plan->batch.extent.stride, work->most_tasks);
    plan->batch.extent.count =
        (u32)min_u64(units_in(segments_in(work), plan->workers), max_u64(1, most));
}

/* Spare workers keep the CPUs busy while another reads, writes or waits for its last block. */
static void size_for_cpu(worker_plan *plan, const workload *work, u32 threads)
{
    const u32 width =
        min_u32(min_u32(threads, work->segment.extent.segment_blocks), CPU_WORKER_THREADS);
    const u32 spare = max_u32(threads > 1, threads / THREADS_PER_SPARE);
    set_batch(plan, work, divide_up(threads, width) + spare, width * CPU_BATCH_BYTES);
    const u32 each = max_u32(width, divide_up(threads, plan->workers));
    plan->traits.threads =
        (u32)min_u64(each, units_in(batch_bytes(&plan->batch.extent), 2 * SLICE_BYTES));
    plan->batch_bytes = each * CPU_BATCH_BYTES; /* for the smaller segments that may follow */
}

static u64 gpu_batch_bytes(const workload *work)
{
    const plan_costs costs = costs_of(&work->usual);
    /* With nothing to copy, the host's waits are all that more workers could hide. */
    if (work->stays_on_device)
        return max_u64(costs.gpu_batch_bytes, RESIDENT_BATCH_BYTES);
    /* While a worker fetches the later segments of its batch, an ordered sink stands idle. */
    if (work->is_ordered && work->segment.decodes && costs.gpu_serial_seconds == 0)
        return min_u64(costs.gpu_batch_bytes, ORDERED_BATCH_BYTES);
    return costs.gpu_batch_bytes;
}

static void size_for_gpu(worker_plan *plan, const workload *work, const st5_context *context)
{
    const pipeline_tuning *tuning = &context->tuning;
    const u64 bytes = gpu_batch_bytes(work);
    const u32 workers =
        min_u32(bytes >= RESIDENT_BATCH_BYTES ? GPU_WORKERS_WITH_LARGE_BATCHES : GPU_WORKERS,
                thread_count(context) + 1);
    /* A GPU takes as long for a small batch as for one of a few MiB. */
    const u64 worthwhile = max_u64(1, work->size / (4 * MIB));
    set_batch(plan, work,
              tuning->gpu_workers ? tuning->gpu_workers : min_u64(workers, worthwhile + 1),
              tuning->gpu_batch_bytes ? tuning->gpu_batch_bytes : bytes);
    /* Where the host verifies, that sets the pace. Half of the workers must be able to keep the
     * CPUs busy with it, while the others wait for the GPU or for their turn. */
    plan->traits.threads =
        divide_up(thread_count(context), divide_up(plan->workers, 1 + plan->verifies));
}

worker_plan plan_host(const st5_context *context, const workload *work, u64 budget)
{
    worker_plan plan = smallest_host_plan(context, &work->segment);
    size_for_cpu(&plan, work, thread_count(context));
    plan.batch.hashes = false;
    (void)fit(&plan, work, (memory_need){budget, 0, UINT64_MAX});
    return plan;
}

bool plan_device(const st5_context *context, device *device, const workload *work, u64 budget,
                 worker_plan *plan, failure *failure)
{
    char parts[KERNEL_PARTS_BYTES];
    name_kernel_parts(&work->segment, parts);
    const bool gathers = may_gather(&work->segment);
    const kernel_request request = {.parts = parts,
                                    .decodes = work->segment.decodes,
                                    .shape = context->shape,
                                    .gather = gathers ? context->gather : ST5_GATHER_AUTO,
                                    .tuning = context->tuning.kernels};
    const program *program = device_program(device, &request, failure);
    if (!program)
        return false;
    *plan =
        (worker_plan){.device = device,
                      .program = program,
                      .traits = program->traits,
                      .batch = work->segment,
                      .host_program = choose_host_program(context->allows_simd),
                      .verifies = !work->segment.decodes &&
                                  context->verify > (device->facts.is_tested ? ST5_VERIFY_UNTESTED
                                                                             : ST5_VERIFY_NEVER)};
    if (context->tuning.part_bytes)
        plan->traits.part_bytes = context->tuning.part_bytes;
    if (device->facts.is_gpu)
        size_for_gpu(plan, work, context);
    else
        size_for_cpu(plan, work, thread_count(context));
    memory_need limit = {budget, device_memory(device) / 4 * 3, device->facts.max_buffer};
    if (context->memory_limit)
        limit.device = min_u64(limit.device, context->memory_limit);
    if (fit(plan, work, limit))
        return true;
    if (plan->memory.largest_buffer > limit.largest_buffer)
        return refuse_memory("one buffer on the device", plan->memory.largest_buffer,
                             limit.largest_buffer, failure);
    const bool is_host_short = plan->host_bytes > limit.host;
    return refuse_memory(device->facts.name, is_host_short ? plan->host_bytes : plan->memory.device,
                         is_host_short ? limit.host : limit.device, failure);
}

u32 batch_capacity(const worker_plan *plan, const workload *work, batch_extent extent)
{
    if (extent.stride == plan->batch.extent.stride)
        return plan->batch.extent.count;
    batch_plan batch = plan->batch;
    batch.extent = extent;
    u32 *count = &batch.extent.count;
    for (*count = (u32)min_u64(plan->batch_bytes / extent.stride, work->most_tasks);
         *count > plan->batch.extent.count; *count -= divide_up(*count, 4)) {
        const memory_need need = worker_memory(plan, &batch, work->packets);
        if (need.host <= plan->memory.host && need.device <= plan->memory.device)
            return *count;
    }
    return plan->batch.extent.count;
}
