/* The calls of st5_opencl.h. */
#include "api/call.h"
#include "schedule/devices.h"
#include "st5_opencl.h"

static request in_buffers(st5_cl_span in, st5_cl_span out, size_t *result)
{
    return in_spans(IN_OPENCL, (device_span){(device_buffer *)in.buffer, in.offset, in.size},
                    (device_span){(device_buffer *)out.buffer, out.offset, out.size}, result);
}

st5_status st5_cl_attach(st5_context *context, cl_command_queue queue)
{
    if (!begin_call(context) || !require(context, queue != NULL, "the queue is NULL"))
        return end_call(context);
    device *adopted = adopt_device(queue, &context->failure);
    if (adopted)
        attach_device(context, adopted);
    return end_call(context);
}

st5_status st5_cl_transform_block(st5_context *context, st5_cl_span in, st5_cl_span out,
                                  size_t *primary_index)
{
    return run_request(context, ST5_TRANSFORM, (job){.scope = BARE_BLOCK},
                       in_buffers(in, out, primary_index));
}

st5_status st5_cl_inverse_block(st5_context *context, st5_cl_span in, st5_cl_span out,
                                size_t primary_index)
{
    const job job = {.scope = BARE_BLOCK, .primary_index = primary_index};
    return run_request(context, ST5_DECOMPRESS, job, in_buffers(in, out, NULL));
}

st5_status st5_cl_transform(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return run_request(context, ST5_TRANSFORM, (job){0}, in_buffers(in, out, written));
}

st5_status st5_cl_compress(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return run_request(context, ST5_COMPRESS, (job){0}, in_buffers(in, out, written));
}

st5_status st5_cl_decompress(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return run_request(context, ST5_DECOMPRESS, (job){0}, in_buffers(in, out, written));
}

static request item_at(void *items, size_t number)
{
    st5_cl_item *item = (st5_cl_item *)items + number;
    request request = in_buffers(item->in, item->out, &item->written);
    request.status = &item->status;
    return request;
}

st5_status st5_cl_batch(st5_context *context, st5_operation operation, st5_cl_item *items,
                        size_t count)
{
    return run_batch_call(context, IN_OPENCL, operation, items, count, item_at);
}
