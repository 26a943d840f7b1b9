#include "api/call.h"

#include "base/xxhash_version.h"
#include "os/fork.h"
#include "schedule/devices.h"

#include <errno.h>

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

void connect_memory(const st5_context *context, job *job, const void *in, size_t size, void *out,
                    size_t capacity)
{
    const uintptr_t from = (uintptr_t)in;
    const uintptr_t to = (uintptr_t)out;
    if (open_memory_source(&job->source, in, size, &job->failure) && !out && capacity)
        record_failure(&job->failure, ST5_ERROR_ARGUMENT, "a buffer is NULL");
    if (size && capacity && (from < to ? to - from < size : from - to < capacity))
        record_failure(&job->failure, ST5_ERROR_ARGUMENT, "the input and the output overlap");
    job->source.is_pinned = is_pinned(context, in, size);
    job->sink = (sink){.kind = TO_MEMORY,
                       .capacity = capacity,
                       .bytes = out,
                       .is_pinned = is_pinned(context, out, capacity)};
}

/* A small input's output takes the fewest system calls in order. */
void connect_files(const st5_context *context, job *job, int in, int out)
{
    const source *source = &job->source;
    if (open_file_source(&job->source, in, &job->failure))
        (void)open_file_sink(&job->sink, out,
                             context->writes_ahead &&
                                 (!can_seek(source) || source->size > SMALL_INPUT_BYTES),
                             context->is_sparse, &job->failure);
    job->sink.is_mapped = thread_count(context) >= THREADS_FOR_MAPPING;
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
    context->is_busy = false;
    if (context->device_io && !finish_device_io(context->device_io, &failure))
        for (size_t i = 0; i < count; i++)
            jobs[i].failure = has_failed(&jobs[i].failure) ? jobs[i].failure : failure;
}

st5_status report_job(const st5_context *context, const job *job, size_t *written)
{
    const st5_status status = job ? job->failure.status : end_call(context);
    if (written)
        *written = job && (status == ST5_OK || status == ST5_ERROR_DATA_LOST) ? job->written : 0;
    return status;
}

st5_status finish_call(st5_context *context, st5_operation operation, job *job, bool is_ready,
                       size_t *written, size_t *primary_index)
{
    if (is_ready) {
        pipeline pipeline = {0};
        job->reports_frames = context->is_busy = true;
        open_pipeline(&pipeline, context, operation);
        cut_job(&pipeline, job, true);
        finish_jobs(&pipeline, job, 1);
        context->failure = job->failure;
    }
    (void)report_job(context, job, written);
    if (primary_index)
        *primary_index = job->primary_index;
    return end_call(context);
}
