#include "os/flush.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

bool flush_file(int descriptor)
{
    return fsync(descriptor) == 0;
}

/* Before Linux 5.17, only the second call reports a journal that failed. */
bool flush_file_system(int descriptor)
{
    return syncfs(descriptor) == 0 && flush_file(descriptor);
}

bool flush_name(const char *path)
{
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    int descriptor = open(dirname(copy), O_RDONLY | O_CLOEXEC);
    /* A folder that may be written but not read cannot be flushed by itself. */
    const bool is_unreadable = descriptor < 0 && errno == EACCES;
    if (is_unreadable)
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    /* Some file systems cannot flush a folder, and leave nothing more to be done. */
    const bool ok = (is_unreadable ? flush_file_system : flush_file)(descriptor) ||
                    errno == EINVAL || errno == EOPNOTSUPP;
    return close(descriptor) == 0 && ok;
}

/* syncfs() reports no failed write before Linux 5.8, nor on overlayfs. On FUSE and on some network
 * file systems it does not even ask the server. */
bool can_flush_file_system(int descriptor)
{
    static const uint32_t trusted[] = {0xEF53 /* ext4 */, 0x58465342 /* XFS */,
                                       0x9123683E /* Btrfs */, 0xF2F52010 /* F2FS */,
                                       0x01021994 /* tmpfs */};
    struct utsname kernel;
    struct statfs facts;
    if (uname(&kernel) != 0 || strverscmp(kernel.release, "5.8") < 0 ||
        fstatfs(descriptor, &facts) != 0)
        return false;
    for (size_t i = 0; i < sizeof trusted / sizeof *trusted; i++)
        if ((uint32_t)facts.f_type == trusted[i])
            return true;
    return false;
}
