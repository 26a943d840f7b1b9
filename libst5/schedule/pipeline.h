/* A running call. Its jobs' inputs are cut into tasks of one segment each. A worker claims the next
 * few, takes them through the codec as a batch, and delivers them. Many workers overlap all that.
 */
#ifndef ST5_SCHEDULE_PIPELINE_H
#define ST5_SCHEDULE_PIPELINE_H

#include "archive/recovery.h"
#include "schedule/job.h"
#include "schedule/plan.h"

#include <xxhash.h>

#define MAX_RECIPES 16U

typedef struct task {
    job *job;
    u64 number;
    piece input;
    region held;
    segment_header header;
    u64 content_offset; /* decoding */
    u64 output_offset;
    u64 body_hash; /* encoding: of the body that was verified */
    u8 *target;    /* decoding: the memory that the output goes to, if any */
    u32 skipped;   /* decoding a range: bytes of content before the output, and in it */
    u32 kept;
    u32 segment; /* its number in the batch */
    bool is_lost;
    bool is_hole;    /* encoding: a whole segment of one */
    bool is_zeros;   /* the job's zero segment stands for it */
    bool is_placed;  /* encoding: it has its offset, and keeps it if the batch is redone */
    bool is_settled; /* done or given up */
} task;

typedef struct pipeline pipeline;

/* A queue, and the memory that goes with it. A context keeps its workers from call to call. */
typedef struct worker {
    worker_plan plan;
    pipeline *pipeline;
    batch batch;
    batch checker; /* on the host, if it verifies */
    XXH3_state_t *hash;
    region room; /* for side information that is read, and for a segment that is put together */
    task *tasks;
    u32 task_room;
    u32 most_tasks;        /* halved when the device runs out of memory */
    batch_extent capacity; /* the last answer of batch_capacity() */
} worker;

struct pipeline {
    st5_context *context;
    bool decodes;
    encoding encoding;
    job *jobs;
    size_t job_count;

    workload work;            /* changes only between rounds, when no worker runs */
    atomic_bool ends_round;   /* workers claim no more, and the rest is planned afresh */
    atomic_bool retires_host; /* a device has taken over */
    _Atomic u64 bad_devices;  /* a bit for each that has failed */

    pthread_mutex_t claim_lock; /* guards the current job's source, and this group */
    size_t current;
    bool has_begun;  /* that job */
    u64 later_input; /* of the jobs after it */
    frame_reader reader;
    recovery recovery;
    segment_entry next; /* found, but not claimed */
    bool has_next;
    bool is_at_frame_end;

    u64 claimed_content; /* in this round; these by the context's order lock */
    bool has_run_dry;    /* a worker found nothing to claim */
    bool is_watched;     /* someone waits for those two to change */
    struct {
        recipe recipe;
        u64 segments;
    } recipes[MAX_RECIPES];

    u64 bytes_read; /* these two by the context's callback lock */
    u64 bytes_written;

    pthread_mutex_t failover_lock;
    worker *failover; /* finishes on the host what a failed device had claimed */
};

/* job.c */

/* Returns whether there is work to do. */
bool begin_job(pipeline *pipeline, job *job, failure *failure);
/* Lets go of a job. The last holder finishes it. */
void release_job(pipeline *pipeline, job *job);

/* order.c */

/* The failure of a job's earliest task wins. Earlier tasks go on, so their output stands. */
void fail_task(st5_context *context, job *job, u64 number, const failure *failure);
bool is_wanted(st5_context *context, job *job, u64 number);
/* Makes the job's following task the next. */
void pass_order(st5_context *context, job *job);
/* One of these two ends every task. With no `failure`, it was no longer wanted. */
void complete_task(pipeline *pipeline, task *task);
void drop_task(pipeline *pipeline, task *task, const failure *failure);
/* Joins ranges that touch; report_last_loss() hands over the one that is still open. */
void report_loss(st5_context *context, job *job, u64 offset, u64 length);
void report_last_loss(st5_context *context, job *job);

/* next_task.c. Call with the claim lock, or between rounds. */

/* Fills `next`, going on to later jobs as needed. Returns false at the end of the last, or if that
 * would take more than `patience` of waiting. */
bool find_next(pipeline *pipeline, int patience);
/* Leaves the current job, which ends with `failure` if that is one. */
void leave_job(pipeline *pipeline, const failure *failure);

/* claim.c */

/* Describes the work that is left, or returns false if there is none. */
bool survey_work(pipeline *pipeline);
/* Returns how many of its tasks it filled; 0 retires the worker. */
u32 claim_tasks(worker *worker);

/* encode_tasks.c and decode_tasks.c. Each settles all the tasks, unless the queue fails. */

void encode_tasks(worker *worker, task *tasks, u32 count);
void decode_tasks(worker *worker, task *tasks, u32 count);

/* zeros.c */

/* Keeps a copy of a task's payload, if the job has no zero segment yet. It may do nothing. */
void remember_zeros(const task *task, const u8 *side, const u8 *body);

/* worker.c */

/* Keeps what the worker has, if that suits the plan. Returns NULL on failure. */
worker *prepare_worker(worker **place, pipeline *pipeline, const worker_plan *plan,
                       failure *failure);
void free_worker(worker *worker);
/* Begins a batch with room for those of the tasks that need the codec. */
bool begin_tasks(worker *worker, const task *tasks, u32 count);
/* A thread's body; the argument is its worker. */
void run_worker(void *argument);

INLINE bool needs_codec(const task *task)
{
    return !task->is_settled && !task->is_lost && !task->is_zeros;
}

/* A task that is encoded again may have been given another recipe the first time. */
INLINE segment_header wanted_header(const pipeline *pipeline, const task *task)
{
    segment_header header = task->header;
    if (!pipeline->decodes)
        header.recipe = header_for(&pipeline->encoding, header.length).recipe;
    return header;
}

/* Whether the content never comes to the host. */
INLINE bool stays_on_device(const worker *worker)
{
    return worker->plan.device && worker->pipeline->work.stays_on_device;
}

/* route.c */

/* Starts workers for the surveyed work, and waits until they have all retired. */
void run_round(pipeline *pipeline);

#endif
