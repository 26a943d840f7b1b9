/* A queue that runs the CPU-shaped kernels on host threads, with no OpenCL. */
#ifndef ST5_HOST_HOST_QUEUE_H
#define ST5_HOST_HOST_QUEUE_H

#include "backend/host/kernels.h"
#include "backend/queue.h"

#include "base/pool.h"

/* What the host queues of a context share. */
typedef struct host_threads {
    pool pool;
    u32 cpus; /* at least 1 */
} host_threads;

const host_program *choose_host_program(bool allows_simd);
queue_traits host_traits(const host_program *program);

/* A launch uses up to `traits.threads` threads, each while it holds one of the `cpus`. */
queue *create_host_queue(const host_program *program, host_threads *threads, failure *failure);

#endif
