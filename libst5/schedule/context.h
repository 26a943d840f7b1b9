/* What an st5_context holds, and how it finds and starts its devices. */
#ifndef ST5_SCHEDULE_CONTEXT_H
#define ST5_SCHEDULE_CONTEXT_H

#include "base/system.h"
#include "schedule/engine.h"

#define MAX_LANES 320U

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
    u32 gpu_lanes;
    u64 gpu_batch_bytes;
    u32 part_bytes;
    kernel_tuning kernels;
} pipeline_tuning;

typedef struct pinned_block {
    struct pinned_block *next;
    pinned memory; /* with no `buffer` if it is ordinary memory */
} pinned_block;

struct st5_context {
    u32 block_size;
    u32 threads;
    u64 memory_limit;
    st5_gather gather;
    st5_shape shape;
    bool allows_simd;
    device_choice choice;
    u64 listed; /* a bit for each device number */
    pipeline_tuning tuning;
    system_limits limits;

    pthread_mutex_t callback_lock; /* held during every call to the user */
    st5_progress_fn *progress;
    void *progress_user;
    st5_log_fn *log;
    void *log_user;

    failure failure; /* the last call's */
    bool is_busy;
    struct push_stream *stream;

    device *devices[MAX_DEVICES]; /* those that have been started */
    device *attached;
    sem_t cpus;
    engine *engines[MAX_LANES];
    pinned_block *pinned_blocks;
};

INLINE u32 thread_count(const st5_context *context)
{
    return context->threads ? context->threads : context->limits.cpus;
}

/* Clears the last failure, or refuses if the context is missing or busy. */
bool begin_call(st5_context *context);
/* Returns the condition; if it is false, the call fails with ST5_ERROR_ARGUMENT. */
INLINE bool require(st5_context *context, bool condition, const char *problem)
{
    return condition || FAIL(&context->failure, ST5_ERROR_ARGUMENT, "%s", problem);
}
/* The status of the call, which also goes to errno if it came from there. */
st5_status end_call(const st5_context *context);

void log_line(st5_context *context, st5_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A bit for each device that an explicit choice names, or 0 on failure. */
u64 chosen_devices(const st5_context *context, failure *failure);
/* A bit for each GPU, or each other device. */
u64 devices_of_kind(bool is_gpu);
device *start_device(st5_context *context, u32 number, failure *failure);
/* Replaces the attached device, which may be NULL. */
void attach_device(st5_context *context, device *device);

void free_engines(st5_context *context, u32 first);
bool is_pinned(const st5_context *context, const void *bytes, size_t size);

#endif
