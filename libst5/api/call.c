#include "api/call.h"

bool use_memory(st5_context *context, job *job, const void *in, size_t size, void *out,
                size_t capacity)
{
    const uintptr_t from = (uintptr_t)in;
    const uintptr_t to = (uintptr_t)out;
    if (!begin_call(context) ||
        !require(context, (in || !size) && (out || !capacity), "a buffer is NULL") ||
        !require(context,
                 !size || !capacity || (from < to ? to - from >= size : from - to >= capacity),
                 "the input and the output overlap"))
        return false;
    job->source = (source){
        .kind = FROM_MEMORY, .size = size, .bytes = in, .is_pinned = is_pinned(context, in, size)};
    job->sink = (sink){.kind = TO_MEMORY,
                       .capacity = capacity,
                       .bytes = out,
                       .is_pinned = is_pinned(context, out, capacity)};
    return true;
}

bool use_files(st5_context *context, job *job, int in, int out)
{
    return begin_call(context) && open_file_source(&job->source, in, &context->failure) &&
           open_file_sink(&job->sink, out, &context->failure);
}

st5_status finish_call(st5_context *context, job *job, bool is_ready, size_t *written,
                       size_t *primary_index)
{
    if (is_ready) {
        context->is_busy = true;
        run_job(context, job);
        context->is_busy = false;
        context->failure = job->failure;
    }
    const bool has_output =
        job->failure.status == ST5_OK || job->failure.status == ST5_ERROR_DATA_LOST;
    if (written)
        *written = has_output ? job->written : 0;
    if (primary_index)
        *primary_index = job->primary_index;
    return end_call(context);
}
