/* libst5 on data that lives on an OpenCL device. The format is that of st5.h. */
#ifndef ST5_OPENCL_H
#define ST5_OPENCL_H

#include "st5.h"

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes the context work on the device and in the cl_context of `queue`, which it retains until
 * st5_destroy(), st5_set_devices() or the next st5_cl_attach(). */
ST5_API st5_status st5_cl_attach(st5_context *context, cl_command_queue queue);

/* `size` bytes of `buffer`, starting at `offset`. */
typedef struct st5_cl_span {
    cl_mem buffer;
    size_t offset;
    size_t size;
} st5_cl_span;

/* As their namesakes in st5.h; `out.size` is the capacity. Each first waits for what is in the
 * attached queue, and returns when its output is complete. The host must be allowed to read and
 * write both buffers: it handles the headers and computes the checksums. */
ST5_API st5_status st5_cl_transform_block(st5_context *context, st5_cl_span in, st5_cl_span out,
                                          size_t *primary_index);
ST5_API st5_status st5_cl_inverse_block(st5_context *context, st5_cl_span in, st5_cl_span out,
                                        size_t primary_index);
ST5_API st5_status st5_cl_transform(st5_context *context, st5_cl_span in, st5_cl_span out,
                                    size_t *written);
ST5_API st5_status st5_cl_compress(st5_context *context, st5_cl_span in, st5_cl_span out,
                                   size_t *written);
ST5_API st5_status st5_cl_decompress(st5_context *context, st5_cl_span in, st5_cl_span out,
                                     size_t *written);

#ifdef __cplusplus
}
#endif

#endif
