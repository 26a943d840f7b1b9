#include "backend/opencl/device.h"

#include <stdlib.h>

device *open_device(const device_facts *facts, failure *failure)
{
    device *opened = allocate(1, sizeof *opened, failure);
    if (!opened)
        return NULL;
    opened->facts = *facts;
    cl_int result;
    saved_signals saved;
    save_signals(&saved);
    opened->context = clCreateContext(NULL, 1, &facts->id, NULL, NULL, &result);
    restore_signals(&saved);
    if (check_opencl(result, "clCreateContext", failure)) {
        opened->queue = clCreateCommandQueue(opened->context, facts->id, 0, &result);
        if (check_opencl(result, "clCreateCommandQueue", failure))
            return opened;
    }
    close_device(opened);
    return NULL;
}

device *adopt_device(cl_command_queue queue, failure *failure)
{
    cl_device_id id;
    cl_context context;
    device_facts facts;
    if (!OPENCL(failure, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id,
                NULL) ||
        !OPENCL(failure, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                &context, NULL) ||
        !describe_device(id, &facts, failure))
        return NULL;
    device *adopted = allocate(1, sizeof *adopted, failure);
    if (!adopted)
        return NULL;
    (void)clRetainContext(context);
    (void)clRetainCommandQueue(queue);
    *adopted = (device){.facts = facts, .context = context, .queue = queue};
    return adopted;
}

void close_device(device *device)
{
    if (!device)
        return;
    while (device->programs) {
        program *built = device->programs;
        device->programs = built->next;
        (void)clReleaseProgram(built->handle);
        free(built);
    }
    if (device->queue)
        (void)clReleaseCommandQueue(device->queue);
    if (device->context)
        (void)clReleaseContext(device->context);
    free(device);
}

bool pin_memory(pinned *memory, const device *device, cl_command_queue queue, size_t size,
                failure *failure)
{
    cl_int result;
    cl_mem buffer = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, size, NULL, &result);
    if (!check_opencl(result, "clCreateBuffer", failure))
        return false;
    u8 *bytes = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0,
                                   NULL, NULL, &result);
    if (!check_opencl(result, "clEnqueueMapBuffer", failure)) {
        (void)clReleaseMemObject(buffer);
        return false;
    }
    (void)clRetainCommandQueue(queue);
    *memory = (pinned){bytes, size, buffer, queue};
    return true;
}

void unpin_memory(pinned *memory)
{
    if (!memory->buffer)
        return;
    (void)clEnqueueUnmapMemObject(memory->queue, memory->buffer, memory->bytes, 0, NULL, NULL);
    (void)clFinish(memory->queue);
    (void)clReleaseMemObject(memory->buffer);
    (void)clReleaseCommandQueue(memory->queue);
    *memory = (pinned){0};
}
