/* A clock that nobody can set, and waits that go by it. */
#ifndef ST5_OS_CLOCK_H
#define ST5_OS_CLOCK_H

#include <pthread.h>
#include <stdbool.h>

double seconds_now(void);
/* A signal may cut it short. */
void sleep_milliseconds(unsigned milliseconds);

/* In place of pthread_cond_init(), for a condition that wait_until() may be given. */
void init_timed_condition(pthread_cond_t *condition);
/* Like pthread_cond_wait(), but false once seconds_now() has reached `deadline`. */
bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline);

#endif
