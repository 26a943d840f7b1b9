/* What the calls on OpenCL's buffers and on CUDA's memory share. */
#ifndef ST5_API_DEVICE_CALL_H
#define ST5_API_DEVICE_CALL_H

#include "api/call.h"
#include "schedule/devices.h"

typedef enum device_memory_kind { IN_OPENCL, IN_CUDA } device_memory_kind;

/* Begins the call, and waits for what the caller has queued. */
bool begin_device_call(st5_context *context, device_memory_kind kind);
/* Checks the spans, and connects the job to them. A refusal is the job's failure. */
void connect_spans(st5_context *context, job *job, device_span in, device_span out);
/* As finish_call() and run_batch_call(). */
st5_status finish_device_call(st5_context *context, st5_operation operation, job *job,
                              bool is_ready, size_t *written, size_t *primary_index);
void run_device_batch(st5_context *context, st5_operation operation, job *jobs, size_t count);

#endif
