/* Where a job's output goes. */
#ifndef ST5_IO_SINK_H
#define ST5_IO_SINK_H

#include "base/failure.h"
#include "st5_opencl.h"

#include <pthread.h>

typedef struct sink {
    enum { TO_MEMORY, TO_DEVICE, TO_FILE, TO_NOWHERE, TO_PIPE, TO_CALLER } kind;
    u64 capacity;
    u64 origin; /* in the file or the device's buffer */
    u8 *bytes;
    bool is_pinned;
    cl_mem buffer;
    cl_command_queue queue;
    int descriptor;
    st5_output_fn *output;
    void *user;
    pthread_mutex_t *callback_lock;
} sink;

/* The other kinds take writes at any offset, from any thread. */
INLINE bool needs_order(const sink *sink)
{
    return sink->kind >= TO_PIPE;
}

bool open_file_sink(sink *sink, int descriptor, failure *failure);
/* Cuts a file to the `size` bytes that are good, and leaves its position there. */
bool close_sink(const sink *sink, u64 size, bool is_whole, failure *failure);

bool has_room(const sink *sink, u64 end, failure *failure);
bool write_sink(const sink *sink, u64 offset, const void *bytes, size_t size, failure *failure);

#endif
