/* The calls of st5_opencl.h. */
#include "api/device_call.h"
#include "st5_opencl.h"

#include <stdlib.h>

static device_span unwrap(st5_cl_span span)
{
    return (device_span){(device_buffer *)span.buffer, span.offset, span.size};
}

st5_status st5_cl_attach(st5_context *context, cl_command_queue queue)
{
    if (!begin_call(context) || !require(context, queue != NULL, "the queue is NULL"))
        return end_call(context);
    device *adopted = adopt_device(queue, &context->failure);
    if (adopted) {
        attach_device(context, adopted);
        context->choice = CHOOSE_ATTACHED;
    }
    return end_call(context);
}

static st5_status in_buffers(st5_context *context, st5_operation operation, job job, st5_cl_span in,
                             st5_cl_span out, size_t *written, size_t *primary_index)
{
    const bool is_ready = begin_device_call(context, IN_OPENCL);
    if (is_ready)
        connect_spans(context, &job, unwrap(in), unwrap(out));
    return finish_device_call(context, operation, &job, is_ready, written, primary_index);
}

st5_status st5_cl_transform_block(st5_context *context, st5_cl_span in, st5_cl_span out,
                                  size_t *primary_index)
{
    return in_buffers(context, ST5_TRANSFORM, (job){.scope = BARE_BLOCK}, in, out, NULL,
                      primary_index);
}

st5_status st5_cl_inverse_block(st5_context *context, st5_cl_span in, st5_cl_span out,
                                size_t primary_index)
{
    const job job = {.scope = BARE_BLOCK, .primary_index = primary_index};
    return in_buffers(context, ST5_DECOMPRESS, job, in, out, NULL, NULL);
}

st5_status st5_cl_transform(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return in_buffers(context, ST5_TRANSFORM, (job){0}, in, out, written, NULL);
}

st5_status st5_cl_compress(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return in_buffers(context, ST5_COMPRESS, (job){0}, in, out, written, NULL);
}

st5_status st5_cl_decompress(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return in_buffers(context, ST5_DECOMPRESS, (job){0}, in, out, written, NULL);
}

st5_status st5_cl_batch(st5_context *context, st5_operation operation, st5_cl_item *items,
                        size_t count)
{
    job *jobs =
        begin_device_call(context, IN_OPENCL) ? new_jobs(context, operation, items, count) : NULL;
    for (size_t i = 0; jobs && i < count; i++)
        connect_spans(context, &jobs[i], unwrap(items[i].in), unwrap(items[i].out));
    run_device_batch(context, operation, jobs, count);
    for (size_t i = 0; items && i < count; i++)
        items[i].status = report_job(context, jobs ? &jobs[i] : NULL, &items[i].written);
    free(jobs);
    return end_call(context);
}
