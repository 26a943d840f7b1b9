/* Cuts a job's input into tasks, on a caller's thread. Each step returns rather than wait, so one
 * cutter serves the calls that run to their end, the streams that are fed, and the reader. */
#ifndef ST5_SCHEDULE_CUTTER_H
#define ST5_SCHEDULE_CUTTER_H

#include "schedule/job.h"

typedef enum cut_state {
    HAS_SEGMENT,
    WANTS_INPUT,
    WANTS_ROOM,  /* the workers, or the caller who drains them, must catch up */
    WANTS_FRAME, /* they must deliver the frame that has ended, for its callback */
    IS_CUT       /* to its end or to a failure, and the cutter has let go of the job */
} cut_state;

typedef struct cutter {
    job *job;
    frame_reader frames;
    task next; /* as far as its header tells */
    bool has_next;
    bool is_at_frame_end;
    bool is_open_ended;
    bool is_cut;
    bool flushes; /* an encoder ends its segment where the input pauses */
    u64 news_seen;
} cutter;

void begin_cutting(cutter *cutter, pipeline *pipeline, job *job);
/* Ends the job before its next segment, with `failure` if that is one. Does nothing if IS_CUT. */
void end_cutting(cutter *cutter, const failure *failure);
/* Cancels what is left of the only job of a pipeline, and closes that. */
void abandon_cutting(cutter *cutter);
/* HAS_SEGMENT if `next` is found. */
cut_state find_next(cutter *cutter);
/* HAS_SEGMENT if it has made a task of that. */
cut_state cut_next(cutter *cutter);

/* Cuts a whole job, waiting as needed. Only the thread that made the call `ticks`. */
void cut_job(pipeline *pipeline, job *job, bool ticks);

#endif
