/* A queue that runs the CPU-shaped kernels on host threads, with no OpenCL. */
#ifndef ST5_HOST_HOST_QUEUE_H
#define ST5_HOST_HOST_QUEUE_H

#include "backend/host/kernels.h"
#include "backend/queue.h"

#include <semaphore.h>

const host_program *choose_host_program(bool allows_simd);
queue_traits host_traits(const host_program *program);

/* A launch uses up to `traits.workers` threads, each while it holds one of the `cpus`, which
 * all queues of a context share. */
queue *create_host_queue(const host_program *program, sem_t *cpus, failure *failure);

#endif
