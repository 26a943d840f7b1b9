#include "backend/cuda/gpu.h"

#include "backend/cuda/sharing.h"

#include <string.h>

#define UUID_KEY 0x106AU /* of the extension cl_khr_device_uuid */
#define NVIDIA_PCI_BUS_KEY 0x4008U
#define NVIDIA_PCI_DOMAIN_KEY 0x400AU

static pthread_mutex_t gpus_lock = PTHREAD_MUTEX_INITIALIZER;
static cuda_gpu gpus[MAX_DEVICES]; /* one that has a `twin` is complete */

device_buffer *cuda_memory(bool is_host)
{
    static u64 names[2];
    return (device_buffer *)&names[is_host];
}

bool enter_gpu(const cuda_gpu *gpu, failure *failure)
{
    return CUDA(failure, cuCtxPushCurrent_v2, gpu->context);
}

void leave_gpu(void)
{
    void *context;
    (void)cuda.cuCtxPopCurrent_v2(&context);
}

static bool has_same_address(const device_facts *facts, int handle)
{
    int theirs[2];
    cl_uint ours[2];
    return !cuda.cuDeviceGetAttribute(&theirs[0], CUDA_PCI_DOMAIN, handle) &&
           !cuda.cuDeviceGetAttribute(&theirs[1], CUDA_PCI_BUS, handle) &&
           !clGetDeviceInfo(facts->id, NVIDIA_PCI_DOMAIN_KEY, sizeof *ours, &ours[0], NULL) &&
           !clGetDeviceInfo(facts->id, NVIDIA_PCI_BUS_KEY, sizeof *ours, &ours[1], NULL) &&
           memcmp(theirs, ours, sizeof ours) == 0;
}

static bool is_twin(const device_facts *facts, int handle)
{
    u8 theirs[16];
    u8 ours[16];
    if (cuda.cuDeviceGetUuid(theirs, handle) ||
        clGetDeviceInfo(facts->id, UUID_KEY, sizeof ours, ours, NULL))
        return has_same_address(facts, handle);
    return memcmp(theirs, ours, sizeof ours) == 0;
}

/* The two drivers number their devices differently. */
static const device_facts *find_twin(int ordinal, int handle, failure *failure)
{
    const device_facts *facts;
    const device_facts *twin = NULL;
    u32 twins = 0;
    for (u32 number = discover_devices(&facts, failure); number-- > 0;)
        if (is_twin(&facts[number], handle)) {
            twin = &facts[number];
            twins++;
        }
    if (twins != 1)
        record_failure(failure, ST5_ERROR_NO_DEVICE, "CUDA's device %d %s", ordinal,
                       twins ? "cannot be told from another in OpenCL: update the driver"
                             : "is not an OpenCL device: install NVIDIA's OpenCL driver");
    return twins == 1 ? twin : NULL;
}

static bool start_gpu(cuda_gpu *gpu, int ordinal, failure *failure)
{
    int handle;
    if (!CUDA(failure, cuDeviceGet, &handle, ordinal))
        return false;
    const device_facts *facts = find_twin(ordinal, handle, failure);
    if (!facts ||
        (!gpu->context && !CUDA(failure, cuDevicePrimaryCtxRetain, &gpu->context, handle)))
        return false;
    gpu->ordinal = ordinal;
    gpu->is_tested = facts->is_tested;
    device *twin = open_device(facts, failure);
    if (twin && try_sharing(gpu, twin, failure))
        gpu->twin = twin;
    else
        close_device(twin);
    return gpu->twin != NULL;
}

