#include "io/source.h"

#include "os/clock.h"

#include <errno.h>
#include <string.h>

#define SMALL_READ (64 * KIB)

/* Files in /proc and /sys misstate their size, as some in FUSE do. Others may just be changing. */
static bool has_true_size(int descriptor, const descriptor_facts *file)
{
    const u64 last = file->size > 0;
    u8 bytes[2];
    descriptor_facts later;
    return !file->is_regular ||
           read_descriptor_at(descriptor, bytes, 2, file->size - last) == (int64_t)last ||
           (describe_descriptor(descriptor, &later) && later.size != file->size);
}

bool open_file_source(source *source, int descriptor, failure *failure)
{
    *source = (struct source){
        .kind = FROM_PIPE, .descriptor = descriptor, .wait_milliseconds = WAIT_MILLISECONDS};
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

/* If another process has moved the position meanwhile, it is theirs. */
void close_source(source *source)
{
    if (source->kind == FROM_FILE &&
        advance_descriptor(source->descriptor, 0) == (int64_t)source->origin)
        (void)advance_descriptor(source->descriptor, source->position);
    free_list(&source->holes.ranges);
    free_packet(NULL, source->arrived);
    source->arrived = NULL;
}

const u8 *bytes_in_memory(const source *source, piece wanted)
{
    if (wanted.bytes)
        return wanted.bytes;
    const u64 start = source->origin + wanted.position;
    const piece *last = source->fetched;
    for (size_t left = source->fetched_count; left > 1; left -= left / 2)
        last += last[left / 2].position <= start ? left / 2 : 0;
    if (last && start >= last->position && start + wanted.size <= last->position + last->size)
        return last->bytes + (start - last->position);
    return source->kind == FROM_MEMORY && wanted.size ? source->bytes + wanted.position : NULL;
}

static bool read_at(const source *source, u64 position, u8 *bytes, size_t size, failure *failure)
{
    for (size_t done = 0; done < size;) {
        if (!check_cancel(source->is_cancelled, failure))
            return false;
        errno = 0;
        const int64_t got =
            source->kind == FROM_FILE
                ? read_descriptor_at(source->descriptor, bytes + done, size - done,
                                     source->origin + position + done)
                : source->read_at(source->user, bytes + done, size - done, position + done);
        if (got < 0 || (u64)got > size - done)
            return FAIL_SYSTEM(failure, ST5_ERROR_READ);
        if (got == 0)
            return FAIL(failure, ST5_ERROR_TRUNCATED, "the file shrank while it was being read");
        done += (size_t)got;
    }
    return true;
}

bool read_piece(const source *source, piece wanted, u8 *bytes, failure *failure)
{
    if (can_seek(source) && wanted.size > bytes_after(source, wanted.position))
        return FAIL(failure, ST5_ERROR_TRUNCATED, "the data ends early");
    const u8 *held = bytes_in_memory(source, wanted);
    if (wanted.is_hole)
        memset(bytes, 0, wanted.size);
    else if (held)
        memcpy(bytes, held, wanted.size);
    else if (source->kind == FROM_DEVICE && wanted.size > 0)
        return read_device(source->device_io, source->buffer, source->origin + wanted.position,
                           source->origin + source->size, bytes, wanted.size, failure);
    else
        return read_at(source, wanted.position, bytes, wanted.size, failure);
    return true;
}

/* At first the room grows with what arrives, so that a tiny input takes little memory. */
static bool make_room(source *source, size_t size, failure *failure)
{
    packet *old = source->arrived;
    const size_t held = bytes_at_hand(source, size);
    if (old && held < old->room.size && (held > 0 || size <= old->room.size))
        return true;
    const size_t room = source->position > SMALL_READ ? size : max_u64(16 * held, SMALL_READ);
    packet *larger = new_packet(source->spares, min_u64(room, size), failure);
    if (!larger)
        return false;
    if (old)
        memcpy(larger->room.bytes, old->room.bytes, held);
    larger->size = held;
    free_packet(NULL, old);
    source->arrived = larger;
    return true;
}

static void consume(source *source, size_t size)
{
    packet *arrived = source->arrived;
    if (size == 0)
        return;
    arrived->size -= size;
    memmove(arrived->room.bytes, (u8 *)arrived->room.bytes + size, arrived->size);
}

/* Adds to what has arrived, up to `size` bytes in all. False if nothing came. */
static bool receive(source *source, size_t size, failure *failure)
{
    const bool is_ready =
        source->kind == FROM_FEED
            ? source->fed_size > 0 || source->is_last_feed
            : wait_for_descriptor(source->descriptor, false, source->wait_milliseconds);
    if (!check_cancel(source->is_cancelled, failure) || !is_ready ||
        !make_room(source, size, failure))
        return false;
    packet *arrived = source->arrived;
    u8 *bytes = (u8 *)arrived->room.bytes + arrived->size;
    size = min_u64(size, arrived->room.size) - arrived->size;
    const int64_t got = source->kind == FROM_FEED
                            ? (int64_t)min_u64(size, source->fed_size)
                            : read_descriptor(source->descriptor, bytes, size);
    if (got < 0)
        return errno != EAGAIN && FAIL_SYSTEM(failure, ST5_ERROR_READ);
    if (source->kind == FROM_FEED && got > 0) {
        memcpy(bytes, source->fed, (size_t)got);
        source->fed += got;
        source->fed_size -= (size_t)got;
    }
    arrived->size += (size_t)got;
    source->has_ended = got == 0;
    return true;
}

/* A pipe that never pauses is starved now and then too, so that its caller can look around. */
bool has_arrived(source *source, size_t size, failure *failure)
{
    const double deadline = source->kind == FROM_PIPE ? seconds_now() + WAIT_MILLISECONDS / 1e3 : 0;
    source->is_starved = false;
    while (!can_seek(source) && !source->has_ended && bytes_at_hand(source, size) < size) {
        if ((source->kind == FROM_PIPE && seconds_now() > deadline) ||
            !receive(source, source->to_skip ? min_u64(source->to_skip, SMALL_READ) : size,
                     failure)) {
            source->is_starved = !has_failed(failure);
            return false;
        }
        const size_t skipped = bytes_at_hand(source, source->to_skip);
        source->to_skip -= skipped;
        consume(source, skipped);
    }
    return true;
}

void skip_source(source *source, size_t size)
{
    const size_t at_hand = bytes_at_hand(source, size);
    source->position += can_seek(source) ? at_hand : size;
    if (!can_seek(source)) {
        source->to_skip += size - at_hand;
        consume(source, at_hand);
    }
}

bool require_input(source *source, size_t size, failure *failure)
{
    return has_arrived(source, size, failure) &&
           (bytes_at_hand(source, size) == size ||
            FAIL(failure, ST5_ERROR_TRUNCATED, "the data ends early"));
}

bool peek_source(source *source, u8 *bytes, size_t size, failure *failure)
{
    if (!require_input(source, size, failure))
        return false;
    const u8 *held = source->arrived ? source->arrived->room.bytes : NULL;
    return read_piece(source, (piece){source->position, size, held, false}, bytes, failure);
}

bool read_source(source *source, u8 *bytes, size_t size, failure *failure)
{
    if (!peek_source(source, bytes, size, failure))
        return false;
    skip_source(source, size);
    return true;
}

/* Only a pipe is read past the zeros, since what a feed does not give stays the caller's. */
bool skip_zeros(source *source, failure *failure)
{
    u8 window[16 * KIB];
    for (size_t most = 1; has_arrived(source, 1, failure); most = sizeof window) {
        const size_t held = bytes_at_hand(source, most);
        if (!peek_source(source, window, held, failure))
            return false;
        size_t zeros = 0;
        while (zeros < held && window[zeros] == 0)
            zeros++;
        skip_source(source, zeros);
        if (zeros < held || held == 0)
            return true;
        if (bytes_at_hand(source, 1) > 0)
            continue;
        for (; source->fed_size > 0 && *source->fed == 0; source->fed++, source->fed_size--)
            source->position++;
        if (source->kind == FROM_PIPE && !receive(source, sizeof window, failure) &&
            has_failed(failure))
            break;
    }
    return false;
}

bool take_piece(source *source, size_t size, piece *taken, packet **held, failure *failure)
{
    const u64 position = source->position;
    if (!needs_packets(source)) {
        source->position += size;
    } else if (source->arrived && source->arrived->size == size) {
        *held = source->arrived;
        source->arrived = NULL;
        source->position += size;
    } else {
        *held = new_packet(source->spares, size, failure);
        if (!*held || !read_source(source, (*held)->room.bytes, size, failure))
            return false;
    }
    *taken = (piece){position, size, *held ? (*held)->room.bytes : NULL,
                     is_in_hole(&source->holes, source->origin + position, size)};
    return true;
}
