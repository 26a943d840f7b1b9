/* A GPU as CUDA sees it. Its *twin* is the same GPU as an OpenCL device, where the kernels run. */
#ifndef ST5_BACKEND_CUDA_GPU_H
#define ST5_BACKEND_CUDA_GPU_H

#include "backend/cuda/driver.h"
#include "backend/opencl/discovery.h"

typedef cl_mem import_fn(cl_context context, const cl_ulong *properties, cl_mem_flags flags,
                         size_t size, void *bytes, cl_int *result);
typedef cl_int hand_over_fn(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                            cl_uint wait_count, const cl_event *waits, cl_event *event);

/* Lasts as long as the process, as the primary context does under CUDA's own runtime. */
typedef struct cuda_gpu {
    void *context;          /* the primary one */
    device *twin;           /* stays open */
    _Atomic u64 held_bytes; /* in the buffers of its queues */
    int ordinal;
    bool is_tested;

    bool can_share; /* the rest is for sharing.c */
    size_t granule;
    import_fn *import;
    hand_over_fn *acquire;
    hand_over_fn *release;
} cuda_gpu;

/* Most of CUDA's calls must lie between these two, which leave the thread's own context alone. */
bool enter_gpu(const cuda_gpu *gpu, failure *failure);
void leave_gpu(void);

/* For the calls of the same purpose in backend/device.h. */
bool check_cuda_span(const cuda_gpu *gpu, device_span span, failure *failure);
bool wait_for_cuda_stream(const cuda_gpu *gpu, void *stream, failure *failure);
u64 free_cuda_memory(const cuda_gpu *gpu);

INLINE bool is_cuda_memory(const void *handle)
{
    return handle == cuda_memory(false) || handle == cuda_memory(true);
}

#endif
