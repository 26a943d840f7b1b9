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

typedef enum residence { ON_HOST, IN_OPENCL, IN_CUDA } residence;

/* An input and an output as the caller gave them, whatever they lie in. */
typedef struct request {
    residence residence;
    source source;
    sink sink;
    size_t *result;     /* optional: for the bytes written, or a bare block's index */
    st5_status *status; /* of an item of a batch */
} request;

request in_memory(const void *in, size_t size, void *out, size_t capacity, size_t *result);
request in_files(int in, int out);
request in_spans(residence residence, device_span in, device_span out, size_t *result);

/* Like begin_call(), but for a device it also waits for what the caller has queued. */
bool begin_call_in(st5_context *context, residence residence);
/* Checks the source and the sink, and makes them ready. */
bool connect_request(const st5_context *context, request *request, failure *failure);
/* Both of those. */
bool begin_request(st5_context *context, request *request);
bool is_pinned(const st5_context *context, const void *bytes, size_t size);
/* In prefetch.c: reads ahead for jobs that decode from a device. Free the result after them. */
piece *prefetch_records(const st5_context *context, job *jobs, size_t count);
/* Closes the pipeline, and completes what was written to a device. */
void finish_jobs(pipeline *pipeline, job *jobs, size_t count);

/* Each of these three is a whole public call. The job gives only the scope. */
st5_status run_request(st5_context *context, st5_operation operation, job job, request request);
st5_status run_batch_call(st5_context *context, residence residence, st5_operation operation,
                          void *items, size_t count, request (*item_at)(void *, size_t));
st5_status inspect_request(st5_context *context, request request, st5_info *info, size_t info_size);

#endif
