#include "durability.h"

#include "names.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

bool sync_folder_of(const char *path)
{
    char name[PATH_MAX + 1];
    (void)snprintf(name, sizeof name, "%.*s.", (int)folder_length(path), path);
    const int folder = open(name, O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return false;
    /* Some file systems cannot flush a folder, and leave nothing more to be done. */
    const bool ok = fsync(folder) == 0 || errno == EINVAL || errno == EOPNOTSUPP;
    return close(folder) == 0 && ok;
}

/* On FUSE and on some network file systems, syncfs() succeeds without asking the server to flush.
 */
static bool has_true_syncfs(int descriptor)
{
    static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};
    struct statfs facts;
    if (fstatfs(descriptor, &facts) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(local); i++)
        if ((uint32_t)facts.f_type == local[i])
            return true;
    return false;
}

void begin_shared_sync(shared_sync *sync)
{
    pthread_mutex_init(&sync->lock, NULL);
    sync->count = 0;
}

/* syncfs() reports the write errors since its descriptor was opened, so it gets the first. */
bool join_shared_sync(shared_sync *sync, int descriptor)
{
    struct stat facts;
    if (fstat(descriptor, &facts) != 0)
        return false;
    pthread_mutex_lock(&sync->lock);
    unsigned i = 0;
    while (i < sync->count && sync->systems[i].device != facts.st_dev)
        i++;
    if (i == sync->count && i < MAX_FILE_SYSTEMS) {
        sync->systems[i].device = facts.st_dev;
        sync->systems[i].descriptor =
            has_true_syncfs(descriptor) ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;
        sync->count++;
    }
    const bool is_covered = i < sync->count && sync->systems[i].descriptor >= 0;
    pthread_mutex_unlock(&sync->lock);
    return is_covered;
}

bool finish_shared_sync(shared_sync *sync)
{
    int error = 0;
    for (unsigned i = 0; i < sync->count; i++) {
        if (sync->systems[i].descriptor < 0)
            continue;
        if (syncfs(sync->systems[i].descriptor) != 0)
            error = errno;
        (void)close(sync->systems[i].descriptor);
    }
    pthread_mutex_destroy(&sync->lock);
    errno = error;
    return error == 0;
}
