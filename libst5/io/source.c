#include "io/source.h"

#include "os/clock.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Files in /proc and /sys misstate their size, but never as more than this. */
#define SMALL_READ (64 * KIB)
#define TRICKLE_SECONDS 0.1 /* the longest that a reader in a hurry goes on receiving */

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
    const off_t hole = S_ISREG(facts.st_mode) ? lseek(descriptor, origin, SEEK_HOLE) : -1;
    if (hole >= 0 && hole < end)
        source->hole_bytes =
            max_u64(1, source->size - min_u64(source->size, 512 * (u64)facts.st_blocks));
    return lseek(descriptor, origin, SEEK_SET) >= 0 || FAIL_SYSTEM(failure, ST5_ERROR_READ);
}

void close_source(source *source)
{
    if (source->kind == FROM_FILE)
        (void)lseek(source->descriptor, (off_t)(source->origin + source->position), SEEK_SET);
    region_free(&source->ahead);
    source->ahead_size = 0;
}

bool is_in_hole(const source *source, size_t size)
{
    if (source->hole_bytes == 0 || size > bytes_after(source, source->position))
        return false;
    const off_t start = (off_t)(source->origin + source->position);
    off_t data = lseek(source->descriptor, start, SEEK_DATA);
    if (data < 0 && errno == ENXIO)
        data = lseek(source->descriptor, 0, SEEK_END);
    return data >= start + (off_t)size;
}

static ssize_t call_read_at(const source *source, u64 position, u8 *bytes, size_t size,
                            failure *failure)
{
    pthread_mutex_lock(source->callback_lock);
    errno = 0;
    const int64_t got = source->read_at(source->user, bytes, size, position);
    const bool ok = (got >= 0 && (u64)got <= size) || FAIL_SYSTEM(failure, ST5_ERROR_READ);
    pthread_mutex_unlock(source->callback_lock);
    return ok ? (ssize_t)got : PULL_FAILED;
}

/* As a pull_fn. */
static ssize_t read_some(const source *source, u64 position, u8 *bytes, size_t size, int patience,
                         failure *failure)
{
    if ((source->is_cancelled && *source->is_cancelled) ||
        (!can_seek(source) && source->is_unwanted && *source->is_unwanted)) {
        record_status(failure, ST5_ERROR_CANCELLED);
        return PULL_FAILED;
    }
    if (source->kind == FROM_CALLER)
        return source->pull(source->user, bytes, size, patience, failure);
    if (source->kind == FROM_READ_AT)
        return call_read_at(source, position, bytes, size, failure);
    if (source->kind == FROM_PIPE && poll(&(struct pollfd){source->descriptor, POLLIN, 0}, 1,
                                          patience == NO_HURRY ? POLL_MILLISECONDS : patience) == 0)
        return PULL_IDLE;
    const ssize_t got = source->kind == FROM_FILE ? pread(source->descriptor, bytes, size,
                                                          (off_t)(source->origin + position))
                                                  : read(source->descriptor, bytes, size);
    if (got >= 0 || errno == EAGAIN || errno == EINTR)
        return got >= 0 ? got : PULL_IDLE;
    record_system_failure(failure, ST5_ERROR_READ);
    return PULL_FAILED;
}

static size_t known_bytes(const source *source, u64 position, size_t size)
{
    return min_u64(size, bytes_after(source, position));
}

const u8 *fetched_bytes(const source *source, u64 position, size_t size)
{
    for (const piece *end = source->ends; end < source->ends + COUNT_OF(source->ends); end++)
        if (end->bytes && position >= end->position && position + size <= end->position + end->size)
            return end->bytes + (position - end->position);
    return NULL;
}

