/* A CUDA stream of the library's own, which only copies. Start from {.gpu = ...}. */
#ifndef ST5_BACKEND_CUDA_STREAM_H
#define ST5_BACKEND_CUDA_STREAM_H

#include "backend/cuda/gpu.h"

#define MAX_CUDA_COPIES 256U

typedef struct cuda_stream {
    const cuda_gpu *gpu;
    void *handle; /* this and `pinned` are made when first needed */
    u8 *pinned;
    u32 count; /* of the copies that the driver has yet to be given */
    cuda_address to[MAX_CUDA_COPIES];
    cuda_address from[MAX_CUDA_COPIES];
    size_t sizes[MAX_CUDA_COPIES];
} cuda_stream;

void close_cuda_stream(cuda_stream *stream);

/* Does nothing after a failure. Copies run in any order. */
void start_cuda_copy(cuda_stream *stream, cuda_address to, cuda_address from, size_t size,
                     failure *failure);
/* Waits, also after a failure. Returns whether all went well. */
bool finish_cuda_copies(cuda_stream *stream, failure *failure);

/* CUDA_PINNED_BYTES of host memory that CUDA copies to and from without waiting, or NULL. */
u8 *pinned_for_cuda(cuda_stream *stream, failure *failure);

/* Between these spans of CUDA's memory and `bytes`, where they lie one after the other. */
bool gather_cuda_spans(cuda_stream *stream, const device_span *spans, size_t count, u8 *bytes,
                       failure *failure);
bool scatter_cuda_spans(cuda_stream *stream, const device_span *spans, size_t count,
                        const u8 *bytes, failure *failure);

#endif
