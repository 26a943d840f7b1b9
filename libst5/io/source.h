/* Where a job's input comes from. Nothing here waits long for input that has yet to arrive: a call
 * then returns false with `is_starved` set and no failure, and may be made again. */
#ifndef ST5_IO_SOURCE_H
#define ST5_IO_SOURCE_H

#include "backend/device_io.h"
#include "io/holes.h"
#include "io/packets.h"

/* A range of input. If it has no `bytes`, reading was left to whichever thread needs them. */
typedef struct piece {
    u64 position;
    size_t size;
    const u8 *bytes;
    bool is_hole;
} piece;

typedef struct source {
    enum { FROM_MEMORY, FROM_DEVICE, FROM_FILE, FROM_READ_AT, FROM_PIPE, FROM_FEED } kind;
    u64 size; /* of the first four kinds, which can seek */
    u64 position;
    u64 origin; /* in the file or the device's buffer */
    const u8 *bytes;
    bool is_pinned;
    device_buffer *buffer;
    device_io *device_io;
    const piece *fetched; /* of the device's buffer beforehand, by rising positions in it */
    size_t fetched_count;
    int descriptor;
    descriptor_facts file;
    holes holes;
    st5_read_at_fn *read_at;
    void *user;
    const atomic_bool *is_cancelled; /* optional, like the next */
    packet_store *spares;

    const u8 *fed; /* FROM_FEED: what is left of the caller's input, and whether more will come */
    size_t fed_size;
    bool is_last_feed;
    int wait_milliseconds; /* FROM_PIPE: that it may be silent before it counts as starved */
    packet *arrived;       /* from the position onwards */
    u64 to_skip;           /* before the position, and yet to arrive */
    bool is_starved;
    bool has_ended;
} source;

INLINE piece part_of(piece whole, size_t offset, size_t size)
{
    return (piece){whole.position + offset, size, whole.bytes ? whole.bytes + offset : NULL,
                   whole.is_hole};
}

INLINE bool can_seek(const source *source)
{
    return source->kind <= FROM_READ_AT;
}

/* Whether only the caller's thread may read it, so that workers get their input in packets. */
INLINE bool needs_packets(const source *source)
{
    return source->kind >= FROM_READ_AT;
}

INLINE u64 bytes_after(const source *source, u64 position)
{
    return source->size - min_u64(source->size, position);
}

/* How many of the next `size` bytes are there now. */
INLINE size_t bytes_at_hand(const source *source, size_t size)
{
    return min_u64(size, can_seek(source)  ? bytes_after(source, source->position)
                         : source->arrived ? source->arrived->size
                                           : 0);
}

bool open_file_source(source *source, int descriptor, failure *failure);
/* Leaves a file's own position after what was consumed. */
void close_source(source *source);

/* Whether the next `size` bytes are at hand, or as many as the input has. */
bool has_arrived(source *source, size_t size, failure *failure);
/* The same, but an input that ends before them is a failure. */
bool require_input(source *source, size_t size, failure *failure);
/* These two require them too. Only the second consumes them, and only if it returns true. */
bool peek_source(source *source, u8 *bytes, size_t size, failure *failure);
bool read_source(source *source, u8 *bytes, size_t size, failure *failure);
void skip_source(source *source, size_t size);
/* Moves on to the next byte that is not zero, or to the end. */
bool skip_zeros(source *source, failure *failure);
/* Moves past bytes that are at hand. If it needs_packets(), they are then in `*held`. */
bool take_piece(source *source, size_t size, piece *taken, packet **held, failure *failure);

/* Its bytes, if they are in memory already. */
const u8 *bytes_in_memory(const source *source, piece wanted);
/* Thread-safe. Falling short is a failure. */
bool read_piece(const source *source, piece wanted, u8 *bytes, failure *failure);

#endif
