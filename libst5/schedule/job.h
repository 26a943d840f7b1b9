/* A job turns one input into one output. Every public call runs one or more. */
#ifndef ST5_SCHEDULE_JOB_H
#define ST5_SCHEDULE_JOB_H

#include "archive/frame_writer.h"
#include "io/source.h"
#include "schedule/context.h"

/* A whole segment of zeros that the job has met, so that it need not work on others like it. */
typedef struct zero_segment {
    segment_header header;
    u8 payload[];
} zero_segment;

typedef struct job {
    enum { WHOLE_FRAMES, BARE_BLOCK, ONE_RANGE, RECOVERY } scope;
    source source;
    sink sink;
    u64 primary_index; /* BARE_BLOCK, in or out */
    u64 range_offset;
    u64 range_length;
    const struct archive_index *index; /* ONE_RANGE, optional */
    st5_loss_fn *lost;
    void *lost_user;
    bool reports_frames;

    u64 written;
    failure failure;

    /* The rest starts as zeros, and is the scheduler's. A job's tasks are numbered from 0. */
    bool is_ordered;
    u64 claimed_tasks; /* these two by the claim lock */
    u64 claimed_output;
    _Atomic(zero_segment *) zeros;
    atomic_bool is_unwanted; /* more input */

    u32 holders; /* this group by the context's order lock; the last to let go finishes the job */
    u64 next_in_order;
    u64 failed_task;
    u64 good_output; /* no unfinished task lies below */

    frame_writer writer; /* this group by being next in order */
    bool is_damaged;
    u64 lost_offset; /* a range that may yet grow */
    u64 lost_length;
} job;

INLINE u64 range_end(const job *job)
{
    return job->range_offset + min_u64(job->range_length, UINT64_MAX - job->range_offset);
}

/* Their tasks share launches. Each ends with its own `written` and `failure`. */
void run_jobs(st5_context *context, st5_operation operation, job *jobs, size_t count);

/* Waits until the job's earlier tasks have had their place in the order. Returns whether this one
 * is still wanted. */
bool wait_until_next(st5_context *context, job *job, u64 task_number);

#endif
