#include "backend/queue.h"

#include "os/clock.h"

#define HOST_KERNEL(name, ...) #name,
#define OPENCL_KERNEL(name) #name,
const char *const kernel_names[KERNEL_COUNT] = {
#include "kernel_list.inc"
};

static bool is_healthy(queue *queue)
{
    if (*queue->is_cancelled)
        record_status(&queue->failure, ST5_ERROR_CANCELLED);
    return !has_failed(&queue->failure);
}

static bool has_work(queue *queue, size_t size)
{
    return size > 0 && is_healthy(queue);
}

void queue_destroy(queue *queue)
{
    if (queue)
        queue->backend->destroy(queue);
}

void *queue_allocate(queue *queue, size_t size)
{
    return is_healthy(queue) ? queue->backend->allocate(queue, size + BUFFER_SLACK) : NULL;
}

void queue_release(queue *queue, void *handle, size_t size)
{
    if (handle)
        queue->backend->release(queue, handle, size + BUFFER_SLACK);
}

void queue_write(queue *queue, buffer to, size_t offset, const void *bytes, size_t size)
{
    if (has_work(queue, size))
        queue->backend->write(queue, to.handle, offset, bytes, size);
}

void queue_read(queue *queue, buffer from, size_t offset, void *bytes, size_t size)
{
    if (!has_work(queue, size))
        return;
    queue->backend->read(queue, from.handle, offset, bytes, size);
    queue->has_reads = true;
}

void queue_send(queue *queue, buffer to, size_t size)
{
    if (has_work(queue, size))
        queue->backend->send(queue, to.handle, 0, to.host, size);
}

void queue_fetch(queue *queue, buffer from, size_t size)
{
    if (!has_work(queue, size))
        return;
    queue->backend->fetch(queue, from.handle, 0, from.host, size);
    queue->has_reads = true;
}

void queue_copy(queue *queue, buffer to, size_t to_offset, buffer from, size_t offset, size_t size)
{
    if (has_work(queue, size))
        queue->backend->copy(queue, to.handle, to_offset, from.handle, offset, size);
}

void queue_fill(queue *queue, buffer to, u32 word, size_t size)
{
    if (has_work(queue, size))
        queue->backend->fill(queue, to.handle, word, size);
}

u8 *queue_staging(queue *queue, size_t size)
{
    return has_work(queue, size) ? queue->backend->staging(queue, size) : NULL;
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

void queue_pace(queue *queue)
{
    if (!is_host(queue) && is_healthy(queue))
        queue->backend->pace(queue);
}

bool queue_finish(queue *queue)
{
    if (!is_host(queue))
        queue->backend->finish(queue);
    queue->has_reads = false;
    return is_healthy(queue);
}

bool queue_settle(queue *queue, failure *failure)
{
    if (queue_finish(queue))
        return true;
    if (!has_failed(failure))
        *failure = queue->failure;
    clear_failure(&queue->failure);
    return false;
}
