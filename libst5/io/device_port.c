#include "io/device_port.h"

#include <stdlib.h>
#include <string.h>

#define PORT_BYTES MIB
#define WINDOW_BYTES 512U
#define MAX_WRITES 2048U

struct device_port {
    pthread_mutex_t lock; /* guards the rest */
    cl_command_queue queue;
    cl_mem passage;

    st5_cl_span window;
    u8 window_bytes[WINDOW_BYTES];

    failure write_failure;
    u32 write_count;
    st5_cl_span writes[MAX_WRITES];
    size_t gathered_size;
    u8 gathered[PORT_BYTES];
};

device_port *open_port(const device *device, failure *failure)
{
    device_port *port = allocate(1, sizeof *port, failure);
    if (!port)
        return NULL;
    pthread_mutex_init(&port->lock, NULL);
    cl_int result;
    port->queue = clCreateCommandQueue(device->context, device->facts.id, 0, &result);
    if (check_opencl(result, "clCreateCommandQueue", failure)) {
        port->passage =
            clCreateBuffer(device->context, CL_MEM_READ_WRITE, PORT_BYTES, NULL, &result);
        if (check_opencl(result, "clCreateBuffer", failure))
            return port;
    }
    close_port(port);
    return NULL;
}

void close_port(device_port *port)
{
    if (port && port->passage && !is_opencl_forbidden())
        (void)clReleaseMemObject(port->passage);
    if (port && port->queue && !is_opencl_forbidden())
        (void)clReleaseCommandQueue(port->queue);
    free(port);
}

static bool fetch(const device_port *port, st5_cl_span span, u8 *bytes, failure *failure)
{
    for (size_t done = 0; done < span.size; done += PORT_BYTES) {
        const size_t size = min_u64(PORT_BYTES, span.size - done);
        if (!OPENCL(failure, clEnqueueCopyBuffer, port->queue, span.buffer, port->passage,
                    span.offset + done, 0, size, 0, NULL, NULL) ||
            !OPENCL(failure, clEnqueueReadBuffer, port->queue, port->passage, CL_TRUE, 0, size,
                    bytes + done, 0, NULL, NULL))
            return false;
    }
    return true;
}

static bool read_short(device_port *port, st5_cl_span wanted, u64 end, u8 *bytes, failure *failure)
{
    st5_cl_span *window = &port->window;
    if (window->buffer != wanted.buffer || wanted.offset < window->offset ||
        wanted.offset + wanted.size > window->offset + window->size) {
        *window =
            (st5_cl_span){wanted.buffer, wanted.offset, min_u64(WINDOW_BYTES, end - wanted.offset)};
        if (!fetch(port, *window, port->window_bytes, failure)) {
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
                                         : fetch(port, wanted, bytes, failure);
    pthread_mutex_unlock(&port->lock);
    return ok;
}

static void send_writes(device_port *port)
{
    failure *failure = &port->write_failure;
    bool ok = OPENCL(failure, clEnqueueWriteBuffer, port->queue, port->passage, CL_TRUE, 0,
                     port->gathered_size, port->gathered, 0, NULL, NULL);
    size_t offset = 0;
    for (const st5_cl_span *span = port->writes; ok && span < port->writes + port->write_count;
         offset += span++->size)
        ok = OPENCL(failure, clEnqueueCopyBuffer, port->queue, port->passage, span->buffer, offset,
                    span->offset, span->size, 0, NULL, NULL);
    (void)OPENCL(failure, clFinish, port->queue);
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
