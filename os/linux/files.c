#include "os/posix/extras.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NO_REPLACE 1 /* musl has no renameat2() */

bool rename_unless_taken(const char *from, const char *to)
{
    if (syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, NO_REPLACE) == 0)
        return true;
    /* NFS, some FUSE file systems and some sandboxes. */
    if (errno == EINVAL || errno == ENOSYS || errno == EPERM)
        errno = ENOTSUP;
    return false;
}

/* The mode masks them. */
void drop_inherited_rights(int descriptor)
{
    (void)descriptor;
}
