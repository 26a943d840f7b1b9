#include "api/call.h"

#include "base/xxhash_version.h"
#include "os/fork.h"
#include "schedule/devices.h"

#include <errno.h>
#include <stdlib.h>

#define SMALL_INPUT_BYTES (128 * KIB)
#define THREADS_FOR_MAPPING 4U /* each is slower at it than at writing */

bool is_forked(const st5_context *context)
{
    return context->process != process_id();
}

void notice_fork(st5_context *context)
{
    if (!is_forked(context))
        return;
    context->process = process_id();
    forget_threads(&context->host.pool);
    release_devices(context);
}

bool begin_call(st5_context *context)
{
    if (!context)
        return false;
    clear_failure(&context->failure);
    if (!require(context, !context->is_busy, "the context has a stream, a reader or a call open"))
        return false;
    context->is_cancelled = false;
    notice_fork(context);
    return check_xxhash(&context->failure);
}

st5_status end_call(const st5_context *context)
{
    if (!context)
        return ST5_ERROR_ARGUMENT;
    if (context->failure.error_number)
        errno = context->failure.error_number;
    return context->failure.status;
}

bool is_pinned(const st5_context *context, const void *bytes, size_t size)
{
    for (const pinned_block *block = context->pinned_blocks; block; block = block->next) {
        const uintptr_t offset = (uintptr_t)bytes - (uintptr_t)block->memory.bytes;
        if (offset <= block->memory.size && size <= block->memory.size - offset)
            return block->memory.buffer != NULL;
    }
    return false;
}

request in_memory(const void *in, size_t size, void *out, size_t capacity, size_t *result)
{
    return (request){ON_HOST,
                     {FROM_MEMORY, size, .bytes = in},
                     {TO_MEMORY, capacity, .bytes = out},
                     .result = result};
}

request in_files(int in, int out)
{
    return (request){ON_HOST,
                     {FROM_PIPE, .descriptor = in},
                     .sink = {TO_NOWHERE, UINT64_MAX, .descriptor = out}};
}

request in_spans(residence residence, device_span in, device_span out, size_t *result)
{
    return (request){residence,
                     {FROM_DEVICE, in.size, .origin = in.offset, .buffer = in.buffer},
                     {TO_DEVICE, out.size, .origin = out.offset, .buffer = out.buffer},
                     .result = result};
}

static bool are_apart(u64 in, u64 size, u64 out, u64 capacity, failure *failure)
{
    return !size || !capacity || (in < out ? out - in >= size : in - out >= capacity) ||
           FAIL(failure, ST5_ERROR_ARGUMENT, "the input and the output overlap");
}

static bool connect_memory(const st5_context *context, source *in, sink *out, failure *failure)
{
    if ((!in->bytes && in->size) || (!out->bytes && out->capacity))
        return FAIL(failure, ST5_ERROR_ARGUMENT, "a buffer is NULL");
    in->is_pinned = is_pinned(context, in->bytes, in->size);
    out->is_pinned = is_pinned(context, out->bytes, out->capacity);
    return are_apart((uintptr_t)in->bytes, in->size, (uintptr_t)out->bytes, out->capacity, failure);
}

static bool connect_spans(const st5_context *context, source *in, sink *out, failure *failure)
{
    in->device_io = out->device_io = context->device_io;
    return check_span(context->attached, (device_span){in->buffer, in->origin, in->size},
                      failure) &&
           check_span(context->attached, (device_span){out->buffer, out->origin, out->capacity},
                      failure) &&
           (in->buffer != out->buffer ||
            are_apart(in->origin, in->size, out->origin, out->capacity, failure));
}

bool connect_request(const st5_context *context, request *request, failure *failure)
{
    source *in = &request->source;
    sink *out = &request->sink;
    if (in->kind == FROM_MEMORY)
        return connect_memory(context, in, out, failure);
    if (in->kind == FROM_DEVICE)
        return connect_spans(context, in, out, failure);
    if (in->kind != FROM_PIPE)
        return in->read_at || FAIL(failure, ST5_ERROR_ARGUMENT, "the callback is NULL");
    if (!open_file_source(in, in->descriptor, failure))
        return false;
    /* A small input's output takes the fewest system calls in order. */
    const bool writes_ahead =
        context->writes_ahead && (!can_seek(in) || in->size > SMALL_INPUT_BYTES);
    out->is_mapped = thread_count(context) >= THREADS_FOR_MAPPING;
    return open_file_sink(out, writes_ahead, context->is_sparse, failure);
}

bool begin_call_in(st5_context *context, residence residence)
{
    if (!begin_call(context))
        return false;
    if (residence == ON_HOST)
        return true;
    if (!require(context, context->attached && !context->attached->cuda == (residence == IN_OPENCL),
                 residence == IN_OPENCL ? "no queue is attached" : "no CUDA device is attached"))
        return false;
    if (!context->device_io)
        context->device_io = open_device_io(context->attached, &context->failure);
    return context->device_io &&
           wait_for_caller(context->attached, context->cuda_stream, &context->failure);
}

bool begin_request(st5_context *context, request *request)
{
    return begin_call_in(context, request->residence) &&
           connect_request(context, request, &context->failure);
}

bool check_operation(st5_context *context, st5_operation operation)
{
    return require(context, operation >= ST5_TRANSFORM && operation <= ST5_DECOMPRESS,
                   "there is no such operation");
}

void finish_jobs(pipeline *pipeline, job *jobs, size_t count)
{
    st5_context *context = pipeline->context;
    failure failure = {0};
    close_pipeline(pipeline);
    if (context->device_io && !finish_device_io(context->device_io, &failure))
        for (size_t i = 0; i < count; i++)
            jobs[i].failure = has_failed(&jobs[i].failure) ? jobs[i].failure : failure;
}

st5_status run_request(st5_context *context, st5_operation operation, job job, request request)
{
    if (begin_request(context, &request)) {
        pipeline pipeline = {0};
        job.source = request.source;
        job.sink = request.sink;
        job.reports_frames = true;
        piece *records = operation == ST5_DECOMPRESS ? prefetch_records(context, &job, 1) : NULL;
        open_pipeline(&pipeline, context, operation);
        cut_job(&pipeline, &job, true);
        finish_jobs(&pipeline, &job, 1);
        free(records);
        context->failure = job.failure;
    }
    const bool has_output = !has_failed(&job.failure) || job.failure.status == ST5_ERROR_DATA_LOST;
    if (request.result)
        *request.result = !is_framed(&job) ? job.primary_index : has_output ? job.written : 0;
    return end_call(context);
}
