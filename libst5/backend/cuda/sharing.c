#include "backend/cuda/sharing.h"

#include "backend/cuda/stream.h"
#include "os/drivers.h"

#include <stdlib.h>
#include <string.h>

#define EXTENSION "cl_khr_external_memory_opaque_fd"
#define DESCRIPTOR_PROPERTY 0x2060U
#define IMPORT_CALL_PLACE 146U

static cuda_allocation kind_of_memory(const cuda_gpu *gpu)
{
    return (cuda_allocation){.type = CUDA_RESIDENT,
                             .handle_types = CUDA_EXPORTS_DESCRIPTOR,
                             .location = {CUDA_ON_DEVICE, gpu->ordinal}};
}

static bool map_memory(shared_buffer *shared, const cuda_gpu *gpu, u64 memory, failure *failure)
{
    const cuda_access access = {{CUDA_ON_DEVICE, gpu->ordinal}, CUDA_READ_WRITE};
    return CUDA(failure, cuMemAddressReserve, &shared->address, shared->size, 0, 0, 0) &&
           CUDA(failure, cuMemMap, shared->address, shared->size, 0, memory, 0) &&
           CUDA(failure, cuMemSetAccess, shared->address, shared->size, &access, 1);
}

static bool import_memory(shared_buffer *shared, const cuda_gpu *gpu, cl_context context,
                          u64 memory, failure *failure)
{
    int descriptor;
    if (!CUDA(failure, cuMemExportToShareableHandle, &descriptor, memory, CUDA_EXPORTS_DESCRIPTOR,
              0))
        return false;
    const cl_ulong properties[] = {DESCRIPTOR_PROPERTY, (cl_ulong)descriptor, 0};
    cl_int result;
    shared->handle =
        gpu->import(context, properties, CL_MEM_READ_WRITE, shared->size, NULL, &result);
    if (result != CL_SUCCESS)
        close_exported_memory(descriptor);
    return check_opencl(result, "clCreateBufferWithProperties", failure);
}

bool create_shared(shared_buffer *shared, const cuda_gpu *gpu, cl_context context,
                   cl_command_queue queue, size_t size, failure *failure)
{
    const cuda_allocation kind = kind_of_memory(gpu);
    *shared = (shared_buffer){.size = round_up(size, gpu->granule)};
    if (!enter_gpu(gpu, failure))
        return false;
    u64 memory;
    bool is_made = CUDA(failure, cuMemCreate, &memory, shared->size, &kind, 0);
    if (is_made) {
        is_made = map_memory(shared, gpu, memory, failure) &&
                  import_memory(shared, gpu, context, memory, failure) &&
                  take_from_cuda(gpu, queue, shared->handle, failure);
        (void)cuda.cuMemRelease(memory); /* the mapping and the import keep it */
    }
    leave_gpu();
    if (!is_made)
        destroy_shared(shared, gpu, queue);
    return is_made;
}

void destroy_shared(const shared_buffer *shared, const cuda_gpu *gpu, cl_command_queue queue)
{
    /* NVIDIA's driver never frees a buffer that is released while OpenCL holds it. */
    if (shared->handle) {
        (void)lend_to_cuda(gpu, queue, shared->handle, &(failure){0});
        (void)clReleaseMemObject(shared->handle);
    }
    if (shared->address && enter_gpu(gpu, &(failure){0})) {
        (void)cuda.cuMemUnmap(shared->address, shared->size);
        (void)cuda.cuMemAddressFree(shared->address, shared->size);
        leave_gpu();
    }
}

bool lend_to_cuda(const cuda_gpu *gpu, cl_command_queue queue, cl_mem buffer, failure *failure)
{
    return check_opencl(gpu->release(queue, 1, &buffer, 0, NULL, NULL),
                        "clEnqueueReleaseExternalMemObjectsKHR", failure) &&
           OPENCL(failure, clFinish, queue);
}

bool take_from_cuda(const cuda_gpu *gpu, cl_command_queue queue, cl_mem buffer, failure *failure)
{
    return check_opencl(gpu->acquire(queue, 1, &buffer, 0, NULL, NULL),
                        "clEnqueueAcquireExternalMemObjectsKHR", failure);
}

static bool has_extension(cl_device_id id)
{
    size_t size = 0;
    (void)clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    char *names = calloc(size + 1, 1);
    const bool has_it = names && !clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, size, names, NULL) &&
                        strstr(names, EXTENSION);
    free(names);
    return has_it;
}

static bool find_calls(cuda_gpu *gpu, cl_device_id id)
{
    const cuda_allocation kind = kind_of_memory(gpu);
    cl_platform_id platform;
    if (!has_extension(id) ||
        clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL))
        return false;
    gpu->import = find_later_call(platform, "clCreateBufferWithProperties", IMPORT_CALL_PLACE);
    gpu->acquire =
        clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueAcquireExternalMemObjectsKHR");
    gpu->release =
        clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueReleaseExternalMemObjectsKHR");
    return gpu->import && gpu->acquire && gpu->release &&
           !cuda.cuMemGetAllocationGranularity(&gpu->granule, &kind, 0);
}

/* OpenCL writes some bytes, CUDA moves them, and OpenCL reads them in their new place. */
static bool passes_bytes(const shared_buffer *shared, const cuda_gpu *gpu, cl_command_queue queue,
                         failure *failure)
{
    static const char sent[] = "seen by both drivers";
    char got[sizeof sent] = "";
    const size_t place = shared->size - sizeof sent;
    cuda_stream stream = {.gpu = gpu};
    if (OPENCL(failure, clEnqueueWriteBuffer, queue, shared->handle, CL_TRUE, 0, sizeof sent, sent,
               0, NULL, NULL) &&
        lend_to_cuda(gpu, queue, shared->handle, failure)) {
        start_cuda_copy(&stream, shared->address + place, shared->address, sizeof sent, failure);
        if (finish_cuda_copies(&stream, failure) &&
            take_from_cuda(gpu, queue, shared->handle, failure))
            (void)OPENCL(failure, clEnqueueReadBuffer, queue, shared->handle, CL_TRUE, place,
                         sizeof got, got, 0, NULL, NULL);
    }
    close_cuda_stream(&stream);
    return memcmp(sent, got, sizeof sent) == 0;
}

bool try_sharing(cuda_gpu *gpu, const device *twin, failure *failure)
{
    struct failure problem = {0};
    shared_buffer shared;
    if (find_calls(gpu, twin->facts.id) &&
        create_shared(&shared, gpu, twin->context, twin->queue, 1, &problem)) {
        gpu->can_share = passes_bytes(&shared, gpu, twin->queue, &problem);
        destroy_shared(&shared, gpu, twin->queue);
    }
    return problem.status != ST5_ERROR_MEMORY ||
           FAIL(failure, problem.status, "%s", problem.detail);
}
