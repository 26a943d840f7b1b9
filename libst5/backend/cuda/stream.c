#include "backend/cuda/stream.h"

#include <string.h>

void close_cuda_stream(cuda_stream *stream)
{
    if (!stream->gpu || is_opencl_forbidden() || !enter_gpu(stream->gpu, &(failure){0}))
        return;
    if (stream->handle)
        (void)cuda.cuStreamDestroy_v2(stream->handle);
    if (stream->pinned)
        (void)cuda.cuMemFreeHost(stream->pinned);
    leave_gpu();
}

/* As a list, short copies from and to the host take the driver a third of the time. The call is
 * recent, and a fault in it would ruin the caller's context, so only a tested driver gets it. */
static cuda_result issue_copies(cuda_stream *stream)
{
    if (cuda.cuMemcpyBatchAsync && stream->gpu->is_tested)
        return cuda.cuMemcpyBatchAsync(stream->to, stream->from, stream->sizes, stream->count,
                                       &(cuda_copy_kind){.source_order = CUDA_IN_STREAM_ORDER},
                                       &(size_t){0}, 1, &(size_t){0}, stream->handle);
    cuda_result result = 0;
    for (u32 i = 0; i < stream->count && !result; i++)
        result =
            cuda.cuMemcpyAsync(stream->to[i], stream->from[i], stream->sizes[i], stream->handle);
    return result;
}

static void send_cuda_copies(cuda_stream *stream, failure *failure)
{
    if (stream->count > 0 && !has_failed(failure) && enter_gpu(stream->gpu, failure)) {
        if (stream->handle || CUDA(failure, cuStreamCreate, &stream->handle, CUDA_NON_BLOCKING)) {
            const cuda_result result = issue_copies(stream);
            if (result == CUDA_INVALID_VALUE)
                record_failure(failure, ST5_ERROR_ARGUMENT,
                               "a span runs past the end of its buffer");
            (void)check_cuda(result, "a copy", failure);
        }
        leave_gpu();
    }
    stream->count = 0;
}

void start_cuda_copy(cuda_stream *stream, cuda_address to, cuda_address from, size_t size,
                     failure *failure)
{
    stream->to[stream->count] = to;
    stream->from[stream->count] = from;
    stream->sizes[stream->count] = size;
    if (++stream->count == MAX_CUDA_COPIES)
        send_cuda_copies(stream, failure);
}

bool finish_cuda_copies(cuda_stream *stream, failure *failure)
{
    send_cuda_copies(stream, failure);
    if (stream->handle && enter_gpu(stream->gpu, failure)) {
        (void)CUDA(failure, cuStreamSynchronize, stream->handle);
        leave_gpu();
    }
    return !has_failed(failure);
}

u8 *pinned_for_cuda(cuda_stream *stream, failure *failure)
{
    void *bytes;
    if (!stream->pinned && enter_gpu(stream->gpu, failure)) {
        if (CUDA(failure, cuMemAllocHost_v2, &bytes, CUDA_PINNED_BYTES))
            stream->pinned = bytes;
        leave_gpu();
    }
    return stream->pinned;
}

/* Copies as much as the pinned memory holds, from `*done` bytes into the first span. Leaves the
 * spans and `*done` after that, and returns how much it was. */
static size_t copy_part(cuda_stream *stream, const device_span **span, const device_span *end,
                        size_t *done, const u8 *written, failure *failure)
{
    size_t used = 0;
    while (*span < end && used < CUDA_PINNED_BYTES) {
        const size_t size = min_u64((*span)->size - *done, CUDA_PINNED_BYTES - used);
        const cuda_address theirs = (*span)->offset + *done;
        const cuda_address ours = (uintptr_t)stream->pinned + used;
        if (written)
            memcpy(stream->pinned + used, written + used, size);
        if (size > 0)
            start_cuda_copy(stream, written ? theirs : ours, written ? ours : theirs, size,
                            failure);
        used += size;
        *done += size;
        if (*done == (*span)->size) {
            ++*span;
            *done = 0;
        }
    }
    (void)finish_cuda_copies(stream, failure);
    return used;
}

bool gather_cuda_spans(cuda_stream *stream, const device_span *spans, size_t count, u8 *bytes,
                       failure *failure)
{
    const device_span *end = spans + count;
    for (size_t done = 0;
         spans < end && pinned_for_cuda(stream, failure) && !has_failed(failure);) {
        const size_t size = copy_part(stream, &spans, end, &done, NULL, failure);
        memcpy(bytes, stream->pinned, size);
        bytes += size;
    }
    return !has_failed(failure);
}

bool scatter_cuda_spans(cuda_stream *stream, const device_span *spans, size_t count,
                        const u8 *bytes, failure *failure)
{
    const device_span *end = spans + count;
    for (size_t done = 0; spans < end && pinned_for_cuda(stream, failure) && !has_failed(failure);)
        bytes += copy_part(stream, &spans, end, &done, bytes, failure);
    return !has_failed(failure);
}
