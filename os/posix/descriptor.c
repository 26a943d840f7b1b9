#include "os/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

bool describe_descriptor(int descriptor, descriptor_facts *facts)
{
    struct stat found;
    if (fstat(descriptor, &found) != 0)
        return false;
    const bool is_disk = S_ISBLK(found.st_mode);
    const off_t position = is_disk || S_ISREG(found.st_mode) ? lseek(descriptor, 0, SEEK_CUR) : -1;
    /* Only seeking tells a disk's size. */
    const off_t size = is_disk && position >= 0 ? lseek(descriptor, 0, SEEK_END) : found.st_size;
    *facts =
        (descriptor_facts){position >= 0 && size >= 0, S_ISREG(found.st_mode), (uint64_t)position,
                           (uint64_t)size, 512 * (uint64_t)found.st_blocks};
    return !is_disk || !facts->can_seek || lseek(descriptor, position, SEEK_SET) >= 0;
}

bool always_appends(int descriptor)
{
    return fcntl(descriptor, F_GETFL) & O_APPEND;
}

uint64_t descriptor_limit(void)
{
    return (uint64_t)sysconf(_SC_OPEN_MAX);
}

int64_t read_descriptor(int descriptor, void *bytes, size_t size)
{
    ssize_t got;
    while ((got = read(descriptor, bytes, size)) < 0 && errno == EINTR) {
    }
    return got;
}

int64_t read_descriptor_at(int descriptor, void *bytes, size_t size, uint64_t position)
{
    ssize_t got;
    while ((got = pread(descriptor, bytes, size, (off_t)position)) < 0 && errno == EINTR) {
    }
    return got;
}

/* Blocks the signals that a write may raise, and returns the mask from before. */
static sigset_t hold_signals(void)
{
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    return before;
}

static void drop_signals(const sigset_t *before, bool may_be_raised)
{
    const int error = errno;
    int number = may_be_raised && error == EFBIG ? SIGXFSZ : SIGPIPE;
    sigset_t raised;
    if (may_be_raised && sigpending(&raised) == 0 && sigismember(&raised, number)) {
        sigemptyset(&raised);
        sigaddset(&raised, number);
        (void)sigwait(&raised, &number);
    }
    if (!sigismember(before, SIGPIPE) || !sigismember(before, SIGXFSZ))
        pthread_sigmask(SIG_SETMASK, before, NULL);
    errno = error;
}

/* At the descriptor's own position if `position` is negative. */
static int64_t write_quietly(int descriptor, const void *bytes, size_t size, off_t position)
{
    const sigset_t before = hold_signals();
    ssize_t part;
    do {
        errno = 0;
        part = position < 0 ? write(descriptor, bytes, size)
                            : pwrite(descriptor, bytes, size, position);
    } while (part < 0 && errno == EINTR);
    drop_signals(&before, part != (ssize_t)size);
    return part;
}

int64_t write_descriptor(int descriptor, const void *bytes, size_t size)
{
    return write_quietly(descriptor, bytes, size, -1);
}

int64_t write_descriptor_at(int descriptor, const void *bytes, size_t size, uint64_t position)
{
    return write_quietly(descriptor, bytes, size, (off_t)position);
}

bool wait_for_descriptor(int descriptor, bool to_write, int milliseconds)
{
    return poll(&(struct pollfd){descriptor, to_write ? POLLOUT : POLLIN, 0}, 1, milliseconds) > 0;
}

int64_t advance_descriptor(int descriptor, uint64_t distance)
{
    return lseek(descriptor, (off_t)distance, SEEK_CUR);
}

bool resize_descriptor(int descriptor, uint64_t size)
{
    const sigset_t before = hold_signals();
    const bool ok = ftruncate(descriptor, (off_t)size) == 0;
    drop_signals(&before, !ok);
    return ok;
}
