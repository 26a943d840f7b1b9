/* For a system that flushes only one file at a time. */
#include "os/flush.h"

#include <errno.h>

bool can_flush_file_system(int descriptor)
{
    (void)descriptor;
    return false;
}

bool flush_file_system(int descriptor)
{
    (void)descriptor;
    errno = ENOTSUP;
    return false;
}
