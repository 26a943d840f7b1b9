#include "api/device_call.h"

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
