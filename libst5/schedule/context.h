/* What an st5_context holds. */
#ifndef ST5_SCHEDULE_CONTEXT_H
#define ST5_SCHEDULE_CONTEXT_H

#include "backend/device_io.h"
#include "backend/host/host_queue.h"
#include "codec/batch.h"
#include "os/clock.h"
#include "os/limits.h"

#define MAX_WORKERS 320U

typedef enum device_choice {
    CHOOSE_AUTO,
    CHOOSE_GPU,
    CHOOSE_CPU,
    CHOOSE_HOST,
    CHOOSE_ALL,
    CHOOSE_LISTED,
    CHOOSE_ATTACHED
} device_choice;

/* The benchmark sweeps these. 0 takes the default. */
typedef struct pipeline_tuning {
    u32 gpu_workers;
    u64 gpu_batch_bytes;
    u32 part_bytes;
    u64 small_job_bytes;
    kernel_tuning kernels;
    double *kernel_seconds; /* for the queue of a single worker */
} pipeline_tuning;

typedef struct pinned_block {
    struct pinned_block *next;
    pinned memory; /* with no `buffer` if it is ordinary memory */
} pinned_block;

struct st5_context {
    settings settings;
    u32 threads;
    u64 memory_limit;
    st5_gather gather;
    st5_shape shape;
    bool allows_simd;
    u64 max_output;
    u64 max_zeros;
    bool is_sparse;
    bool writes_ahead;
    u64 cache_bytes;
    st5_verify verify;
    device_choice choice;
    u64 listed; /* a bit for each device number */
    pipeline_tuning tuning;
    system_limits limits;

    pthread_mutex_t callback_lock; /* held during every call to the user */
    st5_progress_fn *progress;
    void *progress_user;
    st5_log_fn *log;
    void *log_user;
    st5_frame_end_fn *frame_end;
    void *frame_end_user;
    st5_tick_fn *tick;
    void *tick_user;
    double next_tick;
    st5_segment_fn *visit_segment;
    void *visit_segment_user;
    st5_chain_fn *visit_chain;
    void *visit_chain_user;

    failure failure; /* the last call's */
    bool is_busy;
    atomic_bool is_cancelled;
    atomic_bool has_reader; /* a cancel then ends its read, and spares the job that reads ahead */
    atomic_bool is_read_cancelled;
    bool used_untested_driver;
    struct open_stream *stream;
    u64 batched_bytes; /* of all its batch calls, which together may repay starting a GPU */

    u64 process; /* that has its threads and devices */
    host_threads host;
    device *devices[MAX_DEVICES]; /* those that it has used */
    device *attached;
    void *cuda_stream;    /* the caller's, if that device is one of CUDA's */
    device_io *device_io; /* to the attached device */
    struct worker *workers[MAX_WORKERS];
    pinned_block *pinned_blocks;
};

INLINE u32 thread_count(const st5_context *context)
{
    return context->threads ? context->threads : context->limits.cpus;
}

#endif
