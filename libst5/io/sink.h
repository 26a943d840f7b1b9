/* Where a job's output goes. */
#ifndef ST5_IO_SINK_H
#define ST5_IO_SINK_H

#include "backend/device_io.h"

/* Returns memory for the next `size` bytes of output. Unless `may_wait`, NULL means "not yet";
 * otherwise it ends the job, quietly. */
typedef u8 *lend_fn(void *user, u64 offset, size_t size, bool may_wait);
/* Says, from any thread and in any order, that lent memory holds its verified content. */
typedef void filled_fn(void *user, u64 offset, size_t size);

typedef struct sink {
    enum { TO_MEMORY, TO_DEVICE, TO_LENDER, TO_NOWHERE, TO_FILE, TO_PIPE, TO_CALLER } kind;
    u64 capacity;
    u64 origin; /* in the file or the device's buffer */
    u8 *bytes;
    bool is_pinned;
    device_buffer *buffer;
    device_io *device_io;
    int descriptor;
    bool writes_ahead; /* these three for a file */
    bool is_sparse;
    bool is_mapped;
    lend_fn *lend; /* only a decoder has a lender */
    filled_fn *filled;
    st5_output_fn *output;
    void *user;
    pthread_mutex_t *callback_lock;
    const atomic_bool *is_cancelled;
} sink;

/* The others take writes at any offset, from any thread. */
INLINE bool needs_order(const sink *sink)
{
    return sink->kind > TO_FILE || (sink->kind == TO_FILE && !sink->writes_ahead);
}

bool open_file_sink(sink *sink, int descriptor, failure *failure);
/* Writes to one file take turns. If it is in memory, threads that map its pages are faster. */
bool suits_mapping(const sink *sink);
/* Sizes a file to the `size` bytes that are good, and leaves its position there. */
bool close_sink(const sink *sink, u64 size, bool is_whole, failure *failure);

bool has_room(const sink *sink, u64 end, failure *failure);
bool write_sink(const sink *sink, u64 offset, const void *bytes, size_t size, failure *failure);
bool write_zeros(const sink *sink, u64 offset, size_t size, failure *failure);

INLINE bool is_all_zeros(const u8 *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && __builtin_memcmp(bytes, bytes + 1, size - 1) == 0);
}

#endif
