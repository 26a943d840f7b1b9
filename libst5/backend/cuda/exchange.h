/* How a queue copies from and to the caller's CUDA memory. Its large buffers are shared ones, so
 * CUDA copies straight into a batch, and a tensor of any size needs no more memory than that. All
 * other buffers are reached through pinned memory. */
#ifndef ST5_BACKEND_CUDA_EXCHANGE_H
#define ST5_BACKEND_CUDA_EXCHANGE_H

#include "backend/cuda/sharing.h"
#include "backend/cuda/stream.h"
#include "backend/opencl/copies.h"
#include "base/list.h"

typedef struct cuda_exchange {
    cuda_stream stream;
    cl_context context;
    cl_command_queue queue;
    failure *failure; /* the queue's */
    list shared;      /* of shared_buffer */
} cuda_exchange;

/* Call after its buffers are released. */
void close_exchange(cuda_exchange *exchange);

/* Whether a buffer of this size should be a shared one. */
bool is_worth_sharing(const cuda_exchange *exchange, size_t size);
/* NULL with no failure leaves it to an ordinary buffer: each takes one of the process's
 * descriptors. */
cl_mem allocate_shared(cuda_exchange *exchange, size_t size);
/* False if the buffer is not a shared one. */
bool release_shared(cuda_exchange *exchange, cl_mem handle);

/* Makes copies that all have the same two buffers, one of them cuda_memory(), after the queue's
 * earlier work. They are complete when it returns. */
void exchange_copies(cuda_exchange *exchange, const buffer_copy *copies, u32 count);

#endif
