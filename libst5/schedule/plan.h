/* How many lanes a job gets on the host or a device, and how large their batches are. */
#ifndef ST5_SCHEDULE_PLAN_H
#define ST5_SCHEDULE_PLAN_H

#include "schedule/context.h"

#define UNKNOWN_SIZE ST5_UNKNOWN_SIZE

typedef struct workload {
    st5_operation operation;
    u32 block_size;
    u32 segment_size; /* the largest that is expected */
    u64 size;         /* of the content still to do; may be a guess */
    bool holds_input; /* the source cannot seek, so a lane keeps its batch's input */
    bool is_ordered;
} workload;

/* Lanes that are alike. */
typedef struct crew {
    engine_plan engine;
    u32 lanes;
    u64 host_bytes; /* that they take together */
    u64 leaves;     /* content at the end that the host will finish sooner */
} crew;

/* What the host needs at the very least. */
u64 least_memory(const st5_context *context, const workload *work);
/* The host memory that a job may plan with, or 0 if it cannot run at all. */
u64 memory_budget(const st5_context *context, const workload *work, failure *failure);

crew plan_host(st5_context *context, const workload *work, u64 budget);
/* Also builds the kernels. */
bool plan_device(st5_context *context, device *device, const workload *work, u64 budget, crew *crew,
                 failure *failure);

/* Below this size, the host encodes a job before a device could. */
u64 small_job_limit(const st5_context *context, st5_operation operation);
bool gpu_can_decode(const workload *work);
/* Whether a GPU that decodes beside the host would end the job sooner. */
bool gpu_decoding_pays(const st5_context *context, const workload *work);
/* The content that the host decodes while a GPU walks one batch, given that it has just done
 * `done` bytes in `seconds`; 0 if that is too short to tell. */
u64 host_share(const workload *work, u64 done, double seconds);

#endif
