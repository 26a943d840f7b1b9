/* The calls of st5_cuda.h. */
#include "api/call.h"
#include "schedule/devices.h"
#include "st5_cuda.h"

static request in_cuda(st5_cuda_span in, st5_cuda_span out, size_t *result)
{
    return in_spans(IN_CUDA, (device_span){cuda_memory(in.is_host), (uintptr_t)in.bytes, in.size},
                    (device_span){cuda_memory(out.is_host), (uintptr_t)out.bytes, out.size},
                    result);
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
    }
    context->cuda_stream = stream;
    return end_call(context);
}

st5_status st5_cuda_transform_block(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                                    size_t *primary_index)
{
    return run_request(context, ST5_TRANSFORM, (job){.scope = BARE_BLOCK},
                       in_cuda(in, out, primary_index));
}

st5_status st5_cuda_inverse_block(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                                  size_t primary_index)
{
    const job job = {.scope = BARE_BLOCK, .primary_index = primary_index};
    return run_request(context, ST5_DECOMPRESS, job, in_cuda(in, out, NULL));
}

st5_status st5_cuda_transform(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                              size_t *written)
{
    return run_request(context, ST5_TRANSFORM, (job){0}, in_cuda(in, out, written));
}

st5_status st5_cuda_compress(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                             size_t *written)
{
    return run_request(context, ST5_COMPRESS, (job){0}, in_cuda(in, out, written));
}

st5_status st5_cuda_decompress(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                               size_t *written)
{
    return run_request(context, ST5_DECOMPRESS, (job){0}, in_cuda(in, out, written));
}

st5_status st5_cuda_inspect(st5_context *context, st5_cuda_span in, st5_info *info,
                            size_t info_size)
{
    return inspect_request(context, in_cuda(in, (st5_cuda_span){0}, NULL), info, info_size);
}

static request item_at(void *items, size_t number)
{
    st5_cuda_item *item = (st5_cuda_item *)items + number;
    request request = in_cuda(item->in, item->out, &item->written);
    request.status = &item->status;
    return request;
}

st5_status st5_cuda_batch(st5_context *context, st5_operation operation, st5_cuda_item *items,
                          size_t count)
{
    return run_batch_call(context, IN_CUDA, operation, items, count, item_at);
}
