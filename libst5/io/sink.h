/* Where a job's output goes. */
#ifndef ST5_IO_SINK_H
#define ST5_IO_SINK_H

#include "backend/device_io.h"
#include "io/packets.h"

typedef struct sink {
    enum {
        TO_MEMORY,
        TO_DEVICE,
        TO_NOWHERE,
        TO_PACKETS,
        TO_OWN_FILE,
        TO_DESCRIPTOR,
        TO_CALLER
    } kind;
    u64 capacity;
    u64 origin; /* in the file or the device's buffer */
    u8 *bytes;
    bool is_pinned;
    device_buffer *buffer;
    device_io *device_io;
    int descriptor;
    bool is_sparse;
    bool is_mapped;  /* TO_OWN_FILE */
    bool gathers;    /* TO_DESCRIPTOR, like the rest of this group: short writes wait for a flush */
    region gathered; /* the bytes before `end` that do */
    size_t gathered_size;
    u64 end; /* of the last write */
    packet_store *packets;
    st5_output_fn *output;
    void *user;
    pthread_mutex_t *callback_lock;
    const atomic_bool *is_cancelled;
} sink;

/* The others take writes at any offset, from any thread. */
INLINE bool needs_order(const sink *sink)
{
    return sink->kind >= TO_DESCRIPTOR;
}

/* For a sink TO_NOWHERE that has its descriptor. Other processes may write to that too, unless
 * `is_own`. */
bool open_file_sink(sink *sink, bool is_own, bool is_sparse, failure *failure);
bool flush_sink(sink *sink, failure *failure);
/* Ends a file after the `size` bytes that are good, and leaves its position there. */
bool close_sink(sink *sink, u64 size, bool is_whole, failure *failure);

bool has_room(const sink *sink, u64 end, failure *failure);
bool write_sink(sink *sink, u64 offset, const void *bytes, size_t size, failure *failure);
bool write_zeros(sink *sink, u64 offset, size_t size, failure *failure);

INLINE bool is_all_zeros(const u8 *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && __builtin_memcmp(bytes, bytes + 1, size - 1) == 0);
}

#endif
