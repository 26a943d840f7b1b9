/* For a system whose loader knows every driver, and whose drivers neither replace signal handlers
 * nor share memory through descriptors. */
#include "os/drivers.h"

#include <stddef.h>

const char *const nvidia_opencl_name = NULL;
const bool has_tested_drivers = false;

void close_exported_memory(int descriptor)
{
    (void)descriptor;
}

bool may_have_gpu_driver(void)
{
    return true;
}

void save_signals(void)
{
}

void restore_signals(void)
{
}
