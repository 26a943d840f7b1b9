/* The tasks that have been cut and that no worker has taken, oldest first, and all the waiting that
 * goes on between the callers' threads, which add them, and the workers. */
#ifndef ST5_SCHEDULE_BACKLOG_H
#define ST5_SCHEDULE_BACKLOG_H

#include "codec/batch.h"
#include "io/source.h"

#define MAX_BACKLOG_TASKS (2 * MAX_BATCH_SEGMENTS)

/* One segment of a job. */
typedef struct task {
    struct task *next; /* in the backlog, or in its batch */
    struct job *job;
    u64 serial; /* counted over the call */
    u64 number; /* counted over the job */
    segment_header header;
    batch_plan plan;
    piece input; /* the content, or the payload */
    piece side;  /* decoding */
    packet *input_packet;
    packet *output_packet;
    u64 content_offset; /* decoding */
    u64 output_offset;
    u32 skipped; /* decoding a range: bytes of content before the output, and in it */
    u32 kept;
    u32 segment;                      /* its number in the batch */
    u32 placed_check;                 /* encoding: of its header, when it took its place */
    u64 body_hash;                    /* encoding: of the body that was verified */
    const struct zero_segment *zeros; /* that stands for it */
    bool is_lost;
    bool is_placed;  /* encoding: it has its offset, and keeps it if it is done again */
    bool is_settled; /* done or given up; its job may be gone */
} task;

typedef struct backlog {
    /* The work that no worker has taken, with what the jobs expect to add. A hole is no work. */
    _Atomic u64 content_left;
    _Atomic u64 content_taken;
    atomic_uint open_ends; /* jobs that cannot say how much is to come */

    pthread_mutex_t lock; /* guards the rest; the atomic ones may be read without it */
    atomic_uint count;
    task *first;
    task *last;
    u64 serials;
    u64 bytes;             /* that the tasks take in a batch */
    atomic_bool is_closed; /* nobody waits for more tasks */
    bool is_stalled; /* a caller waits for the workers, so they must not wait for more tasks */
    u64 news;        /* counts the events that a caller may wait for */
    pthread_cond_t has_tasks;
    pthread_cond_t has_news;
    pthread_cond_t has_turn; /* for job.c */

    _Atomic u64 batch_bytes; /* this group for the round */
    atomic_uint batch_tasks;
    atomic_bool ends_round; /* workers take no more */
    atomic_bool
        is_recalling; /* tasks have come back, so nobody may wait for them to be delivered */
} backlog;

INLINE u64 work_in(const task *task)
{
    return task->input.is_hole ? 0 : task->header.length;
}

void open_backlog(backlog *backlog);
void free_backlog(backlog *backlog);
void add_task(backlog *backlog, task *task);

void announce(backlog *backlog);
/* Until there is news that `*seen` does not count, or for a moment. */
void await_news(backlog *backlog, u64 *seen, bool stalls);

/* Waits for a task, and begins a round. NULL if there will be none. */
task *await_round(backlog *backlog);
/* Has the workers look again too, after a change to one of the atomic fields. */
void rouse_all(backlog *backlog);
/* Frees the settled tasks of a batch. Any others go back to their places, and end the round. */
void return_tasks(backlog *backlog, task *tasks);

/* Call these three with the lock. */

/* Waits until a batch is full, or is as full as it will get. False if the worker is to stop. */
bool await_batch(backlog *backlog, const atomic_bool *is_retired);
task *take_task(backlog *backlog);
void end_taking(backlog *backlog);

#endif
