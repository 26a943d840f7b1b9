#include "schedule/estimate.h"

#define GPU_START_SECONDS 0.5
#define CPU_DEVICE_JOB_SECONDS 60 /* ten times what PoCL takes to compile */
#define GPU_LINK_BYTES_PER_SECOND 15e9
#define WARM_GPU_LEAST_BYTES MIB
#define COPY_NANOSECONDS 0.2

static u64 host_bytes_in(const st5_context *context, const workload *work, double seconds)
{
    const u32 threads = min_u32(thread_count(context), context->limits.cpus);
    return (u64)(seconds * 1e9 * threads / (usual_costs(work).host_nanoseconds + COPY_NANOSECONDS));
}

bool is_serial_on_gpu(const workload *work)
{
    return usual_costs(work).gpu_serial_seconds > 0;
}

/* Until the GPU's first segments are ready. */
static double serial_seconds(const workload *work)
{
    if (!is_serial_on_gpu(work))
        return 0;
    return usual_costs(work).gpu_serial_seconds +
           (double)min_u64(work->size, 4 * GIB) / GPU_LINK_BYTES_PER_SECOND;
}

u64 least_for_gpu(const st5_context *context, const workload *work)
{
    if (context->tuning.small_job_bytes)
        return context->tuning.small_job_bytes;
    const double start = is_any_gpu_started() ? 0 : GPU_START_SECONDS;
    return max_u64(WARM_GPU_LEAST_BYTES,
                   host_bytes_in(context, work, start + serial_seconds(work)));
}

bool is_slow_to_begin_on_host(const st5_context *context, const workload *work)
{
    const double threads = min_u32(
        thread_count(context), divide_up(work->next_length, work->segment.extent.longest_block));
    return !is_serial_on_gpu(work) &&
           1e-9 * usual_costs(work).host_nanoseconds * work->next_length >
               2 * GPU_START_SECONDS * threads;
}

u64 least_for_cpu_device(const st5_context *context, const workload *work)
{
    /* PoCL decodes no faster than the host, and aborts when it cannot map memory. */
    if (work->segment.decodes || free_address_space(0) < 4 * GIB)
        return UINT64_MAX;
    return context->tuning.small_job_bytes ? context->tuning.small_job_bytes
                                           : host_bytes_in(context, work, CPU_DEVICE_JOB_SECONDS);
}

bool suits_gpu_shapes(const workload *work)
{
    return costs_of(&work->segment).suits_gpu;
}

u64 host_share(const workload *work, u64 done, double seconds)
{
    /* A guess that is too high would leave the GPU idle while the host catches up. */
    return seconds > GPU_START_SECONDS / 2 ? (u64)(serial_seconds(work) * (double)done / seconds)
                                           : 0;
}
