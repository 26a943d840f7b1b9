/* An in-order queue of copies and launches, on an OpenCL device or on host threads. It keeps its
 * first failure and then does nothing, so drivers read as straight-line code. Host memory given to
 * a read or a write is in use until the next queue_finish(). */
#ifndef ST5_BACKEND_QUEUE_H
#define ST5_BACKEND_QUEUE_H

#include "backend/kernels.h"
#include "base/region.h"

#include <stdatomic.h>

/* The pinned memory that each queue of an adopted device may hold. */
#define RELAY_BYTES (4 * MIB)
#define CUDA_PINNED_BYTES (2 * MIB)
#define ADOPTED_QUEUE_BYTES (RELAY_BYTES + CUDA_PINNED_BYTES)

/* How the kernels were built, which decides the grids and the buffers that they need. */
typedef struct queue_traits {
    st5_shape shape;
    st5_gather gather;
    u32 group_items;
    u32 team_items;
    u32 lanes;
    u32 tile_tuples;   /* GPU shapes */
    u32 threads;       /* on the host; in the CPU shape, work-groups that run at once */
    u32 compute_units; /* 0 on the host */
    u64 image_bytes;
    bool wants_pinned; /* copies from ordinary memory are slow */
    u32 part_bytes;    /* staged at a time, so that it stays in cache */
} queue_traits;

typedef struct buffer {
    void *handle; /* a cl_mem, or on the host the memory itself */
    void *host;   /* its copy in host memory, if it has one */
} buffer;

typedef struct image_view {
    buffer buffer;
    u32 pixels;
} image_view;

typedef struct queue queue;

typedef struct queue_backend {
    void *(*allocate)(queue *queue, size_t size);
    void (*release)(queue *queue, void *handle, size_t size);
    void (*write)(queue *queue, void *to, size_t offset, const void *bytes, size_t size);
    void (*read)(queue *queue, void *from, size_t offset, void *bytes, size_t size);
    void (*send)(queue *queue, void *to, size_t offset, const void *bytes, size_t size);
    void (*fetch)(queue *queue, void *from, size_t offset, void *bytes, size_t size);
    void (*copy)(queue *queue, void *to, size_t to_offset, void *from, size_t offset, size_t size);
    void (*fill)(queue *queue, void *to, u32 word, size_t size);
    void (*launch)(queue *queue, kernel_id kernel, u32 groups, const argument *arguments,
                   u32 count);
    void (*destroy)(queue *queue);
    /* The rest are NULL on the host, where nothing is asynchronous or foreign. */
    u8 *(*staging)(queue *queue, size_t size);
    void (*flush)(queue *queue);
    void (*pace)(queue *queue);
    void (*finish)(queue *queue);
} queue_backend;

struct queue {
    const queue_backend *backend;
    queue_traits traits;
    failure failure;
    const atomic_bool *is_cancelled;
    struct pool *pool;      /* lends the chooser up to traits.threads - 1 threads */
    u32 workers;            /* whose queues share the device; 0 counts as 1 */
    bool takes_fallbacks;   /* on any data, so that a driver is tried on those kernels too */
    bool has_reads;         /* that are not known to be complete */
    double *kernel_seconds; /* if set, each launch is awaited, and timed under its kernel_id */
};

INLINE bool is_host(const queue *queue)
{
    return !queue->backend->finish;
}

void queue_destroy(queue *queue);

/* A handle to `size` bytes and BUFFER_SLACK more, or NULL. */
void *queue_allocate(queue *queue, size_t size);
void queue_release(queue *queue, void *handle, size_t size);

void queue_write(queue *queue, buffer to, size_t offset, const void *bytes, size_t size);
void queue_read(queue *queue, buffer from, size_t offset, void *bytes, size_t size);
/* Copies into one buffer, with no other work between them, may run in any order. */
void queue_copy(queue *queue, buffer to, size_t to_offset, buffer from, size_t offset, size_t size);
void queue_fill(queue *queue, buffer to, u32 word, size_t size);

/* Between the start of a buffer and its copy in host memory. These two suit short transfers. */
void queue_send(queue *queue, buffer to, size_t size);
void queue_fetch(queue *queue, buffer from, size_t size);

/* Memory that a device is quick to copy to and from, or NULL. Growing it drops the content. */
u8 *queue_staging(queue *queue, size_t size);

void queue_launch(queue *queue, kernel_id kernel, u32 groups, const argument *arguments, u32 count);
/* launch_NAME(queue, groups, ...) for each kernel, with that kernel's own parameters. */
#include "kernel_launchers.inc"

/* Starts the work without waiting for it. */
void queue_flush(queue *queue);
/* Call after each of a row of long launches. It sleeps until the work before its last call is done.
 * So a cancel has two at most to wait for, and NVIDIA's driver spins no core in queue_finish(). */
void queue_pace(queue *queue);
/* Waits, also after a failure. Returns whether all went well. */
bool queue_finish(queue *queue);
/* The same, but it hands over its failure, and so can be used again. */
bool queue_settle(queue *queue, failure *failure);

#endif
