#include "io/source.h"

#include "os/clock.h"

#include <errno.h>
#include <string.h>

#define SMALL_READ (64 * KIB)
#define TRICKLE_SECONDS 0.1 /* the longest that a reader in a hurry goes on receiving */

/* Files in /proc and /sys misstate their size, as some in FUSE do. Others may just be changing. */
static bool has_true_size(int descriptor, const descriptor_facts *file)
{
    const u64 last = file->size > 0;
    u8 bytes[2];
    descriptor_facts later;
    return read_descriptor_at(descriptor, bytes, sizeof bytes, file->size - last) ==
               (int64_t)last ||
           !file->is_regular ||
           (describe_descriptor(descriptor, &later) && later.size != file->size);
}

bool open_file_source(source *source, int descriptor, failure *failure)
{
    *source = (struct source){.kind = FROM_PIPE, .descriptor = descriptor};
    const descriptor_facts *file = &source->file;
    if (!describe_descriptor(descriptor, &source->file))
        return FAIL_SYSTEM(failure, ST5_ERROR_READ);
    if (file->can_seek && has_true_size(descriptor, file)) {
        source->kind = FROM_FILE;
        source->origin = file->position;
        source->size = file->size - min_u64(file->size, file->position);
    }
    return true;
}

void find_source_holes(source *source, u64 least)
{
    if (source->kind == FROM_FILE)
        find_holes(&source->holes, source->descriptor, &source->file, least);
}

/* If another process has moved the position meanwhile, it is theirs. */
void close_source(source *source)
{
    if (source->kind == FROM_FILE &&
        advance_descriptor(source->descriptor, 0) == (int64_t)source->origin)
        (void)advance_descriptor(source->descriptor, source->position);
    free_list(&source->holes.ranges);
    region_free(&source->ahead);
    source->ahead_size = 0;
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
    if (source->kind == FROM_PIPE &&
        !wait_for_descriptor(source->descriptor, false,
                             patience == NO_HURRY ? POLL_MILLISECONDS : patience))
        return PULL_IDLE;
    const ssize_t got =
        source->kind == FROM_FILE
            ? read_descriptor_at(source->descriptor, bytes, size, source->origin + position)
            : read_descriptor(source->descriptor, bytes, size);
    if (got >= 0 || errno == EAGAIN)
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
    if (can_seek(source))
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
    if (can_seek(source))
        return true;
    const bool hurries = patience != NO_HURRY;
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
    piece taken = {source->position, size, NULL,
                   is_in_hole(&source->holes, source->origin + source->position, size)};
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
    if (wanted.is_hole) {
        memset(bytes, 0, wanted.size);
        return true;
    }
    if (wanted.bytes) {
        memcpy(bytes, wanted.bytes, wanted.size);
        return true;
    }
    size_t got;
    return read_at(source, wanted.position, bytes, wanted.size, &got, failure) &&
           (got == wanted.size ||
            FAIL(failure, ST5_ERROR_TRUNCATED, "the file shrank while it was being read"));
}
