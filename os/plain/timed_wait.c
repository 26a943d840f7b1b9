/* For a system whose threads can wait for a length of time. */
#include "os/clock.h"

#include <time.h>

void init_timed_condition(pthread_cond_t *condition)
{
    pthread_cond_init(condition, NULL);
}

bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline)
{
    const double left = deadline - seconds_now();
    const time_t seconds = (time_t)left;
    const struct timespec time = {seconds, (long)((left - (double)seconds) * 1e9)};
    return left > 0 && pthread_cond_timedwait_relative_np(condition, lock, &time) == 0;
}
