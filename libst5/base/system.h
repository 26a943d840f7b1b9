/* What the process may use, and threads to use it with. */
#ifndef ST5_BASE_SYSTEM_H
#define ST5_BASE_SYSTEM_H

#include "base/failure.h"

#include <pthread.h>

#define MAX_THREADS 1024U

typedef struct system_limits {
    u32 cpus;
    u64 memory;
} system_limits;

/* The machine's CPUs and memory, less what affinity, control groups and ulimit withhold. `root`
 * goes before /proc and /sys; it is "" except in tests. */
system_limits find_system_limits(const char *root);

/* What ulimit -v and -d still let the process map, less the stacks of `threads` more threads.
 * UINT64_MAX, at the cost of two system calls, if neither is set. */
u64 free_address_space(u32 threads);

/* Refuses a libxxhash whose XXH3 is not the final one, which the format uses. */
bool check_xxhash(failure *failure);

/* The thread blocks all signals, which leaves them to the caller's own threads. */
bool start_thread(pthread_t *thread, void *(*body)(void *), void *argument);

double seconds_now(void);
/* On CLOCK_MONOTONIC, for a timed wait. */
struct timespec deadline_after(u32 milliseconds);

#endif
