#include "backend/queue.h"

#include "base/system.h"

#define KERNEL_NAME(name, ...) #name,
const char *const kernel_names[KERNEL_COUNT] = {HOST_KERNELS(KERNEL_NAME)
                                                    OPENCL_KERNELS(KERNEL_NAME)};

static bool is_host(const queue *queue)
{
    return !queue->backend->finish;
}

static bool has_work(const queue *queue, size_t size)
{
    return size > 0 && !has_failed(&queue->failure);
}

static void release_buffer(queue *queue, u32 buffer)
{
    if (queue->handles[buffer])
        queue->backend->release(queue->handles[buffer]);
    queue->handles[buffer] = NULL;
    queue->sizes[buffer] = 0;
}

void queue_destroy(queue *queue)
{
    if (!queue)
        return;
    (void)queue_finish(queue);
    for (u32 buffer = 0; buffer < QUEUE_BUFFERS; buffer++)
        release_buffer(queue, buffer);
    queue->backend->destroy(queue);
}

void queue_reserve(queue *queue, const u64 sizes[QUEUE_BUFFERS])
{
    for (u32 buffer = 0; buffer < QUEUE_BUFFERS; buffer++) {
        if (sizes[buffer] <= queue->sizes[buffer] || has_failed(&queue->failure))
            continue;
        release_buffer(queue, buffer);
        queue->handles[buffer] = queue->backend->allocate(queue, sizes[buffer] + BUFFER_SLACK);
        queue->sizes[buffer] = queue->handles[buffer] ? sizes[buffer] : 0;
    }
}

void queue_write(queue *queue, u32 buffer, size_t offset, const void *bytes, size_t size)
{
    if (has_work(queue, size))
        queue->backend->write(queue, queue->handles[buffer], offset, bytes, size);
}

void queue_read(queue *queue, u32 buffer, size_t offset, void *bytes, size_t size)
{
    if (has_work(queue, size))
        queue->backend->read(queue, queue->handles[buffer], offset, bytes, size);
}

void queue_copy(queue *queue, void *to, size_t to_offset, void *from, size_t offset, size_t size)
{
    if (has_work(queue, size))
        queue->backend->copy(queue, to, to_offset, from, offset, size);
}

void queue_fill(queue *queue, u32 buffer, u32 word, size_t size)
{
    if (has_work(queue, size))
        queue->backend->fill(queue, queue->handles[buffer], word, size);
}

u8 *queue_staging(queue *queue, size_t size)
{
    if (!has_work(queue, size))
        return NULL;
    const size_t rounded = queue->staging_sizes[size > queue->staging_sizes[0]];
    return queue->backend->staging(queue, max_u64(size, rounded));
}

u8 *queue_view(queue *queue, u32 buffer, size_t offset, size_t size)
{
    if (is_host(queue))
        return has_failed(&queue->failure) ? NULL : (u8 *)queue->handles[buffer] + offset;
    u8 *bytes = queue_staging(queue, size);
    queue_read(queue, buffer, offset, bytes, size);
    return queue_finish(queue) ? bytes : NULL;
}

void queue_launch(queue *queue, kernel_id kernel, u32 groups, const argument *arguments, u32 count)
{
    if (!has_work(queue, groups))
        return;
    const bool is_timed = queue->kernel_seconds && queue_finish(queue);
    const double start = is_timed ? seconds_now() : 0;
    queue->backend->launch(queue, kernel, groups, arguments, count);
    if (is_timed && queue_finish(queue))
        queue->kernel_seconds[kernel] += seconds_now() - start;
}

void queue_flush(queue *queue)
{
    if (!is_host(queue))
        queue->backend->flush(queue);
}

void queue_doze(queue *queue)
{
    if (!is_host(queue))
        queue->backend->doze(queue);
}

bool queue_finish(queue *queue)
{
    if (!is_host(queue))
        queue->backend->finish(queue);
    return !has_failed(&queue->failure);
}
