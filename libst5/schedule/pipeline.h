/* A running job. Lanes are threads, each with an engine. A lane claims the next segments, takes
 * them through its engine, and delivers them; many lanes overlap all the stages. A segment's turn
 * is its number in the job. */
#ifndef ST5_SCHEDULE_PIPELINE_H
#define ST5_SCHEDULE_PIPELINE_H

#include "archive/frame_writer.h"
#include "archive/recovery.h"
#include "schedule/job.h"
#include "schedule/plan.h"

#include <stdatomic.h>

typedef struct task {
    u64 turn;
    piece input;
    region held;
    segment_header header;
    u64 content_offset; /* decoding */
    u64 output_offset;
    u32 skipped; /* decoding a range: bytes of content before the output, and in it */
    u32 kept;
    bool is_lost;
    bool is_placed; /* encoding: it has its offset, and keeps it if the batch is redone */
} task;

typedef struct pipeline {
    st5_context *context;
    job *job;
    bool is_ordered;
    workload work;           /* changes only between phases, when no lane runs */
    atomic_bool ends_phase;  /* lanes claim no more, and the rest is planned afresh */
    _Atomic u64 bad_devices; /* a bit for each that has failed */

    pthread_mutex_t claim_lock; /* guards the source and this group */
    frame_reader reader;
    recovery recovery;
    segment_entry next; /* decoding: read, but not claimed */
    bool has_next;
    bool is_drained;
    u64 claimed_turns;
    u64 claimed_output;  /* decoding */
    u64 claimed_content; /* in this phase */
    u64 phase_limit;     /* on claimed_content */

    pthread_mutex_t lock; /* guards the job's failure and this group */
    pthread_cond_t changed;
    u64 turn;
    u64 failed_turn;
    u64 good_output; /* no unfinished task lies below */

    frame_writer writer; /* guarded by holding the turn, like this group */
    bool is_damaged;
    u64 lost_offset; /* a range that may yet grow */
    u64 lost_length;

    u64 bytes_read; /* these two by the context's callback_lock */
    u64 bytes_written;

    pthread_mutex_t rescue_lock;
    engine rescuer; /* finishes on the host what a failed device had claimed */
} pipeline;

/* turns.c */

/* The failure of the earliest turn wins. Earlier turns go on, so their output stands. */
void fail_turn(pipeline *pipeline, u64 turn, const failure *failure);
bool is_wanted(pipeline *pipeline, u64 turn);
/* Waits until all earlier turns have passed. Returns is_wanted(). */
bool await_turn(pipeline *pipeline, u64 turn);
void pass_turn(pipeline *pipeline);
void report_progress(pipeline *pipeline, u64 read, u64 written);
/* Joins ranges that touch; report_last_loss() hands over the one that is still open. */
void report_loss(pipeline *pipeline, u64 offset, u64 length);
void report_last_loss(pipeline *pipeline);

/* claim.c */

/* Describes the work that is left, or returns false if there is none. */
bool survey_work(pipeline *pipeline);
/* Returns how many tasks it filled; 0 retires the lane. */
u32 claim_tasks(pipeline *pipeline, task *tasks, u32 capacity, u64 leaves);

/* encode_tasks.c and decode_tasks.c. Call with the engine started. They return how many tasks
 * are done, and leave the engine's own failure in its queue. */

u32 encode_tasks(pipeline *pipeline, engine *engine, task *tasks, u32 count);
u32 decode_tasks(pipeline *pipeline, engine *engine, task *tasks, u32 count);

/* lane.c */

typedef struct lane {
    pipeline *pipeline;
    engine *engine;
    u64 leaves;
    u64 device_bit; /* if the job may go on without this device */
    pthread_t thread;
} lane;

/* A thread's body; the argument is its lane. */
void *run_lane(void *argument);

/* phase.c */

/* Starts lanes for the surveyed work, and waits until they have all retired. */
void run_phase(pipeline *pipeline);

#endif
