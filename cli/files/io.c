#include "cli/files/io.h"

#include "os/descriptor.h"

#include <errno.h>
#include <stdlib.h>

#define FIRST_CAPACITY ((size_t)64 << 10)

/* After a call that failed: whether to try it again. */
static bool may_retry(int descriptor, bool to_write)
{
    if (errno != EAGAIN)
        return false;
    (void)wait_for_descriptor(descriptor, to_write, 1000);
    return true;
}

int64_t read_some(int descriptor, void *bytes, size_t size)
{
    int64_t got;
    do
        got = read_descriptor(descriptor, bytes, size);
    while (got < 0 && may_retry(descriptor, false));
    return got;
}

int64_t read_fully(int descriptor, void *bytes, size_t size)
{
    size_t done = 0;
    for (int64_t part = 1; done < size && part != 0; done += (size_t)part) {
        part = read_some(descriptor, (char *)bytes + done, size - done);
        if (part < 0)
            return -1;
    }
    return (int64_t)done;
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
        const int64_t got = read_fully(descriptor, larger + *size, capacity - *size);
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
        const int64_t part = write_descriptor(descriptor, (const char *)bytes + done, size - done);
        if (part <= 0 && !may_retry(descriptor, true))
            return false;
        done += part > 0 ? (size_t)part : 0;
    }
    return true;
}
