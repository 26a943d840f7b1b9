/* Memory on CUDA's first device, through its driver. */
#include "bench.h"

#include <dlfcn.h>

static void *driver;

#define CALL(name, parameters, ...)                                                                \
    do {                                                                                           \
        int(*call) parameters = dlsym(driver, #name); /* NOLINT(bugprone-macro-parentheses) */     \
        if (!call || call(__VA_ARGS__) != 0)                                                       \
            die("%s failed", #name);                                                               \
    } while (0)

bool start_cuda(void)
{
    void *primary;
    if (driver)
        return true;
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        return false;
    CALL(cuInit, (unsigned), 0);
    CALL(cuDevicePrimaryCtxRetain, (void **, int), &primary, 0);
    CALL(cuCtxPushCurrent_v2, (void *), primary);
    return true;
}

u8 *new_tensor(size_t size)
{
    u8 *bytes;
    CALL(cuMemAlloc_v2, (u8 **, size_t), &bytes, size);
    return bytes;
}

void free_tensor(u8 *bytes)
{
    CALL(cuMemFree_v2, (u8 *), bytes);
}

void copy_tensor(u8 *to, const u8 *from, size_t size)
{
    CALL(cuMemcpyAsync, (u8 *, const u8 *, size_t, void *), to, from, size, NULL);
    CALL(cuStreamSynchronize, (void *), NULL);
}
