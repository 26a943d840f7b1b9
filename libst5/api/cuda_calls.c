/* The calls of st5_cuda.h. */
#include "api/device_call.h"
#include "st5_cuda.h"

#include <stdlib.h>

static device_span unwrap(st5_cuda_span span)
{
    return (device_span){cuda_memory(span.is_host), (uintptr_t)span.bytes, span.size};
}

st5_status st5_cuda_attach(st5_context *context, int device, struct CUstream_st *stream)
{
    if (!begin_call(context))
        return end_call(context);
    if (!is_cuda_device(context->attached, device)) {
        struct device *opened = open_cuda_device(device, &context->failure);
        if (!opened)
            return end_call(context);
        attach_device(context, opened);
        context->choice = CHOOSE_ATTACHED;
    }
    context->cuda_stream = stream;
    return end_call(context);
}

static st5_status in_cuda(st5_context *context, st5_operation operation, job job, st5_cuda_span in,
                          st5_cuda_span out, size_t *written, size_t *primary_index)
{
    const bool is_ready = begin_device_call(context, IN_CUDA);
    if (is_ready)
        connect_spans(context, &job, unwrap(in), unwrap(out));
    return finish_device_call(context, operation, &job, is_ready, written, primary_index);
}

st5_status st5_cuda_transform_block(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                                    size_t *primary_index)
{
    return in_cuda(context, ST5_TRANSFORM, (job){.scope = BARE_BLOCK}, in, out, NULL,
                   primary_index);
}

st5_status st5_cuda_inverse_block(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                                  size_t primary_index)
{
    const job job = {.scope = BARE_BLOCK, .primary_index = primary_index};
    return in_cuda(context, ST5_DECOMPRESS, job, in, out, NULL, NULL);
}

st5_status st5_cuda_transform(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                              size_t *written)
{
    return in_cuda(context, ST5_TRANSFORM, (job){0}, in, out, written, NULL);
}

st5_status st5_cuda_compress(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                             size_t *written)
{
    return in_cuda(context, ST5_COMPRESS, (job){0}, in, out, written, NULL);
}

st5_status st5_cuda_decompress(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                               size_t *written)
{
    return in_cuda(context, ST5_DECOMPRESS, (job){0}, in, out, written, NULL);
}

st5_status st5_cuda_inspect(st5_context *context, st5_cuda_span in, st5_info *info,
                            size_t info_size)
{
    job job = {0};
    if (!begin_device_call(context, IN_CUDA))
        return end_call(context);
    connect_spans(context, &job, unwrap(in), (device_span){0});
    context->failure = job.failure;
    if (!has_failed(&job.failure))
        (void)inspect_source(context, &job.source, info, info_size);
    (void)finish_device_io(context->device_io, &job.failure);
    return end_call(context);
}

st5_status st5_cuda_batch(st5_context *context, st5_operation operation, st5_cuda_item *items,
                          size_t count)
{
    job *jobs =
        begin_device_call(context, IN_CUDA) ? new_jobs(context, operation, items, count) : NULL;
    for (size_t i = 0; jobs && i < count; i++)
        connect_spans(context, &jobs[i], unwrap(items[i].in), unwrap(items[i].out));
    run_device_batch(context, operation, jobs, count);
    for (size_t i = 0; items && i < count; i++)
        items[i].status = report_job(context, jobs ? &jobs[i] : NULL, &items[i].written);
    free(jobs);
    return end_call(context);
}
