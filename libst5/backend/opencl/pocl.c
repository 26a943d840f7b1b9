#include "backend/opencl/pocl.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t launches_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t launch_ended = PTHREAD_COND_INITIALIZER;
static struct {
    u32 count;
    cl_program program;
    size_t items;
} launches[KERNEL_COUNT];

static bool has_linker(void)
{
    const char *path = getenv("PATH");
    for (const char *folder = path ? path : ""; *folder; folder += *folder == ':') {
        char name[PATH_MAX];
        const size_t length = strcspn(folder, ":");
        (void)snprintf(name, sizeof name, "%.*s/ld", (int)length, folder);
        if (access(name, X_OK) == 0)
            return true;
        folder += length;
    }
    return false;
}

bool pocl_can_link(failure *failure)
{
    struct sigaction child;
    if (sigaction(SIGCHLD, NULL, &child) == 0 &&
        (child.sa_handler == SIG_IGN || child.sa_flags & SA_NOCLDWAIT))
        return FAIL(failure, ST5_ERROR_NO_DEVICE, "PoCL cannot run while SIGCHLD is ignored");
    return has_linker() ||
           FAIL(failure, ST5_ERROR_NO_DEVICE, "PoCL needs ld on PATH: install binutils");
}

void enter_pocl_launch(kernel_id kernel, cl_program program, size_t items)
{
    pthread_mutex_lock(&launches_lock);
    while (launches[kernel].count > 0 &&
           (launches[kernel].program != program || launches[kernel].items != items))
        pthread_cond_wait(&launch_ended, &launches_lock);
    launches[kernel].count++;
    launches[kernel].program = program;
    launches[kernel].items = items;
    pthread_mutex_unlock(&launches_lock);
}

void leave_pocl_launch(kernel_id kernel)
{
    pthread_mutex_lock(&launches_lock);
    if (--launches[kernel].count == 0)
        pthread_cond_broadcast(&launch_ended);
    pthread_mutex_unlock(&launches_lock);
}
