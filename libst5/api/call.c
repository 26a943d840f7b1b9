#include "api/call.h"

#include "base/xxhash_version.h"
#include "os/fork.h"
#include "schedule/devices.h"

#include <errno.h>
#include <stdlib.h>

/* What a small frame has before its body, as a rule, and after it. */
#define HEAD_BYTES KIB
#define TAIL_BYTES 64U

#define SMALL_INPUT_BYTES (128 * KIB)
#define THREADS_FOR_MAPPING 4U /* each is slower at it than at writing */

void notice_fork(st5_context *context)
{
    if (context->process == process_id())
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

bool connect_memory(const st5_context *context, job *job, const void *in, size_t size, void *out,
                    size_t capacity)
{
    const uintptr_t from = (uintptr_t)in;
    const uintptr_t to = (uintptr_t)out;
    if ((!in && size) || (!out && capacity))
        return FAIL(&job->failure, ST5_ERROR_ARGUMENT, "a buffer is NULL");
    if (size && capacity && (from < to ? to - from < size : from - to < capacity))
        return FAIL(&job->failure, ST5_ERROR_ARGUMENT, "the input and the output overlap");
    job->source = (source){
        .kind = FROM_MEMORY, .size = size, .bytes = in, .is_pinned = is_pinned(context, in, size)};
    job->sink = (sink){.kind = TO_MEMORY,
                       .capacity = capacity,
                       .bytes = out,
                       .is_pinned = is_pinned(context, out, capacity)};
    return true;
}

bool connect_files(const st5_context *context, job *job, int in, int out)
{
    if (!open_file_source(&job->source, in, &job->failure))
        return false;
    /* In order, a small input's output takes the fewest system calls. */
    const bool is_own =
        context->writes_ahead && (!can_seek(&job->source) || job->source.size > SMALL_INPUT_BYTES);
    if (!open_file_sink(&job->sink, out, is_own, context->is_sparse, &job->failure))
        return false;
    job->sink.is_mapped = thread_count(context) >= THREADS_FOR_MAPPING;
    return true;
}

bool check_operation(st5_context *context, st5_operation operation)
{
    return require(context, operation >= ST5_TRANSFORM && operation <= ST5_DECOMPRESS,
                   "there is no such operation");
}

/* Many archives on a device would take several round trips each. Returns memory that the jobs then
 * point into, or NULL if they must fetch their own records after all. */
static void *fetch_ends(device_io *io, job *jobs, size_t count)
{
    failure ignored = {0};
    device_span *spans = allocate(count, 2 * sizeof *spans + HEAD_BYTES + TAIL_BYTES, &ignored);
    if (!spans)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const source *source = &jobs[i].source;
        const size_t tail = min_u64(source->size, TAIL_BYTES);
        spans[2 * i] =
            (device_span){source->buffer, source->origin, min_u64(source->size, HEAD_BYTES)};
        spans[2 * i + 1] =
            (device_span){source->buffer, source->origin + source->size - tail, tail};
    }
    u8 *bytes = (u8 *)(spans + 2 * count);
    const bool has_them = gather_device(io, spans, 2 * count, bytes, &ignored);
    for (size_t i = 0; has_them && i < 2 * count; bytes += spans[i++].size) {
        source *source = &jobs[i / 2].source;
        source->ends[i % 2] =
            (piece){spans[i].offset - source->origin, spans[i].size, bytes, false};
    }
    return spans;
}

void run_jobs(pipeline *pipeline, job *jobs, size_t count)
{
    st5_context *context = pipeline->context;
    failure failure = {0};
    context->is_busy = true;
    void *ends = count > 1 && pipeline->decodes && jobs->source.kind == FROM_DEVICE
                     ? fetch_ends(context->device_io, jobs, count)
                     : NULL;
    for (size_t i = 0; i < count; i++)
        cut_job(pipeline, &jobs[i], true);
    close_pipeline(pipeline);
    free(ends);
    context->is_busy = false;
    if (context->device_io && !finish_device_io(context->device_io, &failure))
        for (size_t i = 0; i < count; i++)
            jobs[i].failure = has_failed(&jobs[i].failure) ? jobs[i].failure : failure;
}

size_t reported_size(const job *job)
{
    return job->failure.status == ST5_OK || job->failure.status == ST5_ERROR_DATA_LOST
               ? job->written
               : 0;
}

st5_status finish_call(st5_context *context, st5_operation operation, job *job, bool is_ready,
                       size_t *written, size_t *primary_index)
{
    if (is_ready) {
        job->reports_frames = true;
        pipeline pipeline = {0};
        open_pipeline(&pipeline, context, operation);
        run_jobs(&pipeline, job, 1);
        context->failure = job->failure;
    }
    if (written)
        *written = reported_size(job);
    if (primary_index)
        *primary_index = job->primary_index;
    return end_call(context);
}
