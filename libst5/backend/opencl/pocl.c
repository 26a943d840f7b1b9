#include "backend/opencl/pocl.h"

#include "os/drivers.h"

static pthread_mutex_t launches_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t launch_ended = PTHREAD_COND_INITIALIZER;
static struct {
    u32 count;
    cl_program program;
    size_t items;
} launches[KERNEL_COUNT];

bool pocl_can_link(failure *failure)
{
    if (!can_wait_for_children())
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
