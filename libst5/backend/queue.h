/* An in-order queue of copies and launches, with numbered buffers, on an OpenCL device or on host
 * threads. It keeps its first failure and then does nothing, so drivers read as straight-line
 * code. Host memory given to a read or a write is in use until the next queue_finish(). */
#ifndef ST5_BACKEND_QUEUE_H
#define ST5_BACKEND_QUEUE_H

#include "backend/kernels.h"
#include "base/region.h"

#define QUEUE_BUFFERS 20U
#define MAX_ARGUMENTS 9U

/* How the kernels were built, which decides the grids and the buffers that they need. */
typedef struct queue_traits {
    st5_shape shape;
    st5_gather gather;
    u32 group_items;
    u32 team_items;
    u32 lanes;
    u32 tile_tuples; /* GPU shapes */
    u32 workers;     /* CPU shape: blocks in progress at once */
    u64 image_bytes;
    bool wants_pinned; /* copies from ordinary memory are slow */
    u32 part_bytes;    /* staged at a time, so that it stays in cache */
} queue_traits;

typedef struct argument {
    enum { IS_VALUE, IS_BUFFER, IS_IMAGE } kind;
    u32 buffer;
    u32 value;
} argument;

#define VALUE(number) ((argument){IS_VALUE, 0, (u32)(number)})
#define BUFFER(name) ((argument){IS_BUFFER, name, 0})
#define IMAGE(name, pixels) ((argument){IS_IMAGE, name, pixels})

typedef struct queue queue;

/* A handle is a cl_mem, or on the host the memory itself. */
typedef struct queue_backend {
    void *(*allocate)(queue *queue, size_t size);
    void (*release)(void *handle);
    void (*write)(queue *queue, void *to, size_t offset, const void *bytes, size_t size);
    void (*read)(queue *queue, void *from, size_t offset, void *bytes, size_t size);
    void (*fill)(queue *queue, void *to, u32 word, size_t size);
    void (*launch)(queue *queue, kernel_id kernel, u32 groups, const argument *arguments,
                   u32 count);
    void (*destroy)(queue *queue);
    /* The rest are NULL on the host, where nothing is asynchronous or foreign. */
    u8 *(*staging)(queue *queue, size_t size);
    void (*copy)(queue *queue, void *to, size_t to_offset, void *from, size_t offset, size_t size);
    void (*flush)(queue *queue);
    void (*doze)(queue *queue);
    void (*finish)(queue *queue);
} queue_backend;

struct queue {
    const queue_backend *backend;
    queue_traits traits;
    failure failure;
    void *handles[QUEUE_BUFFERS];
    size_t sizes[QUEUE_BUFFERS];
    size_t staging_sizes[2]; /* pinning is slow, so a request is rounded up to one of these */
    double *kernel_seconds;  /* if set, each launch is awaited, and timed under its kernel_id */
};

void queue_destroy(queue *queue);

/* Grows each buffer to its entry in `sizes`, plus BUFFER_SLACK. Growing drops the content. */
void queue_reserve(queue *queue, const u64 sizes[QUEUE_BUFFERS]);

void queue_write(queue *queue, u32 buffer, size_t offset, const void *bytes, size_t size);
void queue_read(queue *queue, u32 buffer, size_t offset, void *bytes, size_t size);
/* Between two handles of the queue's cl_context. */
void queue_copy(queue *queue, void *to, size_t to_offset, void *from, size_t offset, size_t size);
void queue_fill(queue *queue, u32 buffer, u32 word, size_t size);

/* Memory that a device is quick to copy to and from, or NULL. queue_view() uses it too. */
u8 *queue_staging(queue *queue, size_t size);
/* Finishes the queue, and returns part of a buffer, or NULL. On the host it is no copy. */
u8 *queue_view(queue *queue, u32 buffer, size_t offset, size_t size);

void queue_launch(queue *queue, kernel_id kernel, u32 groups, const argument *arguments, u32 count);
#define LAUNCH(queue, kernel, groups, ...)                                                         \
    queue_launch(queue, kernel, groups, (const argument[]){__VA_ARGS__},                           \
                 COUNT_OF(((const argument[]){__VA_ARGS__})))

/* Starts the work without waiting for it. */
void queue_flush(queue *queue);
/* Sleeps through long work, before a queue_finish(), in which NVIDIA's driver spins a core. */
void queue_doze(queue *queue);
/* Waits, also after a failure. Returns whether all went well. */
bool queue_finish(queue *queue);

#endif
