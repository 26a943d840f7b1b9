/* What the public calls share: checking their buffers, and running their jobs. */
#ifndef ST5_API_CALL_H
#define ST5_API_CALL_H

#include "schedule/job.h"

/* Checks the buffers, and connects the job to them. A refusal is the job's failure. */
bool connect_memory(const st5_context *context, job *job, const void *in, size_t size, void *out,
                    size_t capacity);

/* Each begins the call, and connects the job to its input and output. */
bool use_memory(st5_context *context, job *job, const void *in, size_t size, void *out,
                size_t capacity);
bool use_files(st5_context *context, job *job, int in, int out);

bool check_operation(st5_context *context, st5_operation operation);
/* Runs the jobs, with the context busy meanwhile. */
void run_call(st5_context *context, st5_operation operation, job *jobs, size_t count);
/* What the caller is told was written. */
size_t reported_size(const job *job);

/* Runs the job if `is_ready`, and ends the call. Each result is optional. */
st5_status finish_call(st5_context *context, st5_operation operation, job *job, bool is_ready,
                       size_t *written, size_t *primary_index);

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
