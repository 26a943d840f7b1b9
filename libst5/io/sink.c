#include "io/sink.h"

#include "base/list.h"
#include "os/descriptor.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define WRITE_BYTES (4 * MIB) /* to a system call, between which a cancel is noticed */
#define LEAST_MAPPED MIB
#define MOST_GATHERED MIB
#define PAGE_BYTES 4096U
#define HOLE_BYTES (8 * PAGE_BYTES) /* shorter ones would only fragment the file */

bool open_file_sink(sink *sink, bool is_own, bool is_sparse, failure *failure)
{
    descriptor_facts file = {0};
    if (sink->descriptor == ST5_DISCARD)
        return true;
    if ((is_own || is_sparse) && !describe_descriptor(sink->descriptor, &file))
        return FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
    /* Gaps are safe only where nothing lies under them. */
    const bool allows_gaps = file.can_seek && file.is_regular && file.position >= file.size &&
                             !always_appends(sink->descriptor);
    sink->kind = allows_gaps && is_own ? TO_OWN_FILE : TO_DESCRIPTOR;
    sink->is_sparse = allows_gaps && is_sparse;
    sink->origin = file.position;
    return true;
}

bool has_room(const sink *sink, u64 end, failure *failure)
{
    return end <= sink->capacity ||
           FAIL(failure, ST5_ERROR_CAPACITY,
                "the output needs at least %" PRIu64 " bytes, and the buffer holds %" PRIu64, end,
                sink->capacity);
}

/* Where mapping fails, the plain write works or says why. */
static int64_t write_some(const sink *sink, u64 offset, const u8 *bytes, size_t size)
{
    if (sink->kind == TO_DESCRIPTOR)
        return write_descriptor(sink->descriptor, bytes, size);
    const int64_t part = sink->is_mapped && size >= LEAST_MAPPED
                             ? write_mapped(sink->descriptor, bytes, size, sink->origin + offset)
                             : -1;
    return part > 0 ? part
                    : write_descriptor_at(sink->descriptor, bytes, size, sink->origin + offset);
}

static bool write_all(const sink *sink, u64 offset, const u8 *bytes, size_t size, failure *failure)
{
    for (size_t done = 0; done < size;) {
        if (!check_cancel(sink->is_cancelled, failure))
            return false;
        const int64_t part =
            write_some(sink, offset + done, bytes + done, min_u64(WRITE_BYTES, size - done));
        if (part > 0)
            done += (size_t)part;
        else if (errno == EAGAIN)
            (void)wait_for_descriptor(sink->descriptor, true, WAIT_MILLISECONDS);
        else
            return FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
    }
    return true;
}

bool flush_sink(sink *sink, failure *failure)
{
    if (sink->gathered_size == 0)
        return true;
    const size_t size = sink->gathered_size;
    sink->gathered_size = 0;
    return write_all(sink, sink->end - size, sink->gathered.bytes, size, failure);
}

static bool gather(sink *sink, const u8 *bytes, size_t size, failure *failure)
{
    const size_t held = sink->gathered_size;
    u8 *room = grow_region(&sink->gathered, held + size, sink->gathered.bytes, held, failure);
    if (room) {
        memcpy(room + held, bytes, size);
        sink->gathered_size += size;
    }
    return room != NULL;
}

/* A shared position only ever moves on from wherever it is, so a hole covers nobody's bytes. */
static bool write_file(sink *sink, u64 offset, const u8 *bytes, size_t size, failure *failure)
{
    if (sink->kind == TO_OWN_FILE || size == 0)
        return write_all(sink, offset, bytes, size, failure);
    if (offset > sink->end && advance_descriptor(sink->descriptor, offset - sink->end) < 0)
        return FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
    const bool waits = sink->gathers && sink->gathered_size + size <= MOST_GATHERED;
    const bool ok =
        waits ? gather(sink, bytes, size, failure)
              : flush_sink(sink, failure) && write_all(sink, offset, bytes, size, failure);
    sink->end = offset + size;
    return ok;
}

bool close_sink(sink *sink, u64 size, bool is_whole, failure *failure)
{
    bool ok = !is_whole || flush_sink(sink, failure);
    region_free(&sink->gathered);
    /* A hole at the end needs a byte after it. */
    if (sink->kind == TO_DESCRIPTOR && sink->is_sparse && size > sink->end)
        ok = write_file(sink, size - 1, &(u8){0}, 1, failure);
    if (sink->kind == TO_OWN_FILE)
        ok = (((is_whole && !sink->is_sparse) ||
               resize_descriptor(sink->descriptor, sink->origin + size)) &&
              advance_descriptor(sink->descriptor, size) >= 0) ||
             FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
    return ok;
}

/* Skips long runs of whole pages of zeros. Closing the sink sets the size. */
static bool write_sparsely(sink *sink, u64 offset, const u8 *bytes, size_t size, failure *failure)
{
    size_t done = 0;
    for (size_t start = (0 - (sink->origin + offset)) % PAGE_BYTES, end; start < size;
         start = end + PAGE_BYTES) {
        for (end = start; end + PAGE_BYTES <= size && is_all_zeros(bytes + end, PAGE_BYTES);)
            end += PAGE_BYTES;
        if (end - start < HOLE_BYTES)
            continue;
        if (!write_file(sink, offset + done, bytes + done, start - done, failure))
            return false;
        done = end;
    }
    return write_file(sink, offset + done, bytes + done, size - done, failure);
}

static bool call_output(const sink *sink, const void *bytes, size_t size, failure *failure)
{
    pthread_mutex_lock(sink->callback_lock);
    errno = 0;
    const bool ok =
        sink->output(sink->user, bytes, size) == 0 || FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
    pthread_mutex_unlock(sink->callback_lock);
    return ok;
}

static bool add_copy(const sink *sink, u64 offset, const void *bytes, size_t size, failure *failure)
{
    packet *copy = new_packet(sink->packets, size, failure);
    if (copy) {
        memcpy(copy->room.bytes, bytes, size);
        post_output(sink->packets, copy, offset);
    }
    return copy != NULL;
}

bool write_sink(sink *sink, u64 offset, const void *bytes, size_t size, failure *failure)
{
    if (!has_room(sink, offset + size, failure))
        return false;
    if (size == 0 || sink->kind == TO_NOWHERE)
        return true;
    if (sink->kind == TO_PACKETS)
        return add_copy(sink, offset, bytes, size, failure);
    if (sink->kind == TO_CALLER)
        return call_output(sink, bytes, size, failure);
    if (sink->kind >= TO_OWN_FILE)
        return (sink->is_sparse ? write_sparsely : write_file)(sink, offset, bytes, size, failure);
    if (sink->kind == TO_DEVICE)
        write_device(sink->device_io, sink->buffer, sink->origin + offset, bytes, size);
    else
        memcpy(sink->bytes + offset, bytes, size);
    return true;
}

bool write_zeros(sink *sink, u64 offset, size_t size, failure *failure)
{
    static u8 zeros[256 * KIB]; /* not const, so that it takes no room in the program */
    for (size_t done = sink->is_sparse && size >= HOLE_BYTES ? size : 0; done < size;
         done += sizeof zeros)
        if (!write_sink(sink, offset + done, zeros, min_u64(sizeof zeros, size - done), failure))
            return false;
    return true;
}
