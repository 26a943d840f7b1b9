#include "os/access.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL "system.posix_acl_access"

static bool means_no_acl(int error)
{
    return error == ENODATA || error == ENOTSUP;
}

/* Returns whether `to` then has the list that `from` has, or like it has none. */
static bool copy_acl(int from, int to, bool has_same_group)
{
    const ssize_t size = fgetxattr(from, ACL, NULL, 0);
    /* The new file may have inherited one from its folder. */
    if (size < 0)
        return means_no_acl(errno) && (fremovexattr(to, ACL) == 0 || means_no_acl(errno));
    char *list = has_same_group ? malloc((size_t)size) : NULL;
    const bool ok = list && fgetxattr(from, ACL, list, (size_t)size) == size &&
                    fsetxattr(to, ACL, list, (size_t)size, 0) == 0;
    free(list);
    return ok;
}

void copy_permissions(int from, int to)
{
    struct stat facts;
    if (fstat(from, &facts) != 0)
        return;
    mode_t mode = facts.st_mode & 0777;
    const bool has_same_group =
        fchown(to, facts.st_uid, facts.st_gid) == 0 || fchown(to, (uid_t)-1, facts.st_gid) == 0;
    if (!has_same_group)
        mode &= 0700 | (mode & mode >> 3 & 7) * 011; /* another group gains no rights */
    if (!copy_acl(from, to, has_same_group))
        mode &= 0700;
    (void)fchmod(to, mode);
}

/* These refuse a lease that their server has not granted, whoever has the file open. */
static bool is_on_network(int descriptor)
{
    struct statfs facts;
    const uint32_t type = fstatfs(descriptor, &facts) == 0 ? (uint32_t)facts.f_type : 0;
    return type == 0x6969 /* NFS */ || type == 0xFF534D42 /* CIFS */ ||
           type == 0xFE534D42 /* SMB2 */;
}

/* A read lease is refused while there is a writer. Only the file's owner, or root, may ask.
 * Whoever opens the file meanwhile sends SIGIO, which prepare_process() ignores. */
bool has_writer(int descriptor)
{
    if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN && !is_on_network(descriptor);
    (void)fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return false;
}
