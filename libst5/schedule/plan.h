/* How many workers a call gets on the host or a device, and how large their batches are. */
#ifndef ST5_SCHEDULE_PLAN_H
#define ST5_SCHEDULE_PLAN_H

#include "schedule/context.h"

#define GPU_WORKERS 16U

/* What is left of a call. */
typedef struct workload {
    batch_plan segment; /* a batch of one that holds any of the segments that are expected */
    batch_plan usual;   /* of those that take the time */
    u64 size;           /* of the content, less holes; may be a guess, or ST5_UNKNOWN_SIZE */
    u32 packets;        /* that a task has: for its input, its output, or both */
    bool stays_on_device;
    bool is_ordered; /* it is written in order */
    u32 most_tasks;  /* to a batch */
    u32 most_workers;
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
    bool verifies;      /* on the host, with the `threads` of its traits */
    u64 checker_bytes;  /* that one takes for that */
    memory_need memory; /* of one */
    u64 kept_bytes;     /* that one may keep of its earlier batches' buffers */
    u64 host_bytes;     /* that they take together */
    u64 window;         /* content that may be in packets; with 0, one segment at a time */
    u64 tail_for_host;  /* content at the end that the host will finish sooner */
    u64 device_bit;     /* set if the call may go on without this device */
} worker_plan;

/* What the host needs at the very least. */
u64 least_memory(const st5_context *context, const batch_plan *segment);
/* The least limit under which a call takes this segment, and any smaller one like it. Every figure
 * that the library states or enforces comes from here. A decoder has no `encoding`. */
u64 segment_memory(const st5_context *context, const encoding *encoding,
                   const segment_header *header);
/* Refuses a segment that the limit does not allow. */
bool check_memory(const st5_context *context, const encoding *encoding,
                  const segment_header *header, failure *failure);
/* The host memory that a call may plan with, at any size. */
u64 usual_budget(const st5_context *context);
/* The same now, less what is `set_aside`. `held` is what the workers have already. */
u64 memory_budget(const st5_context *context, u64 held, u64 set_aside);

worker_plan plan_host(const st5_context *context, const workload *work, u64 budget);
/* Also builds the kernels. */
bool plan_device(const st5_context *context, device *device, const workload *work, u64 budget,
                 worker_plan *plan, failure *failure);

/* How many segments of this extent one of the workers takes at once. */
u32 batch_capacity(const worker_plan *plan, const workload *work, batch_extent extent);

#endif
