/* Every kernel in cl/. The build lists them from their signatures. */
#ifndef ST5_BACKEND_KERNELS_H
#define ST5_BACKEND_KERNELS_H

#include "common/layout.h"

typedef enum kernel_id {
#define HOST_KERNEL(name, ...) KERNEL_##name,
#define OPENCL_KERNEL(name) KERNEL_##name,
#include "kernel_list.inc"
#undef HOST_KERNEL
#undef OPENCL_KERNEL
    KERNEL_COUNT
} kernel_id;

extern const char *const kernel_names[KERNEL_COUNT];

typedef struct argument {
    void *handle;
    u32 value; /* for an image, its pixels */
    enum { IS_VALUE, IS_BUFFER, IS_IMAGE } kind;
} argument;

#endif
