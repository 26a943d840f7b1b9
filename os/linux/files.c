#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NO_REPLACE 1 /* musl has no renameat2() */

bool rename_file(const char *from, const char *to, bool replaces)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (replaces)
        return rename(from, to) == 0;
    if (syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, NO_REPLACE) == 0)
        return true;
    /* NFS, some FUSE file systems and some sandboxes cannot refuse to replace. */
    if (errno != EINVAL && errno != ENOSYS && errno != EPERM && errno != EOPNOTSUPP)
        return false;
    pthread_mutex_lock(&lock);
    if (describe_path(to, false, &(file_facts){0}))
        errno = EEXIST;
    const bool ok = errno == ENOENT && rename(from, to) == 0;
    pthread_mutex_unlock(&lock);
    return ok;
}
