/* How many workers a call gets on the host or a device, and how large their batches are. */
#ifndef ST5_SCHEDULE_PLAN_H
#define ST5_SCHEDULE_PLAN_H

#include "schedule/context.h"

#define GPU_WORKERS 16U

/* What is left of a call. */
typedef struct workload {
    batch_plan segment; /* a batch of one that holds any of the segments that are expected */
    batch_plan usual;   /* of most of them */
    u32 next_length;
    u64 next_memory;  /* by segment_memory() */
    u64 size;         /* of the content; may be a guess, or ST5_UNKNOWN_SIZE */
    u64 hole_bytes;   /* of those, which cost next to nothing */
    bool holds_input; /* the source cannot seek, so a worker keeps its batch's input */
    bool stays_on_device;
    bool is_ordered; /* it is written in order */
    bool is_lent;    /* it is restored into a reader's cache, and read from there in order */
} workload;

/* For workers that are alike. */
typedef struct worker_plan {
    const device *device; /* NULL for the host */
    const program *program;
    const host_program *host_program;
    queue_traits traits;
    batch_plan batch; /* the largest; smaller segments come in greater numbers */
    u64 batch_bytes;
    u32 workers;
    memory_need memory; /* of one */
    u64 kept_bytes;     /* that one may keep of its earlier batches' buffers */
    u64 host_bytes;     /* that they take together */
    bool verifies;
    u32 checker_threads; /* with which one does that, and the memory that it takes */
    u64 checker_bytes;
    u64 tail_for_host; /* content at the end that the host will finish sooner */
    u64 device_bit;    /* set if the call may go on without this device */
} worker_plan;

INLINE plan_costs usual_costs(const workload *work)
{
    return costs_of(&work->usual);
}

/* What the host needs at the very least. */
u64 least_memory(const st5_context *context, const batch_plan *segment);
/* The least limit under which a call takes this segment, and any smaller one like it. Every figure
 * that the library states or enforces comes from here. A decoder has no `encoding`. */
u64 segment_memory(const st5_context *context, const encoding *encoding,
                   const segment_header *header);
u64 memory_limit(const st5_context *context);
/* The host memory that a call may plan with, at any size. */
u64 usual_budget(const st5_context *context);
/* The same for this work, or 0 if it cannot run at all. `held` is what the workers have already. */
u64 memory_budget(const st5_context *context, const workload *work, u64 held, failure *failure);

worker_plan plan_host(const st5_context *context, const workload *work, u64 budget);
/* Also builds the kernels. */
bool plan_device(const st5_context *context, device *device, const workload *work, u64 budget,
                 worker_plan *plan, failure *failure);

/* How many segments of this extent one of the workers takes at once. */
u32 batch_capacity(const worker_plan *plan, const workload *work, batch_extent extent);

#endif
