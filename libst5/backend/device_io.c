#include "backend/device_io.h"

#include "backend/cuda/stream.h"

#include <stdlib.h>
#include <string.h>

#define WINDOW_BYTES 512U
#define MAX_WRITES 2048U
#define ALLOCATION_ALIGNMENT 256U /* CUDA refuses a copy that runs from one into the next */

struct device_io {
    pthread_mutex_t lock; /* guards the rest */
    queue *queue;         /* with `passage`; or, on a device of CUDA's, the stream alone */
    buffer passage;
    cuda_stream stream;

    device_span window;
    u8 window_bytes[WINDOW_BYTES];

    failure write_failure;
    u32 write_count;
    device_span writes[MAX_WRITES];
    size_t gathered_size;
    u8 gathered[PASSAGE_BYTES];
};

static bool open_passage(device_io *io, device *device, failure *failure)
{
    static const atomic_bool never;
    const program *program = device_program(device, &(kernel_request){.parts = ""}, failure);
    io->queue = program ? create_device_queue(device, program, failure) : NULL;
    if (!io->queue)
        return false;
    io->queue->is_cancelled = &never;
    io->passage.handle = queue_allocate(io->queue, PASSAGE_BYTES);
    return queue_settle(io->queue, failure);
}

device_io *open_device_io(device *device, failure *failure)
{
    device_io *io = allocate(1, sizeof *io, failure);
    if (!io)
        return NULL;
    pthread_mutex_init(&io->lock, NULL);
    io->stream.gpu = device->cuda;
    if (device->cuda || open_passage(io, device, failure))
        return io;
    close_device_io(io);
    return NULL;
}

void close_device_io(device_io *io)
{
    if (io) {
        queue_release(io->queue, io->passage.handle, PASSAGE_BYTES);
        queue_destroy(io->queue);
        close_cuda_stream(&io->stream);
        pthread_mutex_destroy(&io->lock);
    }
    free(io);
}

/* Call with the lock. */
static bool fetch(device_io *io, const device_span *spans, size_t count, u8 *bytes,
                  failure *failure)
{
    if (!io->queue)
        return gather_cuda_spans(&io->stream, spans, count, bytes, failure);
    size_t used = 0;
    for (const device_span *span = spans; span < spans + count; span++) {
        for (size_t done = 0, part; done < span->size; done += part) {
            part = min_u64(span->size - done, PASSAGE_BYTES - used);
            queue_copy(io->queue, io->passage, used, (buffer){.handle = span->buffer},
                       span->offset + done, part);
            used = (used + part) % PASSAGE_BYTES;
            if (used > 0)
                continue;
            queue_fetch(io->queue, (buffer){io->passage.handle, bytes}, PASSAGE_BYTES);
            bytes += PASSAGE_BYTES;
        }
    }
    queue_fetch(io->queue, (buffer){io->passage.handle, bytes}, used);
    return queue_settle(io->queue, failure);
}

bool gather_device(device_io *io, const device_span *spans, size_t count, u8 *bytes,
                   failure *failure)
{
    pthread_mutex_lock(&io->lock);
    const bool ok = fetch(io, spans, count, bytes, failure);
    pthread_mutex_unlock(&io->lock);
    return ok;
}

static bool read_short(device_io *io, device_span wanted, u64 end, u8 *bytes, failure *failure)
{
    device_span *window = &io->window;
    if (window->buffer != wanted.buffer || wanted.offset < window->offset ||
        wanted.offset + wanted.size > window->offset + window->size) {
        *window =
            (device_span){wanted.buffer, wanted.offset, min_u64(WINDOW_BYTES, end - wanted.offset)};
        if (!fetch(io, window, 1, io->window_bytes, failure)) {
            window->buffer = NULL;
            return false;
        }
    }
    memcpy(bytes, io->window_bytes + (wanted.offset - window->offset), wanted.size);
    return true;
}

bool read_device(device_io *io, device_buffer *from, u64 offset, u64 end, u8 *bytes, size_t size,
                 failure *failure)
{
    const device_span wanted = {from, offset, size};
    pthread_mutex_lock(&io->lock);
    const bool ok = size <= WINDOW_BYTES ? read_short(io, wanted, end, bytes, failure)
                                         : fetch(io, &wanted, 1, bytes, failure);
    pthread_mutex_unlock(&io->lock);
    return ok;
}

static void scatter(device_io *io)
{
    if (!io->queue) {
        (void)scatter_cuda_spans(&io->stream, io->writes, io->write_count, io->gathered,
                                 &io->write_failure);
        return;
    }
    size_t offset = 0;
    queue_send(io->queue, (buffer){io->passage.handle, io->gathered}, io->gathered_size);
    for (const device_span *span = io->writes; span < io->writes + io->write_count;
         offset += span++->size)
        queue_copy(io->queue, (buffer){.handle = span->buffer}, span->offset, io->passage, offset,
                   span->size);
    (void)queue_settle(io->queue, &io->write_failure);
}

static void send_writes(device_io *io)
{
    scatter(io);
    io->write_count = 0;
    io->gathered_size = 0;
}

void write_device(device_io *io, device_buffer *to, u64 offset, const u8 *bytes, size_t size)
{
    pthread_mutex_lock(&io->lock);
    for (size_t done = 0, part; done < size; done += part) {
        part = min_u64(size - done, PASSAGE_BYTES - io->gathered_size);
        device_span *last = &io->writes[max_u32(io->write_count, 1) - 1];
        if (io->write_count > 0 && last->buffer == to &&
            last->offset + last->size == offset + done &&
            (offset + done) % ALLOCATION_ALIGNMENT != 0)
            last->size += part;
        else
            io->writes[io->write_count++] = (device_span){to, offset + done, part};
        memcpy(io->gathered + io->gathered_size, bytes + done, part);
        io->gathered_size += part;
        if (io->gathered_size == PASSAGE_BYTES || io->write_count == MAX_WRITES)
            send_writes(io);
    }
    pthread_mutex_unlock(&io->lock);
}

bool finish_device_io(device_io *io, failure *failure)
{
    if (io->write_count > 0)
        send_writes(io);
    io->window.buffer = NULL;
    *failure = io->write_failure;
    clear_failure(&io->write_failure);
    return !has_failed(failure);
}
