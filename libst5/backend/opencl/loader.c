#include "backend/opencl/loader.h"

#include "os/drivers.h"
#include "os/fork.h"
#include "os/library.h"

#include <pthread.h>

opencl_calls opencl_table;

static pthread_once_t load_once = PTHREAD_ONCE_INIT;
static failure load_failure;
static bool is_forked;

static void note_fork(void)
{
    is_forked = true;
}

static void *find_call(void *library, const char *name)
{
    void *call = find_function(library, name);
    if (!call)
        record_failure(&load_failure, ST5_ERROR_NO_DEVICE,
                       "the OpenCL loader lacks %s: install one for OpenCL 1.2 or later", name);
    return call;
}

static void load(void)
{
    /* A library that the program linked or preloaded comes first: its queues belong to that one. */
    void *library = linked_library("clGetPlatformIDs");
    const char *problem = NULL;
    if (!library)
        library = open_library(opencl_loader_name, &problem);
    if (!library) {
        record_failure(&load_failure, ST5_ERROR_NO_DEVICE,
                       "no OpenCL loader: install ocl-icd-libopencl1 (%s)", problem);
        return;
    }
#define FIND_CALL(name) opencl_table.name = (__typeof__(name) *)find_call(library, #name);
    OPENCL_CALLS(FIND_CALL)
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
