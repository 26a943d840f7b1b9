/* The CPUs and the memory that the process may use. */
#ifndef ST5_OS_LIMITS_H
#define ST5_OS_LIMITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_THREADS 1024U
#define ROOMY_STACK_BYTES (8U << 20) /* drivers' compilers run on our threads, and expect this */

typedef struct system_limits {
    uint32_t cpus;
    uint64_t memory;
} system_limits;

/* The machine's CPUs and memory, less what affinity, containers and ulimit withhold. `root` goes
 * before Linux's /proc and /sys; it is "" except in tests. */
system_limits find_system_limits(const char *root);

/* With BMI2. Only x86-64 has this call. */
bool cpu_has_avx2(void);

/* What ulimit -v and -d still let the process map, less the stacks of `threads` more threads.
 * UINT64_MAX, at the cost of two system calls, if neither is set. */
uint64_t free_address_space(uint32_t threads);

/* Keeps the next thread within what free_address_space() allowed it. Returns its stack's size. */
size_t prepare_for_thread(void);

#endif
