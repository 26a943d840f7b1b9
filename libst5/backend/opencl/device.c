#include "backend/opencl/discovery.h"

#include "backend/cuda/gpu.h"
#include "os/drivers.h"

#include <stdatomic.h>
#include <stdlib.h>

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static device *devices;
static atomic_uint started_gpus;

static void release_device(device *device)
{
    while (device->programs) {
        program *built = device->programs;
        device->programs = built->next;
        if (built->handle)
            (void)clReleaseProgram(built->handle);
        free(built);
    }
    if (device->copy_queue)
        (void)clReleaseCommandQueue(device->copy_queue);
    if (device->queue)
        (void)clReleaseCommandQueue(device->queue);
    if (device->context)
        (void)clReleaseContext(device->context);
    pthread_mutex_destroy(&device->programs_lock);
    free(device);
}

static bool create_context(device *device, failure *failure)
{
    cl_int result;
    cl_device_id id = device->facts.id;
    save_signals();
    device->context = clCreateContext(NULL, 1, &id, NULL, NULL, &result);
    restore_signals();
    if (!check_opencl(result, "clCreateContext", failure))
        return false;
    device->queue = clCreateCommandQueue(device->context, device->facts.id, 0, &result);
    return check_opencl(result, "clCreateCommandQueue", failure);
}

static bool retain_context(device *device, cl_command_queue queue, failure *failure)
{
    cl_context context;
    if (!OPENCL(failure, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                &context, NULL))
        return false;
    (void)clRetainContext(context);
    (void)clRetainCommandQueue(queue);
    device->context = context;
    device->queue = queue;
    if (device->facts.is_tested || device->cuda)
        return true;
    cl_int result;
    device->copy_queue = clCreateCommandQueue(context, device->facts.id, 0, &result);
    return check_opencl(result, "clCreateCommandQueue", failure);
}

static device *add_device(const device_facts *facts, cl_command_queue queue, cuda_gpu *gpu,
                          failure *failure)
{
    device *added = allocate(1, sizeof *added, failure);
    if (!added)
        return NULL;
    *added = (device){.facts = *facts,
                      .cuda = gpu,
                      .programs_lock = PTHREAD_MUTEX_INITIALIZER,
                      .is_adopted = queue != NULL,
                      .next = devices};
    if (queue ? !retain_context(added, queue, failure) : !create_context(added, failure)) {
        release_device(added);
        return NULL;
    }
    devices = added;
    return added;
}

static void count_started_gpus(void)
{
    u32 count = 0;
    for (const device *each = devices; each; each = each->next)
        count += each->facts.is_gpu && !each->is_adopted;
    started_gpus = count;
}

static bool is_same(const device *device, const device_facts *facts, cl_command_queue queue,
                    const cuda_gpu *gpu)
{
    if (gpu || device->cuda)
        return device->cuda == gpu;
    return queue ? device->queue == queue : !device->is_adopted && device->facts.id == facts->id;
}

/* `queue` is the caller's, or NULL for a cl_context of our own. */
static device *use_device(const device_facts *facts, cl_command_queue queue, cuda_gpu *gpu,
                          failure *failure)
{
    if (!check_driver(facts, failure))
        return NULL;
    pthread_mutex_lock(&devices_lock);
    device *used = devices;
    while (used && !is_same(used, facts, queue, gpu))
        used = used->next;
    if (!used)
        used = add_device(facts, queue, gpu, failure);
    if (used)
        used->users++;
    count_started_gpus();
    pthread_mutex_unlock(&devices_lock);
    return used;
}

device *open_device(const device_facts *facts, failure *failure)
{
    return load_opencl(failure) ? use_device(facts, NULL, NULL, failure) : NULL;
}

device *adopt_device(void *queue, failure *failure)
{
    cl_device_id id;
    device_facts facts;
    if (!load_opencl(failure) ||
        !OPENCL(failure, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id,
                NULL) ||
        !describe_device(id, &facts, failure))
        return NULL;
    return use_device(&facts, queue, NULL, failure);
}

device *adopt_twin(const device *twin, cuda_gpu *gpu, failure *failure)
{
    return use_device(&twin->facts, twin->queue, gpu, failure);
}

device *share_device(device *device)
{
    pthread_mutex_lock(&devices_lock);
    device->users++;
    pthread_mutex_unlock(&devices_lock);
    return device;
}

void close_device(device *device)
{
    if (!device || is_opencl_forbidden())
        return;
    pthread_mutex_lock(&devices_lock);
    if (--device->users == 0) {
        struct device **link = &devices;
        while (*link != device)
            link = &(*link)->next;
        *link = device->next;
        count_started_gpus();
        release_device(device);
    }
    pthread_mutex_unlock(&devices_lock);
}

bool is_any_gpu_started(void)
{
    return started_gpus > 0 && !is_opencl_forbidden();
}

u64 device_memory(const device *device)
{
    return device->cuda ? free_cuda_memory(device->cuda) + device->cuda->held_bytes
                        : device->facts.memory;
}

bool check_span(const device *device, device_span span, failure *failure)
{
    size_t size;
    cl_context owner;
    cl_mem buffer = (cl_mem)span.buffer;
    if (span.size == 0)
        return true;
    if (device->cuda)
        return check_cuda_span(device->cuda, span, failure);
    if (!buffer)
        return FAIL(failure, ST5_ERROR_ARGUMENT, "a buffer is NULL");
    if (!OPENCL(failure, clGetMemObjectInfo, buffer, CL_MEM_SIZE, sizeof size, &size, NULL) ||
        !OPENCL(failure, clGetMemObjectInfo, buffer, CL_MEM_CONTEXT, sizeof(cl_context), &owner,
                NULL))
        return false;
    if (owner != device->context)
        return FAIL(failure, ST5_ERROR_ARGUMENT, "a buffer belongs to another cl_context");
    return (span.offset <= size && span.size <= size - span.offset) ||
           FAIL(failure, ST5_ERROR_ARGUMENT, "a span runs past the end of its buffer");
}

bool wait_for_caller(const device *device, void *stream, failure *failure)
{
    return device->cuda ? wait_for_cuda_stream(device->cuda, stream, failure)
                        : OPENCL(failure, clFinish, device->queue);
}

bool pin_memory(pinned *memory, const device *device, void *queue, size_t size, failure *failure)
{
    if (!load_opencl(failure))
        return false;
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
    if (memory->buffer && !is_opencl_forbidden()) {
        (void)clEnqueueUnmapMemObject(memory->queue, memory->buffer, memory->bytes, 0, NULL, NULL);
        (void)clFinish(memory->queue);
        (void)clReleaseMemObject(memory->buffer);
        (void)clReleaseCommandQueue(memory->queue);
    }
    if (memory->buffer)
        *memory = (pinned){0};
}
