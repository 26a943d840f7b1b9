#include "backend/opencl/discovery.h"

#include "os/drivers.h"

#include <ctype.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PLATFORMS 16U
#define NVIDIA_PLATFORM "NVIDIA CUDA"
#define NVIDIA_VENDOR_ID 0x10DEU
#define NVIDIA_MAJOR_KEY 0x4000U /* its extension for the compute capability */
#define NVIDIA_MINOR_KEY 0x4001U
#define VOLTA 70U
#define HOPPER 90U

static pthread_once_t discovery_once = PTHREAD_ONCE_INIT;
static atomic_bool is_discovered;
static device_facts found[MAX_DEVICES];
static u32 found_count;
static cl_uint platform_count;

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

static bool has_version(const device_facts *facts, const char *version)
{
    const size_t length = strlen(version);
    return strncmp(facts->driver, version, length) == 0 && !isdigit((u8)facts->driver[length]);
}

/* A driver has a compiler for each architecture, so that one must have been tested too. The
 * CPU drivers are those of `make test`, `make test-kernels` and `make test-drivers`. */
static bool is_tested(const device_facts *facts)
{
    const char *distrust = getenv("ST5_UNTESTED");
    if (!has_tested_drivers || (distrust && strcmp(distrust, "1") == 0))
        return false;
    if (strcmp(facts->platform, "Oclgrind") == 0)
        return true;
#ifdef __x86_64__
    if (facts->is_nvidia)
        return facts->nvidia_architecture == HOPPER && has_version(facts, "580");
    if (strcmp(facts->platform, "rusticl") == 0)
        return strstr(facts->name, "llvmpipe") && has_version(facts, "25.0");
    if (facts->is_pocl)
        return !facts->is_gpu && (has_version(facts, "3.1") || has_version(facts, "7.1"));
    if (strcmp(facts->platform, "Intel(R) OpenCL") == 0)
        return !facts->is_gpu && has_version(facts, "2026.22");
#endif
    return false;
}

bool check_driver(const device_facts *facts, failure *failure)
{
    if (strcmp(facts->platform, "rusticl") == 0 && has_version(facts, "22"))
        return FAIL(failure, ST5_ERROR_NO_DEVICE,
                    "Mesa %s does not wait for its kernels to finish: install Mesa 25 or later",
                    facts->driver);
    return true;
}

static u32 nvidia_architecture(cl_device_id id)
{
    cl_uint major = 0;
    cl_uint minor = 0;
    (void)clGetDeviceInfo(id, NVIDIA_MAJOR_KEY, sizeof major, &major, NULL);
    (void)clGetDeviceInfo(id, NVIDIA_MINOR_KEY, sizeof minor, &minor, NULL);
    return 10 * major + minor;
}

bool describe_device(cl_device_id id, device_facts *facts, failure *failure)
{
    cl_platform_id platforms[1];
    cl_device_type type;
    cl_uint vendor;
    cl_bool has_images;
    cl_bool is_unified;
    size_t group_items;
    size_t pixels = 0;
    if (!ASK(CL_DEVICE_PLATFORM, platforms) || !ASK(CL_DEVICE_TYPE, type) ||
        !ASK(CL_DEVICE_VENDOR_ID, vendor) || !ASK(CL_DEVICE_NAME, facts->name) ||
        !ASK(CL_DRIVER_VERSION, facts->driver) || !ASK(CL_DEVICE_HOST_UNIFIED_MEMORY, is_unified) ||
        !ASK(CL_DEVICE_MAX_COMPUTE_UNITS, facts->compute_units) ||
        !ASK(CL_DEVICE_MAX_WORK_GROUP_SIZE, group_items) ||
        !ASK(CL_DEVICE_GLOBAL_MEM_SIZE, facts->memory) ||
        !ASK(CL_DEVICE_LOCAL_MEM_SIZE, facts->local_memory) ||
        !ASK(CL_DEVICE_MAX_MEM_ALLOC_SIZE, facts->max_buffer) ||
        !ASK(CL_DEVICE_IMAGE_SUPPORT, has_images) ||
        (has_images && !ASK(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, pixels)) ||
        !OPENCL(failure, clGetPlatformInfo, platforms[0], CL_PLATFORM_NAME, sizeof facts->platform,
                facts->platform, NULL))
        return false;
    facts->id = id;
    facts->is_gpu = (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR)) != 0;
    facts->is_nvidia = vendor == NVIDIA_VENDOR_ID && strstr(facts->platform, NVIDIA_PLATFORM);
    facts->nvidia_architecture = facts->is_nvidia ? nvidia_architecture(id) : 0;
    facts->has_match_any = facts->nvidia_architecture >= VOLTA;
    facts->shares_host_memory = is_unified || !facts->is_gpu;
    facts->is_pocl = strstr(facts->platform, "Portable Computing Language") != NULL;
    facts->max_group_items = (u32)min_u64(group_items, UINT32_MAX);
    facts->image_pixels = pixels;
    facts->is_tested = is_tested(facts);
    return true;
}

/* Some loaders cut this list apart inside the environment, which would hide all drivers but the
 * first from the programs that this process starts. */
static void list_platforms(cl_platform_id platforms[MAX_PLATFORMS])
{
    char *names = getenv("OCL_ICD_FILENAMES");
    const size_t length = names ? strlen(names) : 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (size_t i = 0; i < length; i++)
        if (names[i] == '\0')
            names[i] = ':';
    platform_count = min_u32(platform_count, MAX_PLATFORMS - 1);
}

static void add_unlisted_platform(cl_platform_id platforms[MAX_PLATFORMS])
{
    for (u32 i = 0; i < platform_count; i++) {
        char name[256] = "";
        (void)clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strstr(name, NVIDIA_PLATFORM))
            return;
    }
    platforms[platform_count] = find_unlisted_platform();
    platform_count += platforms[platform_count] != NULL;
}

/* A platform or device that cannot answer is left out, as if it were not installed. */
static void discover_once(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    save_signals();
    list_platforms(platforms);
    add_unlisted_platform(platforms);
    restore_signals();
    for (u32 i = 0; i < platform_count; i++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        save_signals();
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) !=
            CL_SUCCESS)
            count = 0;
        for (u32 k = 0; k < min_u32(count, MAX_DEVICES) && found_count < MAX_DEVICES; k++) {
            failure ignored = {0};
            found_count += describe_device(ids[k], &found[found_count], &ignored);
        }
        restore_signals();
    }
    is_discovered = true;
}

u32 discover_devices(const device_facts **devices, failure *failure)
{
    *devices = found;
    if (!load_opencl(failure))
        return 0;
    pthread_once(&discovery_once, discover_once);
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

bool may_have_gpu(void)
{
    if (is_opencl_forbidden())
        return false;
    if (is_discovered) {
        bool has_gpu = false;
        for (u32 number = 0; number < found_count; number++)
            has_gpu |= found[number].is_gpu;
        return has_gpu;
    }
    return getenv("OCL_ICD_VENDORS") || getenv("OCL_ICD_FILENAMES") || may_have_gpu_driver();
}
