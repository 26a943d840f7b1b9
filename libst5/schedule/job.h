/* A job turns one input into one output. Every public call runs one or more. Its tasks are numbered
 * from 0, take turns by that number, and are settled in any order. */
#ifndef ST5_SCHEDULE_JOB_H
#define ST5_SCHEDULE_JOB_H

#include "archive/frame_writer.h"
#include "archive/recovery.h"
#include "schedule/pipeline.h"

typedef struct job {
    enum { WHOLE_FRAMES, BARE_BLOCK, ONE_RANGE, RECOVERY } scope;
    source source;
    sink sink;
    u64 primary_index; /* BARE_BLOCK, in or out */
    u64 range_offset;
    u64 range_end;
    const archive_index *index; /* ONE_RANGE, optional */
    recovery *recovery;         /* RECOVERY: zeroed room for that */
    losses losses;
    bool reports_frames;
    u64 expected_content; /* of its part in the backlog's `content_left`, what is not yet cut */

    atomic_bool is_finished; /* these two are then final, and the scheduler has let go of the job */
    u64 written;
    failure failure;

    /* The rest starts as zeros, and is the scheduler's. */
    pipeline *pipeline;
    bool is_ordered; /* a task keeps its turn until it is written */
    u8 bare_side[MAX_BARE_SIDE_BYTES];
    _Atomic(struct zero_segment *) zeros;
    atomic_uint holders; /* its cutter and its unsettled tasks; the last to let go finishes it */

    u64 tasks; /* these two by the cutter */
    u64 cut_output;

    u64 turn; /* this group, and `failure`, by the backlog's lock */
    _Atomic u64 failed_task;
    u64 good_output; /* no unfinished task lies below */

    frame_writer writer; /* this and `losses` by having the turn */
} job;

/* A bare block is a segment with no frame: nothing is written around it, and nothing checks it. */
INLINE bool is_framed(const job *job)
{
    return job->scope != BARE_BLOCK;
}

INLINE bool is_wanted(const job *job, u64 task_number)
{
    return task_number < job->failed_task && !job->pipeline->context->is_cancelled;
}

/* Until it is cut to its end: whether all the tasks so far are settled. */
INLINE bool is_idle(const job *job)
{
    return job->holders == 1;
}

INLINE bool needs_codec(const task *task)
{
    return !task->is_settled && !task->is_lost && !task->zeros;
}

/* The cutter then holds it. */
void begin_job(pipeline *pipeline, job *job);
void release_job(job *job);
/* The failure of the earliest task wins. Earlier tasks go on, so their output stands. */
void fail_job(job *job, u64 task_number, u64 output_offset, const failure *failure);

/* Until the job's earlier tasks have had their turn. False if this one is no longer wanted, or must
 * go back to the backlog. */
bool wait_for_turn(const task *task);
void pass_turn(job *job);

void complete_task(task *task);
/* Gives the task up if it has failed or is no longer wanted, and returns whether it did. `failure`
 * is optional. */
bool drop_task(task *task, const failure *failure);

#endif
