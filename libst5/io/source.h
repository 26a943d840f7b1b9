/* Where a job's input comes from. */
#ifndef ST5_IO_SOURCE_H
#define ST5_IO_SOURCE_H

#include "backend/device_io.h"
#include "io/holes.h"

#include <sys/types.h>

#define NO_HURRY (-1) /* for `patience`: the reader has nothing else to do */
#define POLL_MILLISECONDS 50

enum { PULL_FAILED = -1, PULL_IDLE = -2, PULL_PAUSE = -3 };

/* Fills up to `size` bytes, and returns how many, or 0 at the end. It may give PULL_IDLE after
 * `patience` milliseconds, or POLL_MILLISECONDS. PULL_PAUSE asks an encoder to end its segment. */
typedef ssize_t pull_fn(void *user, u8 *bytes, size_t size, int patience, failure *failure);

/* A stretch of input. If it has no `bytes`, reading was left to whichever thread needs them. */
typedef struct piece {
    u64 position;
    size_t size;
    const u8 *bytes;
    bool is_hole;
} piece;

typedef struct source {
    enum { FROM_MEMORY, FROM_DEVICE, FROM_READ_AT, FROM_FILE, FROM_PIPE, FROM_CALLER } kind;
    u64 size; /* of the first four kinds, which can seek */
    u64 position;
    u64 origin; /* in the file or the device's buffer */
    const u8 *bytes;
    bool is_pinned;
    device_buffer *buffer;
    device_io *device_io;
    piece ends[2]; /* of the device's buffer, if they were fetched beforehand */
    int descriptor;
    descriptor_facts file;
    holes holes;
    st5_read_at_fn *read_at;
    pthread_mutex_t *callback_lock; /* for `read_at` */
    pull_fn *pull;
    void *user;

    /* Either ends a wait for input. Both are optional. */
    const atomic_bool *is_cancelled;
    const atomic_bool *is_unwanted;

    region ahead; /* what has been read from the position onwards */
    size_t ahead_size;
    bool has_ended;
} source;

INLINE piece part_of(piece whole, size_t offset, size_t size)
{
    return (piece){whole.position + offset, size, whole.bytes ? whole.bytes + offset : NULL,
                   whole.is_hole};
}

INLINE bool can_seek(const source *source)
{
    return source->kind <= FROM_FILE;
}

INLINE u64 bytes_after(const source *source, u64 position)
{
    return source->size - min_u64(source->size, position);
}

bool open_file_source(source *source, int descriptor, failure *failure);
/* Leaves a file's own position after what was consumed. */
void close_source(source *source);

/* These two move the position, and stop short only at the end of the input. */
bool read_source(source *source, u8 *bytes, size_t size, size_t *got, failure *failure);
bool skip_source(source *source, size_t size, failure *failure);

/* Finds how many of the next `size` bytes there are, before the end or a pause, and reads them
 * ahead if it must. Returns false on failure, or if nothing came for `patience` milliseconds. */
bool look_ahead(source *source, size_t size, int patience, size_t *found, failure *failure);
/* Moves past what look_ahead() found. Bytes that were read ahead are then in `held`. */
piece take_piece(source *source, size_t size, region *held);
/* Lets the source read ahead into a `held` that is no longer in use. */
void reuse_region(source *source, region *held);
/* From here on, a piece that lies in a hole of at least `least` bytes is not read. */
void find_source_holes(source *source, u64 least);

/* These bytes, if one of the `ends` holds them all. */
const u8 *fetched_bytes(const source *source, u64 position, size_t size);
/* Thread-safe. Falling short is a failure. */
bool read_piece(const source *source, piece wanted, u8 *bytes, failure *failure);

#endif
