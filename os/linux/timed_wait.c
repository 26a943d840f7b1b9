#include "os/clock.h"

#include <time.h>

void init_timed_condition(pthread_cond_t *condition)
{
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &steady);
    pthread_condattr_destroy(&steady);
}

bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline)
{
    const time_t seconds = (time_t)deadline;
    const struct timespec end = {seconds, (long)((deadline - (double)seconds) * 1e9)};
    return pthread_cond_timedwait(condition, lock, &end) == 0;
}
