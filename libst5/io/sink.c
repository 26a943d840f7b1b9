#include "io/sink.h"

#include "backend/opencl/discovery.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool open_file_sink(sink *sink, int descriptor, failure *failure)
{
    struct stat facts;
    *sink = (struct sink){.kind = TO_NOWHERE, .capacity = UINT64_MAX, .descriptor = descriptor};
    if (descriptor == ST5_DISCARD)
        return true;
    if (fstat(descriptor, &facts) != 0)
        return FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
    /* Writing out of order is safe only where a failure can be undone by truncating. */
    const bool is_at_end = S_ISREG(facts.st_mode) && !(fcntl(descriptor, F_GETFL) & O_APPEND) &&
                           lseek(descriptor, 0, SEEK_CUR) == facts.st_size;
    sink->kind = is_at_end ? TO_FILE : TO_PIPE;
    sink->origin = (u64)facts.st_size;
    return true;
}

bool close_sink(const sink *sink, u64 size, bool is_whole, failure *failure)
{
    const off_t end = (off_t)(sink->origin + size);
    return sink->kind != TO_FILE ||
           ((is_whole || ftruncate(sink->descriptor, end) == 0) &&
            lseek(sink->descriptor, end, SEEK_SET) >= 0) ||
           FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
}

bool has_room(const sink *sink, u64 end, failure *failure)
{
    return end <= sink->capacity ||
           FAIL(failure, ST5_ERROR_CAPACITY,
                "the output needs at least %" PRIu64 " bytes, and the buffer holds %" PRIu64, end,
                sink->capacity);
}

static bool write_descriptor(const sink *sink, u64 offset, const u8 *bytes, size_t size,
                             failure *failure)
{
    for (size_t done = 0; done < size;) {
        const ssize_t part = sink->kind == TO_FILE
                                 ? pwrite(sink->descriptor, bytes + done, size - done,
                                          (off_t)(sink->origin + offset + done))
                                 : write(sink->descriptor, bytes + done, size - done);
        if (part > 0)
            done += (size_t)part;
        else if (part < 0 && errno == EAGAIN)
            (void)poll(&(struct pollfd){sink->descriptor, POLLOUT, 0}, 1, -1);
        else if (part == 0 || errno != EINTR)
            return FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
    }
    return true;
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

bool write_sink(const sink *sink, u64 offset, const void *bytes, size_t size, failure *failure)
{
    if (!has_room(sink, offset + size, failure))
        return false;
    if (size == 0 || sink->kind == TO_NOWHERE)
        return true;
    if (sink->kind == TO_CALLER)
        return call_output(sink, bytes, size, failure);
    if (sink->kind == TO_DEVICE)
        return OPENCL(failure, clEnqueueWriteBuffer, sink->queue, sink->buffer, CL_TRUE,
                      sink->origin + offset, size, bytes, 0, NULL, NULL);
    if (sink->kind != TO_MEMORY)
        return write_descriptor(sink, offset, bytes, size, failure);
    if (sink->bytes + offset != bytes)
        memcpy(sink->bytes + offset, bytes, size);
    return true;
}
