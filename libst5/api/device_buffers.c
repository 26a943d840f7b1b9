/* The calls of st5_opencl.h. */
#include "api/call.h"
#include "st5_opencl.h"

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

/* Waits for what the caller has queued. */
static bool begin_device_call(st5_context *context)
{
    if (!begin_call(context) ||
        !require(context, context->attached != NULL, "no queue is attached"))
        return false;
    if (!context->device_io)
        context->device_io = open_device_io(context->attached, &context->failure);
    return context->device_io && wait_for_caller(context->attached, &context->failure);
}

/* A refusal is the job's failure. */
static void connect_spans(st5_context *context, job *job, device_span in, device_span out)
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

static st5_status on_device(st5_context *context, st5_operation operation, job job, st5_cl_span in,
                            st5_cl_span out, size_t *written, size_t *primary_index)
{
    const bool is_ready = begin_device_call(context);
    if (is_ready)
        connect_spans(context, &job, unwrap(in), unwrap(out));
    return finish_call(context, operation, &job, is_ready, written, primary_index);
}

st5_status st5_cl_transform_block(st5_context *context, st5_cl_span in, st5_cl_span out,
                                  size_t *primary_index)
{
    return on_device(context, ST5_TRANSFORM, (job){.scope = BARE_BLOCK}, in, out, NULL,
                     primary_index);
}

st5_status st5_cl_inverse_block(st5_context *context, st5_cl_span in, st5_cl_span out,
                                size_t primary_index)
{
    const job job = {.scope = BARE_BLOCK, .primary_index = primary_index};
    return on_device(context, ST5_DECOMPRESS, job, in, out, NULL, NULL);
}

st5_status st5_cl_transform(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return on_device(context, ST5_TRANSFORM, (job){0}, in, out, written, NULL);
}

st5_status st5_cl_compress(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return on_device(context, ST5_COMPRESS, (job){0}, in, out, written, NULL);
}

st5_status st5_cl_decompress(st5_context *context, st5_cl_span in, st5_cl_span out, size_t *written)
{
    return on_device(context, ST5_DECOMPRESS, (job){0}, in, out, written, NULL);
}

static size_t input_size(const void *items, size_t number)
{
    return ((const st5_cl_item *)items)[number].in.size;
}

static void connect_item(st5_context *context, job *job, const void *items, size_t number)
{
    const st5_cl_item *item = (const st5_cl_item *)items + number;
    connect_spans(context, job, unwrap(item->in), unwrap(item->out));
}

static void report_item(void *items, size_t number, size_t written, st5_status status)
{
    st5_cl_item *item = (st5_cl_item *)items + number;
    item->written = written;
    item->status = status;
}

st5_status st5_cl_batch(st5_context *context, st5_operation operation, st5_cl_item *items,
                        size_t count)
{
    static const item_access access = {input_size, connect_item, report_item};
    return finish_batch_call(context, operation, &access, items, count, begin_device_call(context));
}
