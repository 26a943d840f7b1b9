/* Threads that live with a context. One starts when none is idle, and an idle one sleeps. */
#ifndef ST5_BASE_POOL_H
#define ST5_BASE_POOL_H

#include "base/failure.h"

#include <pthread.h>

typedef struct pool {
    pthread_mutex_t lock; /* guards the pool, its threads and their groups */
    struct pool_thread *threads;
    bool is_closing;
    u32 taken_cpus;
    pthread_cond_t cpu_returned;
} pool;

/* Calls that are awaited together. Start from THREAD_GROUP. */
typedef struct thread_group {
    pthread_cond_t finished;
    u32 running;
} thread_group;

#define THREAD_GROUP ((thread_group){PTHREAD_COND_INITIALIZER, 0})

void open_pool(pool *pool);
/* Call when all its threads are idle. */
void close_pool(pool *pool);
/* In a forked child, which has none of the threads. */
void forget_threads(pool *pool);

/* Returns false if no thread can be had. */
bool run_on_pool(pool *pool, thread_group *group, void (*body)(void *), void *argument);
void wait_for_group(pool *pool, thread_group *group);

/* Of all threads that call these two, at most `cpus` are between them at once. */
void take_cpu(pool *pool, u32 cpus);
void return_cpu(pool *pool);

#endif
