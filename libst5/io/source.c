#include "io/source.h"

#include "backend/opencl/discovery.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Files in /proc and /sys misstate their size, but never as more than this. */
#define SMALL_READ (64 * KIB)

bool open_file_source(source *source, int descriptor, failure *failure)
{
    struct stat facts;
    *source = (struct source){.kind = FROM_PIPE, .descriptor = descriptor};
    if (fstat(descriptor, &facts) != 0)
        return FAIL_SYSTEM(failure, ST5_ERROR_READ);
    if (!S_ISREG(facts.st_mode) && !S_ISBLK(facts.st_mode))
        return true;
    const off_t origin = lseek(descriptor, 0, SEEK_CUR);
    const off_t end = origin < 0 ? -1 : lseek(descriptor, 0, SEEK_END);
    if (end < 0)
        return true;
    source->kind = FROM_FILE;
    source->origin = (u64)origin;
    source->size = end > origin ? (u64)(end - origin) : 0;
    return lseek(descriptor, origin, SEEK_SET) >= 0 || FAIL_SYSTEM(failure, ST5_ERROR_READ);
}

void close_source(const source *source)
{
    if (source->kind == FROM_FILE)
        (void)lseek(source->descriptor, (off_t)(source->origin + source->position), SEEK_SET);
}

static ssize_t read_some(const source *source, u64 position, u8 *bytes, size_t size,
                         failure *failure)
{
    if (source->kind == FROM_CALLER) {
        const ssize_t got = source->pull(source->user, bytes, size);
        if (got < 0)
            record_failure(failure, ST5_ERROR_CANCELLED, "the stream was abandoned");
        return got;
    }
    for (;;) {
        const ssize_t got = source->kind == FROM_FILE ? pread(source->descriptor, bytes, size,
                                                              (off_t)(source->origin + position))
                                                      : read(source->descriptor, bytes, size);
        if (got >= 0)
            return got;
        if (errno == EAGAIN) {
            (void)poll(&(struct pollfd){source->descriptor, POLLIN, 0}, 1, -1);
        } else if (errno != EINTR) {
            record_system_failure(failure, ST5_ERROR_READ);
            return -1;
        }
    }
}

static size_t known_bytes(const source *source, u64 position, size_t size)
{
    return min_u64(size, bytes_after(source, position));
}

static bool read_at(const source *source, u64 position, u8 *bytes, size_t size, size_t *got,
                    failure *failure)
{
    if (source->kind == FROM_MEMORY || source->kind == FROM_DEVICE) {
        *got = known_bytes(source, position, size);
        if (*got > 0 && source->kind == FROM_DEVICE)
            return OPENCL(failure, clEnqueueReadBuffer, source->queue, source->buffer, CL_TRUE,
                          source->origin + position, *got, bytes, 0, NULL, NULL);
        if (*got > 0)
            memcpy(bytes, source->bytes + position, *got);
        return true;
    }
    ssize_t part = 1;
    for (*got = 0; *got < size && part > 0; *got += part > 0 ? (size_t)part : 0)
        part = read_some(source, position + *got, bytes + *got, size - *got, failure);
    return part >= 0;
}

bool read_source(source *source, u8 *bytes, size_t size, size_t *got, failure *failure)
{
    const bool ok = read_at(source, source->position, bytes, size, got, failure);
    source->position += *got;
    return ok;
}

bool skip_source(source *source, size_t size, failure *failure)
{
    if (can_seek(source)) {
        source->position += known_bytes(source, source->position, size);
        return true;
    }
    u8 dropped[SMALL_READ];
    for (size_t got = 1; size > 0 && got > 0; size -= got)
        if (!read_source(source, dropped, min_u64(size, sizeof dropped), &got, failure))
            return false;
    return true;
}

/* `held` grows with what arrives, so that a tiny input takes little memory. */
static bool hold_piece(source *source, size_t size, piece *taken, region *held, failure *failure)
{
    size_t room = max_u64(held->size, known_bytes(source, source->position, size) + SMALL_READ);
    for (;; room *= 16) {
        room = min_u64(room, size);
        if (room > held->size) {
            region larger = {0};
            if (!region_reserve(&larger, room, failure))
                return false;
            if (taken->size)
                memcpy(larger.bytes, held->bytes, taken->size);
            region_free(held);
            *held = larger;
        }
        size_t got;
        taken->bytes = held->bytes;
        if (!read_source(source, (u8 *)held->bytes + taken->size, room - taken->size, &got,
                         failure))
            return false;
        taken->size += got;
        if (taken->size < room || room == size)
            return true;
    }
}

bool take_piece(source *source, size_t size, piece *taken, region *held, failure *failure)
{
    const size_t known = known_bytes(source, source->position, size);
    *taken = (piece){.position = source->position};
    if (source->kind >= FROM_FILE && (known < size || source->size <= SMALL_READ))
        return hold_piece(source, size, taken, held, failure);
    taken->size = known;
    taken->bytes = source->kind == FROM_MEMORY && known ? source->bytes + source->position : NULL;
    source->position += known;
    return true;
}

bool read_piece(const source *source, piece wanted, u8 *bytes, failure *failure)
{
    if (wanted.bytes) {
        memcpy(bytes, wanted.bytes, wanted.size);
        return true;
    }
    size_t got;
    return read_at(source, wanted.position, bytes, wanted.size, &got, failure) &&
           (got == wanted.size ||
            FAIL(failure, ST5_ERROR_TRUNCATED, "the file shrank while it was being read"));
}
