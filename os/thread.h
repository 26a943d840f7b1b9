/* Threads that leave signals to the program's own. */
#ifndef ST5_OS_THREAD_H
#define ST5_OS_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* The thread must be joined with pthread_join(). */
bool start_thread(pthread_t *thread, void *(*body)(void *), void *argument);

#endif
