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
/* In a forked child, lets go of the parent's threads and devices. */
void notice_fork(st5_context *context);

bool is_pinned(const st5_context *context, const void *bytes, size_t size);
/* Each checks the job's input and output, and connects it to them. A refusal is the job's failure.
 */
bool connect_memory(const st5_context *context, job *job, const void *in, size_t size, void *out,
                    size_t capacity);
bool connect_files(const st5_context *context, job *job, int in, int out);

/* Runs the job if `is_ready`, and ends the call. Each result is optional. */
st5_status finish_call(st5_context *context, st5_operation operation, job *job, bool is_ready,
                       size_t *written, size_t *primary_index);
/* Cuts the jobs, and closes the pipeline. The context is busy meanwhile. */
void run_jobs(pipeline *pipeline, job *jobs, size_t count);
/* What the caller is told was written. */
size_t reported_size(const job *job);

/* Describes the archive, and ends the call. */
st5_status inspect_source(st5_context *context, source *source, st5_info *info, size_t info_size);

/* How a batch call reaches its kind of item. */
typedef struct item_access {
    size_t (*input_size)(const void *items, size_t number);
    void (*connect)(st5_context *context, job *job, const void *items, size_t number);
    void (*report)(void *items, size_t number, size_t written, st5_status status);
} item_access;

/* If not `is_ready`, all items get the context's failure. Ends the call. */
st5_status finish_batch_call(st5_context *context, st5_operation operation,
                             const item_access *access, void *items, size_t count, bool is_ready);

#endif
