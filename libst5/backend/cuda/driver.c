#include "backend/cuda/driver.h"

#include "os/drivers.h"
#include "os/library.h"

#include <pthread.h>

cuda_calls cuda;

static pthread_once_t load_once = PTHREAD_ONCE_INIT;
static failure load_failure;

static const char *result_text(cuda_result result)
{
    const char *text = NULL;
    return cuda.cuGetErrorString(result, &text) == 0 ? text : "an unknown error";
}

bool check_cuda(cuda_result result, const char *call, failure *failure)
{
    if (result == CUDA_OUT_OF_MEMORY)
        return FAIL(failure, ST5_ERROR_MEMORY, "the GPU is out of memory (in %s)", call);
    return result == 0 ||
           FAIL(failure, ST5_ERROR_DEVICE, "CUDA failed (%s gave: %s)", call, result_text(result));
}

static void *find_call(void *driver, const char *name)
{
    void *call = find_function(driver, name);
    if (!call)
        record_failure(&load_failure, ST5_ERROR_NO_DEVICE,
                       "CUDA's driver lacks %s: install one for CUDA 11 or later", name);
    return call;
}

static void load(void)
{
    const char *problem;
    void *driver = open_library(cuda_driver_name, &problem);
    if (!driver) {
        record_failure(&load_failure, ST5_ERROR_NO_DEVICE, "no CUDA driver (%s)", problem);
        return;
    }
#define FIND_CALL(name, ...) cuda.name = (__typeof__(cuda.name))find_call(driver, #name);
    CUDA_CALLS(FIND_CALL)
    cuda.cuMemcpyBatchAsync = (copy_list_fn *)find_function(driver, "cuMemcpyBatchAsync");
    const cuda_result result = has_failed(&load_failure) ? 0 : cuda.cuInit(0);
    if (result)
        record_failure(&load_failure, ST5_ERROR_NO_DEVICE, "CUDA does not start: %s",
                       result_text(result));
}

bool load_cuda(failure *failure)
{
    pthread_once(&load_once, load);
    return !has_failed(&load_failure) ||
           FAIL(failure, load_failure.status, "%s", load_failure.detail);
}
