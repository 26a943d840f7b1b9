#include "os/drivers.h"

#include <glob.h>
#include <stddef.h>
#include <unistd.h>

const char *const opencl_loader_name = "libOpenCL.so.1";
const char *const nvidia_opencl_name = "libnvidia-opencl.so.1";
const char *const cuda_driver_name = "libcuda.so.1";
const bool has_tested_drivers = true;

void close_exported_memory(int descriptor)
{
    (void)close(descriptor);
}

static size_t count_files(const char *pattern)
{
    glob_t files = {0};
    const size_t count = glob(pattern, GLOB_NOSORT, NULL, &files) ? 0 : files.gl_pathc;
    globfree(&files);
    return count;
}

bool may_have_gpu_driver(void)
{
    static const char *const signs[] = {"/dev/nvhost*", "/dev/nvgpu",   "/dev/dri/render*",
                                        "/dev/kfd",     "/dev/dxg",     "/dev/mali*",
                                        "/dev/kgsl*",   "/dev/galcore", "/dev/accel"};
    /* NVIDIA's driver is found without a vendor file. */
    if (count_files("/proc/driver/nvidia") > 0 || count_files("/dev/nvidia*") > 0)
        return true;
    const size_t drivers = count_files("/etc/OpenCL/vendors/*.icd");
    if (drivers > 0 && drivers == count_files("/etc/OpenCL/vendors/pocl*.icd"))
        return false;
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (count_files(signs[i]) > 0)
            return true;
    return false;
}
