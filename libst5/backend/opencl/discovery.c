#include "backend/opencl/discovery.h"

#include <pthread.h>
#include <string.h>

#define MAX_PLATFORMS 16U
#define NVIDIA_VENDOR_ID 0x10DEU

static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t discovery_once = PTHREAD_ONCE_INIT;
static device_facts found[MAX_DEVICES];
static u32 found_count;
static cl_uint platform_count;

void save_signals(saved_signals *saved)
{
    /* Threads that a driver starts meanwhile inherit the full mask. */
    sigset_t all;
    sigfillset(&all);
    pthread_mutex_lock(&signals_lock);
    pthread_sigmask(SIG_SETMASK, &all, &saved->mask);
    (void)sigaltstack(NULL, &saved->stack);
    memset(saved->actions, 0, sizeof saved->actions);
    for (int number = 1; number < NSIG; number++)
        (void)sigaction(number, NULL, &saved->actions[number]);
}

void restore_signals(const saved_signals *saved)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != saved->actions[number].sa_handler)
            (void)sigaction(number, &saved->actions[number], NULL);
    }
    (void)sigaltstack(&saved->stack, NULL);
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
    pthread_mutex_unlock(&signals_lock);
}

bool check_opencl(cl_int result, const char *call, failure *failure)
{
    if (result == CL_SUCCESS)
        return true;
    if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_RESOURCES ||
        result == CL_OUT_OF_HOST_MEMORY || result == CL_INVALID_BUFFER_SIZE)
        return FAIL(failure, ST5_ERROR_MEMORY, "the device is out of memory (%s gave %d)", call,
                    result);
    return FAIL(failure, ST5_ERROR_DEVICE, "the device failed (%s gave %d)", call, result);
}

#define ASK(key, answer) OPENCL(failure, clGetDeviceInfo, id, key, sizeof(answer), &(answer), NULL)

bool describe_device(cl_device_id id, device_facts *facts, failure *failure)
{
    cl_platform_id platforms[1];
    cl_device_type type;
    cl_uint vendor;
    cl_bool has_images;
    size_t group_items;
    size_t pixels = 0;
    if (!ASK(CL_DEVICE_PLATFORM, platforms) || !ASK(CL_DEVICE_TYPE, type) ||
        !ASK(CL_DEVICE_VENDOR_ID, vendor) || !ASK(CL_DEVICE_NAME, facts->name) ||
        !ASK(CL_DEVICE_MAX_WORK_GROUP_SIZE, group_items) ||
        !ASK(CL_DEVICE_GLOBAL_MEM_SIZE, facts->memory) ||
        !ASK(CL_DEVICE_MAX_MEM_ALLOC_SIZE, facts->max_buffer) ||
        !ASK(CL_DEVICE_IMAGE_SUPPORT, has_images) ||
        (has_images && !ASK(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, pixels)) ||
        !OPENCL(failure, clGetPlatformInfo, platforms[0], CL_PLATFORM_NAME, sizeof facts->platform,
                facts->platform, NULL))
        return false;
    facts->id = id;
    facts->is_gpu = (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR)) != 0;
    facts->is_nvidia = vendor == NVIDIA_VENDOR_ID && strstr(facts->platform, "NVIDIA CUDA");
    facts->is_pocl = strstr(facts->platform, "Portable Computing Language") != NULL;
    facts->max_group_items = (u32)min_u64(group_items, UINT32_MAX);
    facts->image_pixels = pixels;
    return true;
}

/* A platform or device that cannot answer is left out, as if it were not installed. */
static void discover_once(void)
{
    saved_signals saved;
    cl_platform_id platforms[MAX_PLATFORMS];
    save_signals(&saved);
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (u32 i = 0; i < min_u32(platform_count, MAX_PLATFORMS); i++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (u32 k = 0; k < min_u32(count, MAX_DEVICES) && found_count < MAX_DEVICES; k++) {
            failure ignored = {0};
            found_count += describe_device(ids[k], &found[found_count], &ignored);
        }
    }
    restore_signals(&saved);
}

u32 discover_devices(const device_facts **devices, failure *failure)
{
    pthread_once(&discovery_once, discover_once);
    *devices = found;
    if (platform_count == 0)
        record_failure(failure, ST5_ERROR_NO_DEVICE,
                       "no OpenCL driver: install your GPU's OpenCL driver, or PoCL "
                       "(pocl-opencl-icd) for the CPU");
    else if (found_count == 0)
        record_failure(failure, ST5_ERROR_NO_DEVICE,
                       "the OpenCL drivers offer no device; PoCL offers none if it cannot create "
                       "its cache: set POCL_CACHE_DIR to a writable folder");
    return found_count;
}
