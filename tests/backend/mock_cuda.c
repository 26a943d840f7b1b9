/* A stand-in for CUDA's driver, which also makes PoCL the twin of its device 0. Device 1 has no
 * twin. It is stricter than the real one: a GPU's addresses cannot be dereferenced, a copy happens
 * only when its stream is awaited, and a shared buffer has its bytes only on the side that holds
 * it.
 *
 * MOCK_CUDA may hold these words: "unshared" (OpenCL imports nothing), "blind" (it imports, but
 * sees other memory), "pci" (it knows no UUID), "spent" (no descriptor is left), "capturing" (every
 * stream is). MOCK_CUDA_MIB is the size of the GPU's memory. */
#include "backend/cuda/driver.h"
#include "base/numbers.h"

#pragma GCC visibility push(default)
#include "st5_opencl.h"
#pragma GCC visibility pop

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define GPU_BIT ((cuda_address)1 << 62)
#define GRANULE (64 * KIB)
#define MAX_BLOCKS 4096U
#define MAX_COPIES 16384U

enum { INVALID_CONTEXT = 201, INVALID_DEVICE = 101 };

typedef struct block {
    u8 *bytes;
    size_t size;
    cl_mem import;  /* for these, `bytes` is CUDA's view */
    u8 *other_view; /* OpenCL's */
    int ordinal;
    bool is_acquired;
} block;

typedef struct stream {
    u32 count;
    struct {
        void *to;
        const void *from;
        size_t size;
    } copies[MAX_COPIES];
} stream;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards these three */
static block blocks[MAX_BLOCKS];
static size_t used_bytes;
static stream default_stream;

static int contexts[2] = {0, 1};
static _Thread_local int *context_stack[8];
static _Thread_local u32 depth;
static _Thread_local block *newest;

#pragma GCC visibility push(default)
#define DECLARE_CALL(name, ...) cuda_result name(__VA_ARGS__);
CUDA_CALLS(DECLARE_CALL)
copy_list_fn cuMemcpyBatchAsync;
cuda_result cuMemAlloc_v2(cuda_address *address, size_t size);
cuda_result cuMemFree_v2(cuda_address address);
cuda_result cuCtxGetCurrent(void **context);
cl_mem clCreateBufferWithProperties(cl_context context, const cl_ulong *properties,
                                    cl_mem_flags flags, size_t size, void *bytes, cl_int *result);
extern _Atomic u32 mock_cuda_imports;
_Atomic u32 mock_cuda_imports;

static bool is_set(const char *word)
{
    const char *words = getenv("MOCK_CUDA");
    return words && strstr(words, word);
}

static size_t total_bytes(void)
{
    const char *text = getenv("MOCK_CUDA_MIB");
    return (text ? strtoull(text, NULL, 10) : 4096) * MIB;
}

static u8 *pointer(cuda_address address)
{
    return (u8 *)(uintptr_t)(address & ~GPU_BIT); // NOLINT(performance-no-int-to-ptr)
}

static block *block_at(cuda_address address)
{
    block *found = NULL;
    pthread_mutex_lock(&lock);
    for (block *each = blocks; address & GPU_BIT && !found && each < blocks + MAX_BLOCKS; each++)
        found = (uintptr_t)pointer(address) - (uintptr_t)each->bytes < each->size ? each : NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

cuda_result cuInit(u32 flags)
{
    return flags ? CUDA_INVALID_VALUE : 0;
}

cuda_result cuGetErrorString(cuda_result result, const char **text)
{
    *text = result == INVALID_CONTEXT ? "invalid device context" : "invalid argument";
    return 0;
}

cuda_result cuDeviceGetCount(int *count)
{
    *count = COUNT_OF(contexts);
    return 0;
}

cuda_result cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return (u32)ordinal < COUNT_OF(contexts) ? 0 : INVALID_DEVICE;
}

cuda_result cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == CUDA_PCI_BUS ? 7 + device : 0;
    return 0;
}

