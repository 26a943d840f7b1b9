#include "parallel.h"

#include <pthread.h>
#include <stdatomic.h>

/* Neighbouring files share a directory, whose lock lets one thread at a time create or rename. */
#define LONGEST_RUN 64
#define STACK_BYTES ((size_t)256 << 10)

typedef struct loop {
    atomic_size_t next;
    size_t count;
    size_t run;
    void (*step)(void *user, size_t number);
    void *user;
} loop;

static void *take_runs(void *user)
{
    loop *loop = user;
    for (size_t first; (first = atomic_fetch_add(&loop->next, loop->run)) < loop->count;)
        for (size_t number = first; number < first + loop->run && number < loop->count; number++)
            loop->step(loop->user, number);
    return NULL;
}

void in_parallel(unsigned threads, size_t count, void step(void *user, size_t number), void *user)
{
    const size_t run = count / threads / 4 + 1;
    loop loop = {0, count, run < LONGEST_RUN ? run : LONGEST_RUN, step, user};
    pthread_t others[MAX_LOOP_THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
    unsigned started = 0;
    while (started + 1 < threads && started + 1 < count &&
           pthread_create(&others[started], &attributes, take_runs, &loop) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    take_runs(&loop);
    while (started > 0)
        pthread_join(others[--started], NULL);
}
