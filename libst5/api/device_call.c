#include "api/device_call.h"

#include <stdlib.h>

/* What a small frame has before its body, as a rule, and after it. */
#define HEAD_BYTES KIB
#define TAIL_BYTES 64U

bool begin_device_call(st5_context *context, device_memory_kind kind)
{
    if (!begin_call(context) ||
        !require(context, context->attached && !context->attached->cuda == (kind == IN_OPENCL),
                 kind == IN_OPENCL ? "no queue is attached" : "no CUDA device is attached"))
        return false;
    if (!context->device_io)
        context->device_io = open_device_io(context->attached, &context->failure);
    return context->device_io &&
           wait_for_caller(context->attached, context->cuda_stream, &context->failure);
}

void connect_spans(st5_context *context, job *job, device_span in, device_span out)
{
    if (check_span(context->attached, in, &job->failure) &&
        check_span(context->attached, out, &job->failure) && in.buffer == out.buffer &&
        in.offset + in.size > out.offset && out.offset + out.size > in.offset)
        record_failure(&job->failure, ST5_ERROR_ARGUMENT, "the input and the output overlap");
    job->source = (source){.kind = FROM_DEVICE,
                           .size = has_failed(&job->failure) ? 0 : in.size,
                           .origin = in.offset,
                           .buffer = in.buffer,
                           .device_io = context->device_io};
    job->sink = (sink){.kind = TO_DEVICE,
                       .capacity = out.size,
                       .origin = out.offset,
                       .buffer = out.buffer,
                       .device_io = context->device_io};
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

void run_device_batch(st5_context *context, st5_operation operation, job *jobs, size_t count)
{
    void *ends = jobs && count > 1 && operation == ST5_DECOMPRESS
                     ? fetch_ends(context->device_io, jobs, count)
                     : NULL;
    run_batch_call(context, operation, jobs, count);
    free(ends);
}
