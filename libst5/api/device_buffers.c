/* The calls of st5_opencl.h. */
#include "api/call.h"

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

static bool check_span(st5_context *context, st5_cl_span span)
{
    size_t size;
    cl_context owner;
    return span.size == 0 ||
           (require(context, span.buffer != NULL, "a buffer is NULL") &&
            OPENCL(&context->failure, clGetMemObjectInfo, span.buffer, CL_MEM_SIZE, sizeof size,
                   &size, NULL) &&
            OPENCL(&context->failure, clGetMemObjectInfo, span.buffer, CL_MEM_CONTEXT,
                   sizeof(cl_context), &owner, NULL) &&
            require(context, owner == context->attached->context,
                    "a buffer belongs to another cl_context") &&
            require(context, span.offset <= size && span.size <= size - span.offset,
                    "a span runs past the end of its buffer"));
}

static st5_status on_device(st5_context *context, job job, st5_cl_span in, st5_cl_span out,
                            size_t *written, size_t *primary_index)
{
    const bool are_apart = in.buffer != out.buffer || in.offset + in.size <= out.offset ||
                           out.offset + out.size <= in.offset;
    const bool is_ready = begin_call(context) &&
                          require(context, context->attached != NULL, "no queue is attached") &&
                          check_span(context, in) && check_span(context, out) &&
                          require(context, are_apart, "the input and the output overlap") &&
                          OPENCL(&context->failure, clFinish, context->attached->queue);
    if (is_ready) {
        job.source = (source){.kind = FROM_DEVICE,
                              .size = in.size,
                              .origin = in.offset,
                              .buffer = in.buffer,
                              .queue = context->attached->queue};
        job.sink = (sink){.kind = TO_DEVICE,
                          .capacity = out.size,
                          .origin = out.offset,
                          .buffer = out.buffer,
                          .queue = context->attached->queue};
    }
    (void)finish_call(context, &job, is_ready, written, primary_index);
    /* A blocking write may return before the device has the bytes. */
    if (is_ready)
        (void)OPENCL(&context->failure, clFinish, context->attached->queue);
    return end_call(context);
}

st5_status st5_cl_transform_block(st5_context *context, st5_cl_span in, st5_cl_span out,
                                  size_t *primary_index)
{
    const job job = {.operation = ST5_TRANSFORM, .scope = BARE_BLOCK};
    return on_device(context, job, in, out, NULL, primary_index);
}

st5_status st5_cl_inverse_block(st5_context *context, st5_cl_span in, st5_cl_span out,
                                size_t primary_index)
{
    const job job = {
        .operation = ST5_DECOMPRESS, .scope = BARE_BLOCK, .primary_index = primary_index};
    return on_device(context, job, in, out, NULL, NULL);
}

st5_status st5_cl_transform(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return on_device(context, (job){.operation = ST5_TRANSFORM}, in, out, written, NULL);
}

st5_status st5_cl_compress(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return on_device(context, (job){.operation = ST5_COMPRESS}, in, out, written, NULL);
}

st5_status st5_cl_decompress(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return on_device(context, (job){.operation = ST5_DECOMPRESS}, in, out, written, NULL);
}
