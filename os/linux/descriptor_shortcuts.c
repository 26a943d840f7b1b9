#include "os/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#define TMPFS 0x01021994

/* The last byte grows the file. The kernel then copies into the mapping, so that a full or cut file
 * gives a short count, and no SIGBUS. */
int64_t write_mapped(int descriptor, const void *bytes, size_t size, uint64_t position)
{
    struct statfs system;
    if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDWR || fstatfs(descriptor, &system) != 0 ||
        system.f_type != TMPFS) {
        errno = ENOTSUP;
        return -1;
    }
    if (write_descriptor_at(descriptor, (const char *)bytes + size - 1, 1, position + size - 1) < 1)
        return -1;
    const size_t lead = position % (size_t)getpagesize();
    char *pages =
        mmap(NULL, lead + size, PROT_WRITE, MAP_SHARED, descriptor, (off_t)(position - lead));
    if (pages == MAP_FAILED)
        return -1;
    const ssize_t part = process_vm_writev(getpid(), &(struct iovec){(void *)bytes, size}, 1,
                                           &(struct iovec){pages + lead, size}, 1, 0);
    (void)munmap(pages, lead + size);
    return part;
}

/* Seeking a hole moves the position, so the file is opened once more. */
bool list_holes(int descriptor, uint64_t size, hole_fn *visit, void *user)
{
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    const int own = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool ok = own >= 0;
    for (off_t start, end = 0; ok && (uint64_t)end < size;) {
        start = lseek(own, end, SEEK_HOLE);
        if (start >= 0 && (uint64_t)start >= size)
            break;
        end = start < 0 ? -1 : lseek(own, start, SEEK_DATA);
        if (start >= 0 && (end < 0 ? errno == ENXIO : (uint64_t)end > size))
            end = (off_t)size;
        ok = end > start && visit(user, (uint64_t)start, (uint64_t)end);
    }
    if (own >= 0)
        (void)close(own);
    return ok;
}
