#include "os/files.h"

#include "os/flush.h"
#include "os/posix/extras.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/acl.h>
#include <unistd.h>

bool rename_unless_taken(const char *from, const char *to)
{
    if (renamex_np(from, to, RENAME_EXCL) == 0)
        return true;
    if (errno == EINVAL)
        errno = ENOTSUP;
    return false;
}

void drop_inherited_rights(int descriptor)
{
    acl_t none = acl_init(0);
    if (none) {
        (void)acl_set_fd_np(descriptor, none, ACL_TYPE_EXTENDED);
        (void)acl_free(none);
    }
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
