/* A running call. The callers' threads cut its jobs into tasks, and workers take those in batches.
 * Between them stands the director, which plans and starts the workers. It gets a thread of its own
 * unless the call is cut to its end at once. */
#ifndef ST5_SCHEDULE_PIPELINE_H
#define ST5_SCHEDULE_PIPELINE_H

#include "schedule/backlog.h"
#include "schedule/report.h"

typedef struct pipeline {
    st5_context *context;
    bool decodes;
    encoding encoding;
    failure refusal;     /* of the options */
    u64 earlier_content; /* of calls that, with this one, may repay starting a GPU */
    backlog backlog;
    report report;

    packet_store input;
    packet_store output;      /* of the one job that a caller drains */
    _Atomic u64 packet_bytes; /* that the unsettled tasks with packets count for */
    _Atomic u64 window;       /* the plan's limit on those and on undrained output */
    _Atomic u64 set_aside;    /* of the memory limit, for a reader's cache */

    bool has_director;
    thread_group director;
    atomic_uint directors; /* 1 until it is done */
} pipeline;

/* The pipeline must be zeroed. The context is busy until it is closed. */
void open_pipeline(pipeline *pipeline, st5_context *context, st5_operation operation);
/* Call once all its jobs are cut. Returns when they are finished. */
void close_pipeline(pipeline *pipeline);

/* Has work begin on the backlog. With no thread for that, it does the work, and returns false. */
bool start_work(pipeline *pipeline);
/* Until the workers have done something that `*seen` does not count, or for a moment. */
void wait_for_workers(pipeline *pipeline, u64 *seen);
/* Keeps the caller's ticks going until threads that announce their end have counted down to 0. */
void tick_until_none(pipeline *pipeline, const atomic_uint *threads);

#endif
