#include "base/pool.h"

#include "os/thread.h"

#include <stdlib.h>

typedef struct pool_thread {
    struct pool_thread *next;
    pool *pool;
    pthread_t handle;
    pthread_cond_t woken;
    thread_group *group; /* NULL while it is idle */
    void (*body)(void *);
    void *argument;
} pool_thread;

static void *serve(void *argument)
{
    pool_thread *self = argument;
    pool *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    while (self->group || !pool->is_closing) {
        if (!self->group) {
            pthread_cond_wait(&self->woken, &pool->lock);
            continue;
        }
        pthread_mutex_unlock(&pool->lock);
        self->body(self->argument);
        pthread_mutex_lock(&pool->lock);
        if (--self->group->running == 0)
            pthread_cond_broadcast(&self->group->finished);
        self->group = NULL;
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void open_pool(pool *pool)
{
    *pool =
        (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER, .cpu_returned = PTHREAD_COND_INITIALIZER};
}

void forget_threads(pool *pool)
{
    for (pool_thread *next, *thread = pool->threads; thread; thread = next) {
        next = thread->next;
        free(thread);
    }
    open_pool(pool);
}

void close_pool(pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    for (pool_thread *thread = pool->threads; thread; thread = thread->next)
        pthread_cond_signal(&thread->woken);
    pthread_mutex_unlock(&pool->lock);
    for (pool_thread *thread = pool->threads; thread; thread = thread->next) {
        pthread_join(thread->handle, NULL);
        pthread_cond_destroy(&thread->woken);
    }
    pthread_cond_destroy(&pool->cpu_returned);
    pthread_mutex_destroy(&pool->lock);
    forget_threads(pool);
}

static pool_thread *add_thread(pool *pool)
{
    pool_thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (pool_thread){.next = pool->threads, .pool = pool, .woken = PTHREAD_COND_INITIALIZER};
    if (!start_thread(&thread->handle, serve, thread)) {
        free(thread);
        return NULL;
    }
    pool->threads = thread;
    return thread;
}

bool run_on_pool(pool *pool, thread_group *group, void (*body)(void *), void *argument)
{
    pthread_mutex_lock(&pool->lock);
    pool_thread *thread = pool->threads;
    while (thread && thread->group)
        thread = thread->next;
    if (!thread)
        thread = add_thread(pool);
    if (thread) {
        thread->group = group;
        thread->body = body;
        thread->argument = argument;
        group->running++;
        pthread_cond_signal(&thread->woken);
    }
    pthread_mutex_unlock(&pool->lock);
    return thread != NULL;
}

void wait_for_group(pool *pool, thread_group *group)
{
    pthread_mutex_lock(&pool->lock);
    while (group->running > 0)
        pthread_cond_wait(&group->finished, &pool->lock);
    /* On some systems, one that has been used holds handles. */
    pthread_cond_destroy(&group->finished);
    *group = THREAD_GROUP;
    pthread_mutex_unlock(&pool->lock);
}

void take_cpu(pool *pool, u32 cpus)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->taken_cpus >= cpus)
        pthread_cond_wait(&pool->cpu_returned, &pool->lock);
    pool->taken_cpus++;
    pthread_mutex_unlock(&pool->lock);
}

void return_cpu(pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->taken_cpus--;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->cpu_returned);
}