device *open_cuda_device(int ordinal, failure *failure)
{
    int count;
    if (is_opencl_forbidden()) {
        record_failure(failure, ST5_ERROR_NO_DEVICE, "a forked child cannot use its parent's GPU");
        return NULL;
    }
    if (!load_cuda(failure) || !CUDA(failure, cuDeviceGetCount, &count))
        return NULL;
    if ((u32)ordinal >= min_u32((u32)count, MAX_DEVICES)) {
        record_failure(failure, ST5_ERROR_NO_DEVICE, "CUDA has no device %d; the last is %d",
                       ordinal, count - 1);
        return NULL;
    }
    cuda_gpu *gpu = &gpus[ordinal];
    pthread_mutex_lock(&gpus_lock);
    const bool is_started = gpu->twin || start_gpu(gpu, ordinal, failure);
    pthread_mutex_unlock(&gpus_lock);
    return is_started ? adopt_twin(gpu->twin, gpu, failure) : NULL;
}

bool is_cuda_device(const device *device, int ordinal)
{
    return device && device->cuda && device->cuda->ordinal == ordinal;
}

typedef struct whereabouts {
    u32 type;
    u32 is_managed; /* then the host and every GPU can reach it */
    int ordinal;
} whereabouts;

static bool locate(cuda_address address, whereabouts *found, failure *failure)
{
    int attributes[] = {CUDA_MEMORY_TYPE, CUDA_IS_MANAGED, CUDA_DEVICE_ORDINAL};
    void *values[] = {&found->type, &found->is_managed, &found->ordinal};
    *found = (whereabouts){0};
    return CUDA(failure, cuPointerGetAttributes, COUNT_OF(values), attributes, values, address);
}

static bool check_ends(const cuda_gpu *gpu, device_span span, failure *failure)
{
    whereabouts first;
    whereabouts last;
    if (!locate(span.offset, &first, failure))
        return false;
    if (first.is_managed)
        return true;
    if (span.buffer == cuda_memory(true))
        return first.type != CUDA_DEVICE_MEMORY ||
               FAIL(failure, ST5_ERROR_ARGUMENT, "a span on the host points into a GPU's memory");
    if (first.type != CUDA_DEVICE_MEMORY)
        return FAIL(failure, ST5_ERROR_ARGUMENT, "a span on the GPU points into the host's memory");
    if (first.ordinal != gpu->ordinal)
        return FAIL(failure, ST5_ERROR_ARGUMENT, "a span lies on GPU %d, but GPU %d is attached",
                    first.ordinal, gpu->ordinal);
    return locate(span.offset + span.size - 1, &last, failure) &&
           (memcmp(&first, &last, sizeof last) == 0 ||
            FAIL(failure, ST5_ERROR_ARGUMENT, "a span runs past the end of its buffer"));
}

bool check_cuda_span(const cuda_gpu *gpu, device_span span, failure *failure)
{
    if (!span.offset)
        return FAIL(failure, ST5_ERROR_ARGUMENT, "a buffer is NULL");
    if (span.size > SIZE_MAX - span.offset)
        return FAIL(failure, ST5_ERROR_ARGUMENT, "a span runs past the end of its buffer");
    if (!enter_gpu(gpu, failure))
        return false;
    const bool is_sound = check_ends(gpu, span, failure);
    leave_gpu();
    return is_sound;
}

bool wait_for_cuda_stream(const cuda_gpu *gpu, void *stream, failure *failure)
{
    int is_capturing = 0;
    if (!enter_gpu(gpu, failure))
        return false;
    /* A wait would spoil the capture. */
    const bool has_waited = CUDA(failure, cuStreamIsCapturing, stream, &is_capturing) &&
                            (!is_capturing || FAIL(failure, ST5_ERROR_ARGUMENT,
                                                   "the stream is being captured into a graph")) &&
                            CUDA(failure, cuStreamSynchronize, stream);
    leave_gpu();
    return has_waited;
}

u64 free_cuda_memory(const cuda_gpu *gpu)
{
    size_t free_bytes = 0;
    size_t total;
    if (enter_gpu(gpu, &(failure){0})) {
        (void)cuda.cuMemGetInfo_v2(&free_bytes, &total);
        leave_gpu();
    }
    return free_bytes;
}
