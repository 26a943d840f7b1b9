/* What the public calls share: how they begin and end, and connect and run their jobs. */
#ifndef ST5_API_CALL_H
#define ST5_API_CALL_H

#include "schedule/cutter.h"

/* Clears the last failure, or refuses if the context is missing or busy. */
bool begin_call(st5_context *context);
/* Returns the condition; if it is false, the call fails with ST5_ERROR_ARGUMENT. */
INLINE bool require(st5_context *context, bool condition, const char *problem)
{
    return condition || FAIL(&context->failure, ST5_ERROR_ARGUMENT, "%s", problem);
}
bool check_operation(st5_context *context, st5_operation operation);
/* The status of the call, which also goes to errno if it came from there. */
st5_status end_call(const st5_context *context);
/* Whether the context's threads are in a parent process. What they were at is beyond reach. */
bool is_forked(const st5_context *context);
/* In a forked child, lets go of the parent's threads and devices. */
void notice_fork(st5_context *context);

bool is_pinned(const st5_context *context, const void *bytes, size_t size);
/* Each checks an input and an output, and connects the job. A refusal is the job's failure. */
void connect_memory(const st5_context *context, job *job, const void *in, size_t size, void *out,
                    size_t capacity);
void connect_files(const st5_context *context, job *job, int in, int out);

/* Runs the job if `is_ready`, and ends the call. Each result is optional. */
st5_status finish_call(st5_context *context, st5_operation operation, job *job, bool is_ready,
                       size_t *written, size_t *primary_index);
/* Closes the pipeline, and completes what was written to a device. */
void finish_jobs(pipeline *pipeline, job *jobs, size_t count);
/* What the caller is told of a job, or with NULL, of one that the call did not come to. */
st5_status report_job(const st5_context *context, const job *job, size_t *written);

/* For a batch call that has begun: zeroed jobs, for free(), or NULL if there is nothing to run. */
job *new_jobs(st5_context *context, st5_operation operation, const void *items, size_t count);
/* Once they are connected. Accepts NULL. */
void run_batch_call(st5_context *context, st5_operation operation, job *jobs, size_t count);

/* What st5_inspect() does, for a call that has begun. */
st5_status inspect_source(st5_context *context, source *source, st5_info *info, size_t info_size);

#endif
