#include "os/access.h"

#include <errno.h>
#include <sys/acl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns whether `to` then has the list that `from` has, and none that it inherited. */
static bool copy_acl(int from, int to)
{
    acl_t list = acl_get_fd_np(from, ACL_TYPE_EXTENDED);
    const bool has_list = list != NULL;
    if (!has_list && errno != ENOENT && errno != ENOTSUP && errno != EOPNOTSUPP)
        return false;
    list = has_list ? list : acl_init(0);
    const bool ok = list && (acl_set_fd_np(to, list, ACL_TYPE_EXTENDED) == 0 ||
                             (!has_list && (errno == ENOTSUP || errno == EOPNOTSUPP)));
    if (list)
        (void)acl_free(list);
    return ok;
}

void copy_permissions(int from, int to)
{
    struct stat facts;
    if (fstat(from, &facts) != 0)
        return;
    mode_t mode = facts.st_mode & 0777;
    if (fchown(to, facts.st_uid, facts.st_gid) != 0 && fchown(to, (uid_t)-1, facts.st_gid) != 0)
        mode &= 0700 | (mode & mode >> 3 & 7) * 011; /* another group gains no rights */
    (void)fchmod(to, copy_acl(from, to) ? mode : mode & 0700);
}

bool has_writer(int descriptor)
{
    (void)descriptor;
    return false;
}
