#include "backend/opencl/loader.h"

#include "os/drivers.h"
#include "os/fork.h"
#include "os/library.h"

#include <pthread.h>
#include <stdlib.h>

opencl_calls opencl_table;

static pthread_once_t load_once = PTHREAD_ONCE_INIT;
static failure load_failure;
static void *loader; /* NULL if the calls go straight to a driver */
static bool is_forked;

static void note_fork(void)
{
    is_forked = true;
}

cl_platform_id find_unlisted_platform(void)
{
    if (!nvidia_opencl_name || getenv("OCL_ICD_VENDORS") || getenv("OCL_ICD_FILENAMES"))
        return NULL;
    const char *problem;
    void *driver = open_library(nvidia_opencl_name, &problem);
    void *(*find_extension)(const char *) =
        driver ? find_function(driver, "clGetExtensionFunctionAddress") : NULL;
    __typeof__(clGetPlatformIDs) *list =
        find_extension ? find_extension("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    return list && list(1, &platform, NULL) == CL_SUCCESS ? platform : NULL;
}

/* Each of a driver's objects starts with the address of its table. */
void *find_later_call(cl_platform_id platform, const char *name, u32 place)
{
    if (loader)
        return find_function(loader, name);
    return platform ? (*(void ***)platform)[place] : NULL;
}

static void *find_call(cl_platform_id platform, const char *name, u32 place)
{
    void *call = find_later_call(platform, name, place);
    if (!call && loader)
        record_failure(&load_failure, ST5_ERROR_NO_DEVICE,
                       "the OpenCL loader lacks %s: install one for OpenCL 1.2 or later", name);
    return call;
}

static cl_int list_no_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    (void)capacity, (void)platforms;
    *count = 0;
    return CL_SUCCESS;
}

static void load(void)
{
    /* A library that the program linked or preloaded comes first: its queues belong to that one. */
    const char *problem = NULL;
    loader = linked_library("clGetPlatformIDs");
    if (!loader)
        loader = open_library(opencl_loader_name, &problem);
    cl_platform_id platform = NULL;
    if (!loader) {
        record_failure(&load_failure, ST5_ERROR_NO_DEVICE,
                       "no OpenCL loader (%s): install one, such as ocl-icd-libopencl1", problem);
        save_signals();
        platform = find_unlisted_platform();
        restore_signals();
        if (!platform)
            return;
        clear_failure(&load_failure);
    }
#define FIND_CALL(name, place)                                                                     \
    opencl_table.name = (__typeof__(name) *)find_call(platform, #name, place);
    OPENCL_CALLS(FIND_CALL)
    if (!loader)
        opencl_table.clGetPlatformIDs = list_no_platforms;
    if (!watch_for_fork(note_fork))
        record_failure(&load_failure, ST5_ERROR_MEMORY, "out of memory");
}

bool load_opencl(failure *failure)
{
    if (is_forked)
        return FAIL(failure, ST5_ERROR_NO_DEVICE,
                    "a forked child cannot use OpenCL once its parent has: use the host");
    pthread_once(&load_once, load);
    return !has_failed(&load_failure) ||
           FAIL(failure, load_failure.status, "%s", load_failure.detail);
}

bool is_opencl_forbidden(void)
{
    return is_forked;
}
