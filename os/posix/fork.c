#include "os/fork.h"

#include <pthread.h>
#include <unistd.h>

uint64_t process_id(void)
{
    return (uint64_t)getpid();
}

bool watch_for_fork(void (*notice)(void))
{
    return pthread_atfork(NULL, NULL, notice) == 0;
}
