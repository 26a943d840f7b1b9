#include "schedule/estimate.h"

#define COPY_NANOSECONDS 0.2
#define GPU_LEAST_BYTES MIB
#define GPU_LINK_BYTES_PER_SECOND 15e9
#define CPU_DEVICE_SECONDS 60 /* ten times what PoCL takes to compile */

/* A thread takes a whole block. */
double host_seconds(const st5_context *context, const batch_plan *usual, u64 size)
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

bool repays_gpu(const st5_context *context, const workload *work, u64 size)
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
bool repays_cpu_device(const st5_context *context, const workload *work, u64 size)
{
    const u64 least = context->tuning.small_job_bytes;
    return !work->segment.decodes &&
           (least ? size >= least
                  : host_seconds(context, &work->usual, size) > CPU_DEVICE_SECONDS) &&
           free_address_space(0) >= 4 * GIB;
}

u64 host_share(const st5_context *context, const workload *work, u64 size)
{
    return (u64)((double)size * serial_seconds(work, size) /
                 host_seconds(context, &work->usual, size + 1));
}
