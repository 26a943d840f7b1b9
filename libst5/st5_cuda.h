/* libst5 on data that lives in CUDA's memory. The format is that of st5.h. This needs no CUDA
 * toolkit: the library loads the driver when it is first attached. */
#ifndef ST5_CUDA_H
#define ST5_CUDA_H

#include "st5.h"

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st; /* a cudaStream_t and a CUstream both point to this */

/* Makes the context work on the GPU that CUDA numbers `device`, until st5_destroy(),
 * st5_set_devices() or the next attach. `stream` is a stream of that GPU's, or NULL for the default
 * one, and must outlive its use here. Attaching the same GPU again only changes the stream, and
 * costs next to nothing. No call changes the thread's current CUDA context or device. */
ST5_API st5_status st5_cuda_attach(st5_context *context, int device, struct CUstream_st *stream);

/* `size` bytes on the attached GPU or, if `is_host` is not 0, in the host's memory. */
typedef struct st5_cuda_span {
    void *bytes;
    size_t size;
    int is_host;
} st5_cuda_span;

/* As their namesakes in st5.h; `out.size` is the capacity. Each first waits for what is in the
 * attached stream, and returns when its output is complete. A span that does not lie where it says
 * is ST5_ERROR_ARGUMENT, and a full GPU is ST5_ERROR_LIMIT or ST5_ERROR_MEMORY. CUDA stays usable
 * after any of these. */
ST5_API st5_status st5_cuda_transform_block(st5_context *context, st5_cuda_span in,
                                            st5_cuda_span out, size_t *primary_index);
ST5_API st5_status st5_cuda_inverse_block(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                                          size_t primary_index);
ST5_API st5_status st5_cuda_transform(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                                      size_t *written);
ST5_API st5_status st5_cuda_compress(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                                     size_t *written);
ST5_API st5_status st5_cuda_decompress(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                                       size_t *written);
ST5_API st5_status st5_cuda_inspect(st5_context *context, st5_cuda_span in, st5_info *info,
                                    size_t info_size);

typedef struct st5_cuda_item {
    st5_cuda_span in;
    st5_cuda_span out;
    size_t written;    /* set by the call */
    st5_status status; /* likewise */
} st5_cuda_item;

ST5_API st5_status st5_cuda_batch(st5_context *context, st5_operation operation,
                                  st5_cuda_item *items, size_t count);

#ifdef __cplusplus
}
#endif

#endif
