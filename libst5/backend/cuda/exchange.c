#include "backend/cuda/exchange.h"

void close_exchange(cuda_exchange *exchange)
{
    close_cuda_stream(&exchange->stream);
    free_list(&exchange->shared);
}

bool is_worth_sharing(const cuda_exchange *exchange, size_t size)
{
    const cuda_gpu *gpu = exchange->stream.gpu;
    return gpu && gpu->can_share && size >= gpu->granule;
}

cl_mem allocate_shared(cuda_exchange *exchange, size_t size)
{
    const cuda_gpu *gpu = exchange->stream.gpu;
    shared_buffer shared;
    failure problem = {0};
    if (!create_shared(&shared, gpu, exchange->context, exchange->queue, size, &problem)) {
        if (problem.status == ST5_ERROR_MEMORY)
            *exchange->failure = problem;
        return NULL;
    }
    if (append_item(&exchange->shared, &shared, sizeof shared, exchange->failure))
        return shared.handle;
    destroy_shared(&shared, gpu, exchange->queue);
    return NULL;
}

static shared_buffer *find_shared(const cuda_exchange *exchange, cl_mem handle)
{
    shared_buffer *all = exchange->shared.room.bytes;
    for (size_t i = 0; i < exchange->shared.count; i++)
        if (all[i].handle == handle)
            return &all[i];
    return NULL;
}

bool release_shared(cuda_exchange *exchange, cl_mem handle)
{
    shared_buffer *shared = find_shared(exchange, handle);
    if (!shared)
        return false;
    destroy_shared(shared, exchange->stream.gpu, exchange->queue);
    *shared = ((shared_buffer *)exchange->shared.room.bytes)[--exchange->shared.count];
    return true;
}

/* A GPU runs one driver's work at a time, so the buffer changes hands once for all the copies. */
static void copy_shared(cuda_exchange *exchange, const shared_buffer *shared,
                        const buffer_copy *copies, u32 count)
{
    const cuda_gpu *gpu = exchange->stream.gpu;
    const cuda_address to = copies->to == shared->handle ? shared->address : 0;
    const cuda_address from = copies->from == shared->handle ? shared->address : 0;
    if (!lend_to_cuda(gpu, exchange->queue, shared->handle, exchange->failure))
        return;
    for (const buffer_copy *copy = copies; copy < copies + count; copy++)
        start_cuda_copy(&exchange->stream, to + copy->span.to, from + copy->span.from,
                        copy->span.size, exchange->failure);
    (void)finish_cuda_copies(&exchange->stream, exchange->failure);
    (void)take_from_cuda(gpu, exchange->queue, shared->handle, exchange->failure);
}

/* One leg of the way through pinned memory, where the parts lie one after the other. */
static void move_parts(cuda_exchange *exchange, const buffer_copy *buffers, const copy_span *parts,
                       u32 count, bool is_first_leg)
{
    failure *failure = exchange->failure;
    cl_mem far = is_first_leg ? buffers->from : buffers->to;
    u8 *bytes = exchange->stream.pinned;
    for (u32 i = 0; i < count && !has_failed(failure); bytes += parts[i++].size) {
        const copy_span part = parts[i];
        if (is_cuda_memory(far))
            start_cuda_copy(&exchange->stream, is_first_leg ? (uintptr_t)bytes : part.to,
                            is_first_leg ? part.from : (uintptr_t)bytes, part.size, failure);
        else if (is_first_leg)
            (void)OPENCL(failure, clEnqueueReadBuffer, exchange->queue, far, CL_FALSE, part.from,
                         part.size, bytes, 0, NULL, NULL);
        else
            (void)OPENCL(failure, clEnqueueWriteBuffer, exchange->queue, far, CL_FALSE, part.to,
                         part.size, bytes, 0, NULL, NULL);
    }
    if (is_cuda_memory(far))
        (void)finish_cuda_copies(&exchange->stream, failure);
    else
        (void)OPENCL(failure, clFinish, exchange->queue);
}

static void copy_through_host(cuda_exchange *exchange, const buffer_copy *copies, u32 count)
{
    copy_span parts[MAX_HELD_COPIES];
    u64 done = 0; /* of the next copy */
    for (u32 next = 0; next < count && !has_failed(exchange->failure) &&
                       pinned_for_cuda(&exchange->stream, exchange->failure);) {
        u32 part_count = 0;
        for (u64 room = CUDA_PINNED_BYTES; room > 0 && next < count;) {
            const copy_span whole = copies[next].span;
            const u64 size = min_u64(whole.size - done, room);
            parts[part_count++] = (copy_span){whole.to + done, whole.from + done, size};
            room -= size;
            done = (done + size) % whole.size;
            next += done == 0;
        }
        move_parts(exchange, copies, parts, part_count, true);
        move_parts(exchange, copies, parts, part_count, false);
    }
}

void exchange_copies(cuda_exchange *exchange, const buffer_copy *copies, u32 count)
{
    const shared_buffer *shared =
        find_shared(exchange, is_cuda_memory(copies->to) ? copies->from : copies->to);
    if (shared)
        copy_shared(exchange, shared, copies, count);
    else
        copy_through_host(exchange, copies, count);
}
