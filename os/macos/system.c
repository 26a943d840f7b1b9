/* The small interfaces that the library needs. */
#include "os/drivers.h"
#include "os/limits.h"
#include "os/pages.h"

#include <stdlib.h>
#include <sys/sysctl.h>
#include <unistd.h>

#define CACHE_LINE 128

const char *const opencl_loader_name = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
const char *const cuda_driver_name = "libcuda.dylib";

system_limits find_system_limits(const char *root)
{
    (void)root;
    return (system_limits){(uint32_t)sysconf(_SC_NPROCESSORS_ONLN),
                           (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE)};
}

static bool has_feature(const char *name)
{
    int value = 0;
    return sysctlbyname(name, &value, &(size_t){sizeof value}, NULL, 0) == 0 && value;
}

bool cpu_has_avx2(void)
{
    return has_feature("hw.optional.avx2_0") && has_feature("hw.optional.bmi2");
}

void *allocate_pages(size_t size)
{
    void *bytes;
    return posix_memalign(&bytes, CACHE_LINE, size ? size : 1) == 0 ? bytes : NULL;
}

void avoid_huge_pages(void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
}

void free_pages(void *bytes, size_t size)
{
    (void)size;
    free(bytes);
}
