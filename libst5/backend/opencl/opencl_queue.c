/* A queue on an OpenCL device. */
#include "backend/cuda/exchange.h"
#include "backend/opencl/pocl.h"
#include "os/clock.h"

#include <stdlib.h>

typedef struct opencl_queue {
    queue base;
    const device *device;
    cl_program program;
    cl_command_queue handle;
    cl_kernel kernels[KERNEL_COUNT];
    size_t group_items[KERNEL_COUNT];
    pinned staging;
    relay relay;
    held_copies copies;
    cuda_exchange cuda; /* idle, unless the device is one of CUDA's */
    cl_event marker;    /* of the last queue_pace() */
} opencl_queue;

/* The handle, for work that must follow all that was asked for. */
static cl_command_queue in_order(queue *queue)
{
    opencl_queue *opencl = (opencl_queue *)queue;
    send_copies(&opencl->copies);
    return opencl->copies.handle;
}

#define ENQUEUE(queue, call, ...)                                                                  \
    (void)OPENCL(&(queue)->failure, call, in_order(queue), __VA_ARGS__, 0, NULL, NULL)

static cl_mem create_buffer(const device *device, size_t size, failure *failure)
{
    /* PoCL aborts when it cannot back a plain buffer, but fails cleanly on this kind. */
    const cl_mem_flags flags = device->facts.is_gpu ? 0 : CL_MEM_ALLOC_HOST_PTR;
    cl_int result;
    cl_mem buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE | flags, size, NULL, &result);
    return check_opencl(result, "clCreateBuffer", failure) ? buffer : NULL;
}

static void *opencl_allocate(queue *queue, size_t size)
{
    opencl_queue *opencl = (opencl_queue *)queue;
    cl_mem buffer =
        is_worth_sharing(&opencl->cuda, size) ? allocate_shared(&opencl->cuda, size) : NULL;
    if (!buffer && !has_failed(&queue->failure))
        buffer = create_buffer(opencl->device, size, &queue->failure);
    if (buffer && opencl->device->cuda)
        opencl->device->cuda->held_bytes += size;
    return buffer;
}

static void opencl_release(queue *queue, void *handle, size_t size)
{
    opencl_queue *opencl = (opencl_queue *)queue;
    if (opencl->device->cuda)
        opencl->device->cuda->held_bytes -= size;
    if (!is_opencl_forbidden() && !release_shared(&opencl->cuda, handle))
        (void)clReleaseMemObject(handle);
}

static u8 *opencl_staging(queue *queue, size_t size)
{
    opencl_queue *opencl = (opencl_queue *)queue;
    if (size > opencl->staging.size) {
        unpin_memory(&opencl->staging);
        (void)pin_memory(&opencl->staging, opencl->device, opencl->handle, size, &queue->failure);
    }
    return opencl->staging.bytes;
}

static void opencl_write(queue *queue, void *to, size_t offset, const void *bytes, size_t size)
{
    ENQUEUE(queue, clEnqueueWriteBuffer, to, CL_FALSE, offset, size, bytes);
}

static void opencl_read(queue *queue, void *from, size_t offset, void *bytes, size_t size)
{
    ENQUEUE(queue, clEnqueueReadBuffer, from, CL_FALSE, offset, size, bytes);
}

/* Held copies go first, since their launch may finish the queue, which frees the relay's room. */
static relay *next_relay(queue *queue)
{
    (void)in_order(queue);
    return &((opencl_queue *)queue)->relay;
}

static void opencl_send(queue *queue, void *to, size_t offset, const void *bytes, size_t size)
{
    opencl_write(queue, to, offset, relay_write(next_relay(queue), bytes, size), size);
}

static void opencl_fetch(queue *queue, void *from, size_t offset, void *bytes, size_t size)
{
    opencl_read(queue, from, offset, relay_read(next_relay(queue), bytes, size), size);
}

static void opencl_copy(queue *queue, void *to, size_t to_offset, void *from, size_t offset,
                        size_t size)
{
    hold_copy(&((opencl_queue *)queue)->copies, (buffer_copy){to, from, {to_offset, offset, size}});
}

static void opencl_fill(queue *queue, void *to, u32 word, size_t size)
{
    ENQUEUE(queue, clEnqueueFillBuffer, to, &word, sizeof word, 0, size);
}

static bool create_kernel(opencl_queue *opencl, kernel_id id)
{
    failure *failure = &opencl->base.failure;
    cl_int result = CL_SUCCESS;
    size_t required[3];
    if (!opencl->kernels[id])
        opencl->kernels[id] = clCreateKernel(opencl->program, kernel_names[id], &result);
    if (!check_opencl(result, "clCreateKernel", failure) ||
        !OPENCL(failure, clGetKernelWorkGroupInfo, opencl->kernels[id], opencl->device->facts.id,
                CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL))
        return false;
    opencl->group_items[id] = required[0];
    return true;
}

/* RGBA, because OpenCL does not promise a format with one channel. */
static cl_mem create_image(opencl_queue *opencl, cl_mem buffer, u32 pixels)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc layout = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = pixels, .buffer = buffer};
    cl_int result;
    cl_mem image =
        clCreateImage(opencl->device->context, CL_MEM_READ_ONLY, &format, &layout, NULL, &result);
    return check_opencl(result, "clCreateImage", &opencl->base.failure) ? image : NULL;
}

