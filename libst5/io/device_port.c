#include "io/device_port.h"

#include "backend/opencl/opencl_queue.h"

#include <stdlib.h>
#include <string.h>

#define PORT_BYTES MIB
#define WINDOW_BYTES 512U
#define MAX_WRITES 2048U

struct device_port {
    pthread_mutex_t lock; /* guards the rest */
    queue *queue;
    buffer passage;

    st5_cl_span window;
    u8 window_bytes[WINDOW_BYTES];

    failure write_failure;
    u32 write_count;
    st5_cl_span writes[MAX_WRITES];
    size_t gathered_size;
    u8 gathered[PORT_BYTES];
};

device_port *open_port(device *device, failure *failure)
{
    static const atomic_bool never;
    const program *program = device_program(device, &(kernel_request){.parts = ""}, failure);
    device_port *port = program ? allocate(1, sizeof *port, failure) : NULL;
    if (!port)
        return NULL;
    pthread_mutex_init(&port->lock, NULL);
    port->queue = create_opencl_queue(device, program, failure);
    if (port->queue) {
        port->queue->is_cancelled = &never;
        port->passage.handle = queue_allocate(port->queue, PORT_BYTES);
        if (queue_settle(port->queue, failure))
            return port;
    }
    close_port(port);
    return NULL;
}

void close_port(device_port *port)
{
    if (port) {
        queue_release(port->queue, port->passage.handle, PORT_BYTES);
        queue_destroy(port->queue);
    }
    free(port);
}

/* Call with the lock. */
static bool fetch(const device_port *port, const st5_cl_span *spans, size_t count, u8 *bytes,
                  failure *failure)
{
    size_t used = 0;
    for (const st5_cl_span *span = spans; span < spans + count; span++) {
        for (size_t done = 0, part; done < span->size; done += part) {
            part = min_u64(span->size - done, PORT_BYTES - used);
            queue_copy(port->queue, port->passage, used, (buffer){.handle = span->buffer},
                       span->offset + done, part);
            used = (used + part) % PORT_BYTES;
            if (used > 0)
                continue;
            queue_read(port->queue, port->passage, 0, bytes, PORT_BYTES);
            bytes += PORT_BYTES;
        }
    }
    queue_read(port->queue, port->passage, 0, bytes, used);
    return queue_settle(port->queue, failure);
}

bool gather_port(device_port *port, const st5_cl_span *spans, size_t count, u8 *bytes,
                 failure *failure)
{
    pthread_mutex_lock(&port->lock);
    const bool ok = fetch(port, spans, count, bytes, failure);
    pthread_mutex_unlock(&port->lock);
    return ok;
}

static bool read_short(device_port *port, st5_cl_span wanted, u64 end, u8 *bytes, failure *failure)
{
    st5_cl_span *window = &port->window;
    if (window->buffer != wanted.buffer || wanted.offset < window->offset ||
        wanted.offset + wanted.size > window->offset + window->size) {
        *window =
            (st5_cl_span){wanted.buffer, wanted.offset, min_u64(WINDOW_BYTES, end - wanted.offset)};
        if (!fetch(port, window, 1, port->window_bytes, failure)) {
            window->buffer = NULL;
            return false;
        }
    }
    memcpy(bytes, port->window_bytes + (wanted.offset - window->offset), wanted.size);
    return true;
}

bool read_port(device_port *port, cl_mem from, u64 offset, u64 end, u8 *bytes, size_t size,
               failure *failure)
{
    const st5_cl_span wanted = {from, offset, size};
    pthread_mutex_lock(&port->lock);
    const bool ok = size <= WINDOW_BYTES ? read_short(port, wanted, end, bytes, failure)
                                         : fetch(port, &wanted, 1, bytes, failure);
    pthread_mutex_unlock(&port->lock);
    return ok;
}

static void send_writes(device_port *port)
{
    size_t offset = 0;
    queue_write(port->queue, port->passage, 0, port->gathered, port->gathered_size);
    for (const st5_cl_span *span = port->writes; span < port->writes + port->write_count;
         offset += span++->size)
        queue_copy(port->queue, (buffer){.handle = span->buffer}, span->offset, port->passage,
                   offset, span->size);
    (void)queue_settle(port->queue, &port->write_failure);
    port->write_count = 0;
    port->gathered_size = 0;
}

void write_port(device_port *port, cl_mem to, u64 offset, const u8 *bytes, size_t size)
{
    pthread_mutex_lock(&port->lock);
    for (size_t done = 0, part; done < size; done += part) {
        part = min_u64(size - done, PORT_BYTES - port->gathered_size);
        st5_cl_span *last = &port->writes[max_u32(port->write_count, 1) - 1];
        if (port->write_count > 0 && last->buffer == to &&
            last->offset + last->size == offset + done)
            last->size += part;
        else
            port->writes[port->write_count++] = (st5_cl_span){to, offset + done, part};
        memcpy(port->gathered + port->gathered_size, bytes + done, part);
        port->gathered_size += part;
        if (port->gathered_size == PORT_BYTES || port->write_count == MAX_WRITES)
            send_writes(port);
    }
    pthread_mutex_unlock(&port->lock);
}

bool settle_port(device_port *port, failure *failure)
{
    if (port->write_count > 0)
        send_writes(port);
    port->window.buffer = NULL;
    *failure = port->write_failure;
    clear_failure(&port->write_failure);
    return !has_failed(failure);
}
