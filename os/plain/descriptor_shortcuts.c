/* For a system that lacks them. */
#include "os/descriptor.h"

#include <errno.h>

int64_t write_mapped(int descriptor, const void *bytes, size_t size, uint64_t position)
{
    (void)descriptor, (void)bytes, (void)size, (void)position;
    errno = ENOTSUP;
    return -1;
}

bool list_holes(int descriptor, uint64_t size, hole_fn *visit, void *user)
{
    (void)descriptor, (void)size, (void)visit, (void)user;
    errno = ENOTSUP;
    return false;
}
