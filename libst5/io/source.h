/* Where a job's input comes from. */
#ifndef ST5_IO_SOURCE_H
#define ST5_IO_SOURCE_H

#include "base/region.h"
#include "st5_opencl.h"

#include <sys/types.h>

/* Fills up to `size` bytes, and returns how many: 0 at the end, or -1 to cancel. */
typedef ssize_t pull_fn(void *user, u8 *bytes, size_t size);

typedef struct source {
    enum { FROM_MEMORY, FROM_DEVICE, FROM_FILE, FROM_PIPE, FROM_CALLER } kind;
    u64 size; /* of the first three kinds, which can seek; a file may yet grow */
    u64 position;
    u64 origin; /* in the file or the device's buffer */
    const u8 *bytes;
    bool is_pinned;
    cl_mem buffer;
    cl_command_queue queue;
    int descriptor;
    pull_fn *pull;
    void *user;
} source;

/* A stretch of input. If it has no `bytes`, reading was left to whichever thread needs them. */
typedef struct piece {
    u64 position;
    size_t size;
    const u8 *bytes;
} piece;

INLINE piece part_of(piece whole, size_t offset, size_t size)
{
    return (piece){whole.position + offset, size, whole.bytes ? whole.bytes + offset : NULL};
}

INLINE bool can_seek(const source *source)
{
    return source->kind <= FROM_FILE;
}

/* Of the known size. A file that has grown may have more. */
INLINE u64 bytes_after(const source *source, u64 position)
{
    return source->size - min_u64(source->size, position);
}

bool open_file_source(source *source, int descriptor, failure *failure);
/* Leaves a file's own position after what was consumed. */
void close_source(const source *source);

/* These three move the position, and stop short only at the end of the input. */
bool read_source(source *source, u8 *bytes, size_t size, size_t *got, failure *failure);
bool skip_source(source *source, size_t size, failure *failure);
/* What must be read at once is kept in `held`. */
bool take_piece(source *source, size_t size, piece *taken, region *held, failure *failure);

/* Thread-safe. Falling short is a failure. */
bool read_piece(const source *source, piece wanted, u8 *bytes, failure *failure);

#endif
