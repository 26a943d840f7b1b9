#include "io.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_CAPACITY ((size_t)64 << 10)
#define HOLE_BYTES ((size_t)32 << 10)

/* After a call that failed: whether to try it again. */
static bool may_retry(int descriptor, short event)
{
    return errno == EINTR ||
           (errno == EAGAIN && poll(&(struct pollfd){descriptor, event, 0}, 1, -1) >= 0);
}

ssize_t read_some(int descriptor, void *bytes, size_t size)
{
    ssize_t got;
    do
        got = read(descriptor, bytes, size);
    while (got < 0 && may_retry(descriptor, POLLIN));
    return got;
}

ssize_t read_fully(int descriptor, void *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t part = 1; done < size && part != 0; done += (size_t)part) {
        part = read_some(descriptor, (char *)bytes + done, size - done);
        if (part < 0)
            return -1;
    }
    return (ssize_t)done;
}

bool read_whole(int descriptor, size_t expected, size_t limit, char **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    for (size_t capacity = expected + FIRST_CAPACITY;; capacity *= 2) {
        capacity = capacity < limit ? capacity : limit;
        char *larger = realloc(*bytes, capacity);
        if (!larger)
            return false;
        *bytes = larger;
        const ssize_t got = read_fully(descriptor, larger + *size, capacity - *size);
        if (got < 0)
            return false;
        *size += (size_t)got;
        if (*size < capacity || *size == limit)
            return true;
    }
}

bool write_fully(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t part = write(descriptor, (const char *)bytes + done, size - done);
        if (part <= 0 && !may_retry(descriptor, POLLOUT))
            return false;
        done += part > 0 ? (size_t)part : 0;
    }
    return true;
}

bool write_sparsely(int descriptor, const char *bytes, size_t size)
{
    size_t done = 0;
    for (size_t start = 0; size - start >= HOLE_BYTES; start += HOLE_BYTES) {
        if (bytes[start] || memcmp(bytes + start, bytes + start + 1, HOLE_BYTES - 1) != 0)
            continue;
        if (!write_fully(descriptor, bytes + done, start - done) ||
            lseek(descriptor, HOLE_BYTES, SEEK_CUR) < 0)
            return false;
        done = start + HOLE_BYTES;
    }
    if (done == size && size > 0)
        return ftruncate(descriptor, (off_t)size) == 0;
    return write_fully(descriptor, bytes + done, size - done);
}
