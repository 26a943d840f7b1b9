/* The CPU-shaped kernels of cl/, compiled as C. */
#ifndef ST5_HOST_KERNELS_H
#define ST5_HOST_KERNELS_H

#include "backend/kernels.h"

#include <stdatomic.h>

typedef void host_kernel(u32 group, const argument *arguments, const atomic_bool *cancel);

typedef struct host_program {
    const char *name;
    u32 lanes;
    host_kernel *kernels[KERNEL_COUNT];
} host_program;

/* kernels.c is compiled once for each. */
extern const host_program portable_program;
extern const host_program avx2_program;

#endif
