#include "os/files.h"

#include "os/flush.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

bool rename_file(const char *from, const char *to, bool replaces)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (renamex_np(from, to, replaces ? 0 : RENAME_EXCL) == 0)
        return true;
    /* Some file systems cannot refuse to replace. */
    if (replaces || (errno != ENOTSUP && errno != EINVAL))
        return false;
    pthread_mutex_lock(&lock);
    if (describe_path(to, false, &(file_facts){0}))
        errno = EEXIST;
    const bool ok = errno == ENOENT && rename(from, to) == 0;
    pthread_mutex_unlock(&lock);
    return ok;
}

/* fsync() leaves the bytes in the drive's cache. It is all that a network file system has. */
bool flush_file(int descriptor)
{
    return fcntl(descriptor, F_FULLFSYNC) == 0 ||
           ((errno == ENOTSUP || errno == ENOTTY || errno == EINVAL) && fsync(descriptor) == 0);
}

bool flush_name(const char *path)
{
    char folder[PATH_BYTES];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)folder_length(path), path);
    int descriptor = open_for_reading(folder, 0);
    /* A full flush of any file commits the journal, and with it the name. */
    if (descriptor < 0 && errno == EACCES)
        descriptor = open_for_reading(path, 0);
    if (descriptor < 0)
        return false;
    /* Some file systems cannot flush a folder, and leave nothing more to be done. */
    const bool ok = flush_file(descriptor) || errno == EINVAL || errno == ENOTSUP;
    return close_file(descriptor) && ok;
}
