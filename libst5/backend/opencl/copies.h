/* A driver takes some microseconds over each copy, however short. So a queue holds its copies
 * back, and makes those between the same two buffers in one launch. */
#ifndef ST5_OPENCL_COPIES_H
#define ST5_OPENCL_COPIES_H

#include "backend/opencl/discovery.h"
#include "backend/opencl/relay.h"

#define MAX_HELD_COPIES 1024U

typedef struct buffer_copy {
    cl_mem to;
    cl_mem from;
    copy_span span;
} buffer_copy;

typedef struct held_copies {
    queue *queue;
    cl_command_queue handle; /* on which the queue's work goes just now */
    /* If set, all the device's queues make their copies on this one. OpenCL leaves it undefined
     * what happens when one queue writes a buffer that another uses, as the caller's would be. */
    cl_command_queue common;
    relay *relay;
    struct cuda_exchange *cuda;
    program_verdict launches; /* whether they copy rightly */
    cl_mem table;             /* for a launch's spans; made when first needed */
    u32 count;
    buffer_copy copies[MAX_HELD_COPIES];
} held_copies;

void hold_copy(held_copies *held, buffer_copy copy);
/* Call before the queue's other work. */
void send_copies(held_copies *held);
void release_copies(held_copies *held);

#endif
