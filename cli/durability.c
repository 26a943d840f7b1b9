#include "durability.h"

#include "os/flush.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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
            can_flush_file_system(descriptor) ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;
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
        if (!flush_file_system(sync->systems[i].descriptor))
            error = errno;
        (void)close(sync->systems[i].descriptor);
    }
    pthread_mutex_destroy(&sync->lock);
    errno = error;
    return error == 0;
}
