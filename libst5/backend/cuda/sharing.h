/* Memory that CUDA allocates and OpenCL imports, so that both reach it. CUDA's ordinary memory
 * cannot be exported. A shared buffer is OpenCL's, except while it is lent to CUDA. */
#ifndef ST5_BACKEND_CUDA_SHARING_H
#define ST5_BACKEND_CUDA_SHARING_H

#include "backend/cuda/gpu.h"

typedef struct shared_buffer {
    cl_mem handle;
    cuda_address address;
    size_t size;
} shared_buffer;

/* Sets `can_share` if bytes pass both ways. Fails only for a cause that may go away. */
bool try_sharing(cuda_gpu *gpu, const device *twin, failure *failure);

bool create_shared(shared_buffer *shared, const cuda_gpu *gpu, cl_context context,
                   cl_command_queue queue, size_t size, failure *failure);
void destroy_shared(const shared_buffer *shared, const cuda_gpu *gpu, cl_command_queue queue);

/* Waits for all that is in the queue. */
bool lend_to_cuda(const cuda_gpu *gpu, cl_command_queue queue, cl_mem buffer, failure *failure);
/* Call when CUDA's work on it is complete. */
bool take_from_cuda(const cuda_gpu *gpu, cl_command_queue queue, cl_mem buffer, failure *failure);

#endif
