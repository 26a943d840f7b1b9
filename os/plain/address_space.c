/* For a system that puts no limit on it. */
#include "os/limits.h"

uint64_t free_address_space(uint32_t threads)
{
    (void)threads;
    return UINT64_MAX;
}

size_t prepare_for_thread(void)
{
    return ROOMY_STACK_BYTES;
}
