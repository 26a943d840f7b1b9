/* What the public calls share: checking their buffers, and running their job. */
#ifndef ST5_API_CALL_H
#define ST5_API_CALL_H

#include "schedule/job.h"

/* Each begins the call, and connects the job to its input and output. */
bool use_memory(st5_context *context, job *job, const void *in, size_t size, void *out,
                size_t capacity);
bool use_files(st5_context *context, job *job, int in, int out);

/* Runs the job if `is_ready`, and ends the call. Each result is optional. */
st5_status finish_call(st5_context *context, job *job, bool is_ready, size_t *written,
                       size_t *primary_index);

#endif
