/* A loop that several threads share. */
#ifndef ST5_CLI_PARALLEL_H
#define ST5_CLI_PARALLEL_H

#include <stddef.h>

#define MAX_LOOP_THREADS 16

/* Calls `step` for each number below `count`. The caller is one of the threads, and goes
 * on with fewer if some cannot start. */
void in_parallel(unsigned threads, size_t count, void step(void *user, size_t number), void *user);

#endif
