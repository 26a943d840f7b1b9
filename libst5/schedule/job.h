/* The one pipeline behind the one-shot, file, streaming and device-buffer calls. */
#ifndef ST5_SCHEDULE_JOB_H
#define ST5_SCHEDULE_JOB_H

#include "io/sink.h"
#include "io/source.h"
#include "schedule/context.h"

typedef struct job {
    st5_operation operation;
    enum { WHOLE_FRAMES, BARE_BLOCK, ONE_RANGE, RECOVERY } scope;
    source source;
    sink sink;
    u64 primary_index; /* BARE_BLOCK, in or out */
    u64 range_offset;
    u64 range_length;
    st5_loss_fn *lost;
    void *lost_user;

    u64 written;
    failure failure;
} job;

void run_job(st5_context *context, job *job);

#endif