cuda_result cuDeviceGetUuid(u8 uuid[16], int device)
{
    memset(uuid, 7 + device, 16);
    return 0;
}

cuda_result cuDevicePrimaryCtxRetain(void **context, int device)
{
    *context = &contexts[device];
    return 0;
}

cuda_result cuCtxPushCurrent_v2(void *context)
{
    if (!context || depth == COUNT_OF(context_stack))
        abort();
    context_stack[depth++] = context;
    return 0;
}

cuda_result cuCtxPopCurrent_v2(void **context)
{
    if (depth == 0)
        abort();
    *context = context_stack[--depth];
    return 0;
}

cuda_result cuCtxGetCurrent(void **context)
{
    *context = depth ? context_stack[depth - 1] : NULL;
    return 0;
}

cuda_result cuMemGetInfo_v2(size_t *free, size_t *total)
{
    pthread_mutex_lock(&lock);
    *total = total_bytes();
    *free = *total - used_bytes;
    pthread_mutex_unlock(&lock);
    return depth ? 0 : INVALID_CONTEXT;
}

/* Untouched pages cost nothing, so a test can fill the GPU. A page after each stays unused. */
static u8 *map_bytes(size_t size)
{
    return mmap(NULL, size + GRANULE, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* With "packed", small allocations touch, as NVIDIA's do. They cannot be freed. */
static u8 *place_bytes(size_t size)
{
    static _Alignas(512) u8 arena[MIB];
    static size_t taken;
    if (!is_set("packed") || size >= GRANULE || size > sizeof arena - taken)
        return map_bytes(size);
    taken += round_up(size, 512);
    return arena + taken - round_up(size, 512);
}

cuda_result cuMemAlloc_v2(cuda_address *address, size_t size)
{
    if (!depth)
        return INVALID_CONTEXT;
    pthread_mutex_lock(&lock);
    const bool has_room = size <= total_bytes() - used_bytes;
    if (has_room) {
        for (newest = blocks; newest->bytes;)
            newest++;
        *newest =
            (block){.bytes = place_bytes(size), .size = size, .ordinal = *context_stack[depth - 1]};
        *address = (uintptr_t)newest->bytes | GPU_BIT;
        used_bytes += size;
    }
    pthread_mutex_unlock(&lock);
    return has_room ? 0 : CUDA_OUT_OF_MEMORY;
}

cuda_result cuMemFree_v2(cuda_address address)
{
    block *freed = block_at(address);
    if (!freed)
        return CUDA_INVALID_VALUE;
    pthread_mutex_lock(&lock);
    (void)munmap(freed->bytes, freed->size + GRANULE);
    if (freed->other_view)
        (void)munmap(freed->other_view, freed->size + GRANULE);
    used_bytes -= freed->size;
    *freed = (block){0};
    pthread_mutex_unlock(&lock);
    return 0;
}

cuda_result cuMemAllocHost_v2(void **bytes, size_t size)
{
    return !depth ? INVALID_CONTEXT : (*bytes = malloc(size)) ? 0 : CUDA_OUT_OF_MEMORY;
}

cuda_result cuMemFreeHost(void *bytes)
{
    free(bytes);
    return 0;
}

/* The calls that make a shared buffer follow each other on one thread, and work on `newest`. */

cuda_result cuMemGetAllocationGranularity(size_t *size, const cuda_allocation *kind, int option)
{
    *size = GRANULE;
    return kind->type == CUDA_RESIDENT && option == 0 ? 0 : CUDA_INVALID_VALUE;
}

cuda_result cuMemCreate(u64 *memory, size_t size, const cuda_allocation *kind, u64 flags)
{
    return size % GRANULE || flags || kind->handle_types != CUDA_EXPORTS_DESCRIPTOR
               ? CUDA_INVALID_VALUE
               : cuMemAlloc_v2(memory, size);
}

cuda_result cuMemAddressReserve(cuda_address *address, size_t size, size_t alignment,
                                cuda_address wanted, u64 flags)
{
    *address = (uintptr_t)newest->bytes | GPU_BIT;
    return size != newest->size || alignment || wanted || flags ? CUDA_INVALID_VALUE : 0;
}

cuda_result cuMemMap(cuda_address address, size_t size, size_t offset, u64 memory, u64 flags)
{
    return address != memory || size != newest->size || offset || flags ? CUDA_INVALID_VALUE : 0;
}

cuda_result cuMemSetAccess(cuda_address address, size_t size, const cuda_access *access,
                           size_t count)
{
    return block_at(address)->size != size || access->flags != CUDA_READ_WRITE || count != 1;
}

cuda_result cuMemExportToShareableHandle(void *handle, u64 memory, int type, u64 flags)
{
    if (is_set("spent"))
        return CUDA_INVALID_VALUE;
    *(int *)handle = dup(STDERR_FILENO);
    return block_at(memory) != newest || type != CUDA_EXPORTS_DESCRIPTOR || flags;
}

cuda_result cuMemRelease(u64 memory)
{
    return !block_at(memory);
}

cuda_result cuMemUnmap(cuda_address address, size_t size)
{
    return block_at(address)->size != size;
}

cuda_result cuMemAddressFree(cuda_address address, size_t size)
{
    /* As with NVIDIA's driver, one that OpenCL still holds is lost. */
    const block *found = block_at(address);
    return found->size != size || (!found->is_acquired && cuMemFree_v2(address));
}

cuda_result cuPointerGetAttributes(u32 count, int *attributes, void **values, cuda_address address)
{
    const block *found = block_at(address);
    for (u32 i = 0; i < count; i++)
        *(int *)values[i] = attributes[i] == CUDA_MEMORY_TYPE ? (found ? CUDA_DEVICE_MEMORY : 0)
                            : attributes[i] == CUDA_DEVICE_ORDINAL ? (found ? found->ordinal : -2)
                                                                   : 0;
    return 0;
}

static stream *stream_of(void *handle)
{
    return (uintptr_t)handle <= 2 ? &default_stream : handle;
}

cuda_result cuStreamCreate(void **stream, u32 flags)
{
    (void)flags;
    return !depth                                         ? INVALID_CONTEXT
           : (*stream = calloc(1, sizeof(struct stream))) ? 0
                                                          : CUDA_OUT_OF_MEMORY;
}

cuda_result cuStreamDestroy_v2(void *stream)
{
    free(stream);
    return 0;
}

cuda_result cuStreamIsCapturing(void *stream, int *status)
{
    (void)stream;
    *status = is_set("capturing");
    return depth ? 0 : INVALID_CONTEXT;
}

cuda_result cuStreamSynchronize(void *handle)
{
    stream *stream = stream_of(handle);
    pthread_mutex_lock(&lock);
    for (u32 i = 0; i < stream->count; i++)
        memmove(stream->copies[i].to, stream->copies[i].from, stream->copies[i].size);
    stream->count = 0;
    pthread_mutex_unlock(&lock);
    return depth ? 0 : INVALID_CONTEXT;
}

static bool is_in_range(cuda_address address, size_t size)
{
    const block *found = block_at(address);
    return !(address & GPU_BIT) || (found && pointer(address) + size <= found->bytes + found->size);
}

cuda_result cuMemcpyAsync(cuda_address to, cuda_address from, size_t size, void *handle)
{
    stream *stream = stream_of(handle);
    if (!depth)
        return INVALID_CONTEXT;
    if (!is_in_range(to, size) || !is_in_range(from, size))
        return CUDA_INVALID_VALUE;
    if (stream->count == MAX_COPIES)
        (void)cuStreamSynchronize(handle);
    pthread_mutex_lock(&lock);
    stream->copies[stream->count++] =
        (__typeof__(*stream->copies)){pointer(to), pointer(from), size};
    pthread_mutex_unlock(&lock);
    return 0;
}

/* It promises no order. */
cuda_result cuMemcpyBatchAsync(cuda_address *to, cuda_address *from, size_t *sizes, size_t count,
                               cuda_copy_kind *kinds, size_t *firsts, size_t kind_count,
                               size_t *failed, void *handle)
{
    if (count == 0 || kind_count != 1 || *firsts != 0 ||
        kinds->source_order != CUDA_IN_STREAM_ORDER || stream_of(handle) == &default_stream)
        return CUDA_INVALID_VALUE;
    cuda_result result = 0;
    for (*failed = count; !result && *failed > 0;) {
        const size_t i = --*failed;
        result = cuMemcpyAsync(to[i], from[i], sizes[i], handle);
    }
    return result;
}

/* OpenCL's side */

static cl_int answer(const void *bytes, size_t length, size_t capacity, void *to, size_t *size)
{
    if (size)
        *size = length;
    if (to)
        memcpy(to, bytes, min_u64(length, capacity));
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    static const char extension[] = "cl_khr_external_memory_opaque_fd";
    const cl_uint address = param_name == 0x4008 ? 7 : 0;
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    cl_device_type type = 0;
    /* Beside a real GPU, only PoCL's device may be the twin. */
    if (real(device, CL_DEVICE_TYPE, sizeof type, &type, NULL) || !(type & CL_DEVICE_TYPE_CPU))
        return real(device, param_name, param_value_size, param_value, param_value_size_ret);
    u8 uuid[16];
    (void)cuDeviceGetUuid(uuid, 0);
    if (param_name == 0x106A && !is_set("pci"))
        return answer(uuid, sizeof uuid, param_value_size, param_value, param_value_size_ret);
    if (param_name == 0x4008 || param_name == 0x400A)
        return answer(&address, sizeof address, param_value_size, param_value,
                      param_value_size_ret);
    if (param_name == CL_DEVICE_EXTENSIONS && !is_set("unshared"))
        return answer(extension, sizeof extension, param_value_size, param_value,
                      param_value_size_ret);
    return real(device, param_name, param_value_size, param_value, param_value_size_ret);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_ulong *properties,
                                    cl_mem_flags flags, size_t size, void *bytes, cl_int *result)
{
    if (properties[0] != 0x2060 || close((int)properties[1]) != 0 || properties[2] || bytes)
        abort();
    u8 *view = map_bytes(size);
    cl_mem import = clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, size, view, result);
    pthread_mutex_lock(&lock);
    /* An address is free for another import once its buffer is released. */
    for (block *each = blocks; each < blocks + MAX_BLOCKS; each++)
        each->import = each->import == import ? NULL : each->import;
    newest->import = import;
    newest->other_view = view;
    pthread_mutex_unlock(&lock);
    mock_cuda_imports++;
    return import;
}

static cl_int hand_over(cl_command_queue queue, cl_mem buffer, bool to_cuda)
{
    const cl_int result = clFinish(queue);
    pthread_mutex_lock(&lock);
    block *found = blocks;
    while (found->import != buffer)
        found++;
    found->is_acquired = !to_cuda;
    if (!is_set("blind"))
        memcpy(to_cuda ? found->bytes : found->other_view,
               to_cuda ? found->other_view : found->bytes, found->size);
    pthread_mutex_unlock(&lock);
    return result;
}

static cl_int acquire(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                      cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return count != 1 || wait_count || waits || event ? CL_INVALID_VALUE
                                                      : hand_over(queue, *buffers, false);
}

static cl_int release(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                      cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return count != 1 || wait_count || waits || event ? CL_INVALID_VALUE
                                                      : hand_over(queue, *buffers, true);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name)
{
    (void)platform;
    return strcmp(func_name, "clEnqueueAcquireExternalMemObjectsKHR") == 0   ? (void *)acquire
           : strcmp(func_name, "clEnqueueReleaseExternalMemObjectsKHR") == 0 ? (void *)release
                                                                             : NULL;
}