static bool read_at(const source *source, u64 position, u8 *bytes, size_t size, size_t *got,
                    failure *failure)
{
    if (source->kind < FROM_FILE)
        size = known_bytes(source, position, size);
    *got = size;
    if (size == 0)
        return true;
    const u8 *held = source->kind == FROM_MEMORY ? source->bytes + position
                                                 : fetched_bytes(source, position, size);
    if (held) {
        memcpy(bytes, held, size);
        return true;
    }
    if (source->kind == FROM_DEVICE)
        return read_device(source->device_io, source->buffer, source->origin + position,
                           source->origin + source->size, bytes, size, failure);
    ssize_t part = 1;
    for (*got = 0; *got < size && part != 0 && part != PULL_FAILED;
         *got += part > 0 ? (size_t)part : 0)
        part = read_some(source, position + *got, bytes + *got, size - *got, NO_HURRY, failure);
    return part != PULL_FAILED;
}

/* Only what cannot seek keeps bytes ahead from one call to the next. */
bool read_source(source *source, u8 *bytes, size_t size, size_t *got, failure *failure)
{
    const size_t ready = min_u64(size, source->ahead_size);
    if (ready > 0) {
        source->ahead_size -= ready;
        memcpy(bytes, source->ahead.bytes, ready);
        memmove(source->ahead.bytes, (u8 *)source->ahead.bytes + ready, source->ahead_size);
    }
    *got = 0;
    const bool ok =
        (source->has_ended && !can_seek(source)) ||
        read_at(source, source->position + ready, bytes + ready, size - ready, got, failure);
    *got += ready;
    source->position += *got;
    return ok;
}

bool skip_source(source *source, size_t size, failure *failure)
{
    if (can_seek(source)) {
        source->position += known_bytes(source, source->position, size);
        return true;
    }
    u8 dropped[16 * KIB];
    for (size_t got = 1; size > 0 && got > 0; size -= got)
        if (!read_source(source, dropped, min_u64(size, sizeof dropped), &got, failure))
            return false;
    return true;
}

/* The room grows with what arrives, so that a tiny input takes little memory. */
static bool make_room(source *source, size_t size, failure *failure)
{
    if (source->ahead_size < source->ahead.size)
        return true;
    region larger = {0};
    const size_t room =
        max_u64(16 * source->ahead_size, known_bytes(source, source->position, size) + SMALL_READ);
    if (!region_reserve(&larger, min_u64(room, size), failure))
        return false;
    if (source->ahead_size)
        memcpy(larger.bytes, source->ahead.bytes, source->ahead_size);
    region_free(&source->ahead);
    source->ahead = larger;
    return true;
}

bool look_ahead(source *source, size_t size, int patience, size_t *found, failure *failure)
{
    *found = known_bytes(source, source->position, size);
    if (source->kind < FROM_FILE ||
        (source->kind == FROM_FILE && *found == size && source->size > SMALL_READ))
        return true;
    const bool hurries = patience != NO_HURRY && !can_seek(source);
    const double deadline = hurries ? seconds_now() + TRICKLE_SECONDS : 0;
    while (source->ahead_size < size && !source->has_ended) {
        if (!make_room(source, size, failure))
            return false;
        const size_t held = source->ahead_size;
        const ssize_t got =
            read_some(source, source->position + held, (u8 *)source->ahead.bytes + held,
                      min_u64(size, source->ahead.size) - held, patience, failure);
        if (got == PULL_PAUSE && held > 0)
            break;
        source->has_ended = got == 0;
        source->ahead_size += got > 0 ? (size_t)got : 0;
        if (got == PULL_FAILED || (hurries && (got == PULL_IDLE || seconds_now() > deadline)))
            return false;
    }
    *found = min_u64(size, source->ahead_size);
    return true;
}

static void swap_regions(source *source, region *held)
{
    const region own = source->ahead;
    source->ahead = *held;
    *held = own;
}

void reuse_region(source *source, region *held)
{
    if (source->ahead_size == 0 && source->ahead.size < held->size)
        swap_regions(source, held);
}

piece take_piece(source *source, size_t size, region *held)
{
    piece taken = {source->position, size, NULL};
    if (source->ahead_size > 0) {
        swap_regions(source, held);
        source->ahead_size = 0;
        taken.bytes = held->bytes;
    } else if (source->kind == FROM_MEMORY && size > 0) {
        taken.bytes = source->bytes + source->position;
    }
    source->position += size;
    return taken;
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