static void opencl_launch(queue *queue, kernel_id id, u32 groups, const argument *arguments,
                          u32 count)
{
    opencl_queue *opencl = (opencl_queue *)queue;
    send_copies(&opencl->copies);
    if (!opencl->group_items[id] && !create_kernel(opencl, id))
        return;
    cl_mem image = NULL;
    for (u32 i = 0; i < count && !has_failed(&queue->failure); i++) {
        cl_mem memory = arguments[i].handle;
        if (arguments[i].kind == IS_IMAGE)
            memory = image = create_image(opencl, memory, arguments[i].value);
        const bool is_value = arguments[i].kind == IS_VALUE;
        (void)OPENCL(&queue->failure, clSetKernelArg, opencl->kernels[id], i,
                     is_value ? sizeof(u32) : sizeof(cl_mem),
                     is_value ? (const void *)&arguments[i].value : &memory);
    }
    const size_t items = groups * opencl->group_items[id];
    const bool is_pocl = opencl->device->facts.is_pocl;
    if (is_pocl)
        enter_pocl_launch(id, opencl->program, items);
    if (!has_failed(&queue->failure))
        ENQUEUE(queue, clEnqueueNDRangeKernel, opencl->kernels[id], 1, NULL, &items,
                &opencl->group_items[id]);
    if (image || is_pocl)
        (void)queue_finish(queue);
    if (is_pocl)
        leave_pocl_launch(id);
    if (image)
        (void)clReleaseMemObject(image);
}

static void opencl_flush(queue *queue)
{
    (void)OPENCL(&queue->failure, clFlush, in_order(queue));
}

static void opencl_finish(queue *queue)
{
    (void)OPENCL(&queue->failure, clFinish, in_order(queue));
    finish_relay(&((opencl_queue *)queue)->relay);
}

/* An error is left for the finish that follows. NVIDIA's driver reports the events of all queues in
 * the order of their making, so a queue with nothing after its marker would stall behind others. */
static void opencl_pace(queue *queue)
{
    opencl_queue *opencl = (opencl_queue *)queue;
    cl_event earlier = opencl->marker;
    if (clEnqueueMarkerWithWaitList(in_order(queue), 0, NULL, &opencl->marker) != CL_SUCCESS)
        opencl->marker = NULL;
    opencl_flush(queue);
    if (!earlier)
        return;
    cl_int state;
    while (!has_failed(&queue->failure) &&
           clGetEventInfo(earlier, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) ==
               CL_SUCCESS &&
           state > CL_COMPLETE && !*queue->is_cancelled)
        sleep_milliseconds(1);
    (void)clReleaseEvent(earlier);
}

static void release_kernels(opencl_queue *opencl)
{
    for (u32 id = 0; id < KERNEL_COUNT; id++) {
        if (opencl->kernels[id])
            (void)clReleaseKernel(opencl->kernels[id]);
        opencl->kernels[id] = NULL;
        opencl->group_items[id] = 0;
    }
}

void switch_program(queue *queue, const program *program)
{
    opencl_queue *opencl = (opencl_queue *)queue;
    release_kernels(opencl);
    opencl->program = program->handle;
    opencl->copies.launches = opencl->device->facts.is_tested ? IS_RIGHT : IS_UNTRIED;
    queue->traits = program->traits;
}

static void opencl_destroy(queue *queue)
{
    opencl_queue *opencl = (opencl_queue *)queue;
    release_copies(&opencl->copies);
    close_exchange(&opencl->cuda);
    if (is_opencl_forbidden()) {
        free(opencl);
        return;
    }
    unpin_memory(&opencl->staging);
    unpin_memory(&opencl->relay.memory);
    if (opencl->marker)
        (void)clReleaseEvent(opencl->marker);
    release_kernels(opencl);
    (void)clReleaseCommandQueue(opencl->handle);
    free(opencl);
}

queue *create_device_queue(const device *device, const program *program, failure *failure)
{
    static const queue_backend backend = {.allocate = opencl_allocate,
                                          .release = opencl_release,
                                          .staging = opencl_staging,
                                          .write = opencl_write,
                                          .read = opencl_read,
                                          .send = opencl_send,
                                          .fetch = opencl_fetch,
                                          .fill = opencl_fill,
                                          .launch = opencl_launch,
                                          .destroy = opencl_destroy,
                                          .copy = opencl_copy,
                                          .flush = opencl_flush,
                                          .pace = opencl_pace,
                                          .finish = opencl_finish};
    opencl_queue *opencl = allocate(1, sizeof *opencl, failure);
    if (!opencl)
        return NULL;
    cl_int result;
    opencl->handle = clCreateCommandQueue(device->context, device->facts.id, 0, &result);
    if (!check_opencl(result, "clCreateCommandQueue", failure)) {
        free(opencl);
        return NULL;
    }
    opencl->base.backend = &backend;
    opencl->device = device;
    switch_program(&opencl->base, program);
    opencl->copies.queue = &opencl->base;
    opencl->copies.handle = opencl->handle;
    opencl->copies.common = device->copy_queue;
    opencl->copies.relay = &opencl->relay;
    opencl->copies.cuda = &opencl->cuda;
    opencl->cuda = (cuda_exchange){.stream.gpu = device->cuda,
                                   .context = device->context,
                                   .queue = opencl->handle,
                                   .failure = &opencl->base.failure};
    /* Pinning would add a tenth of a second to a command's start. A queue works without it. */
    if (device->is_adopted)
        (void)pin_memory(&opencl->relay.memory, device, opencl->handle, RELAY_BYTES,
                         &(struct failure){0});
    return &opencl->base;
}
