#include "cli/files/shared_flush.h"

#include "os/files.h"
#include "os/flush.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#define MAX_FILE_SYSTEMS 4

static pthread_mutex_t joining = PTHREAD_MUTEX_INITIALIZER; /* guards adding a system */
static atomic_uint count;
static struct {
    uint64_t device;
    int descriptor; /* or -1, if each file there needs its own flush */
} systems[MAX_FILE_SYSTEMS];

/* A flush reports the write errors since its descriptor was opened, so it gets the first file's. */
bool join_shared_flush(const char *path, int descriptor)
{
    file_facts facts;
    if (!describe_file(descriptor, &facts))
        return false;
    pthread_mutex_lock(&joining);
    unsigned i = 0;
    while (i < count && systems[i].device != facts.device)
        i++;
    if (i == count && i < MAX_FILE_SYSTEMS) {
        systems[i].device = facts.device;
        systems[i].descriptor = can_flush_file_system(descriptor) ? open_for_reading(path, 0) : -1;
        count++;
    }
    pthread_mutex_unlock(&joining);
    return i < MAX_FILE_SYSTEMS && systems[i].descriptor >= 0;
}

bool run_shared_flush(void)
{
    static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER; /* guards this: */
    static int failure;
    pthread_mutex_lock(&flushing);
    for (unsigned i = 0; i < count && !failure; i++)
        if (systems[i].descriptor >= 0 && !flush_file_system(systems[i].descriptor))
            failure = errno;
    const int error = failure;
    pthread_mutex_unlock(&flushing);
    errno = error;
    return error == 0;
}
