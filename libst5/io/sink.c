#include "io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#define WRITE_BYTES (4 * MIB) /* to a system call, between which a cancel is noticed */
#define LEAST_MAPPED MIB
#define PAGE_BYTES 4096U
#define HOLE_BYTES (8 * PAGE_BYTES) /* shorter ones would only fragment the file */

bool open_file_sink(sink *sink, int descriptor, failure *failure)
{
    struct stat facts;
    *sink = (struct sink){.kind = TO_NOWHERE, .capacity = UINT64_MAX, .descriptor = descriptor};
    if (descriptor == ST5_DISCARD)
        return true;
    if (fstat(descriptor, &facts) != 0)
        return FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
    /* Gaps are safe only where nothing lies under them, and a failure can be undone by truncating.
     */
    const bool is_at_end = S_ISREG(facts.st_mode) && !(fcntl(descriptor, F_GETFL) & O_APPEND) &&
                           lseek(descriptor, 0, SEEK_CUR) == facts.st_size;
    sink->kind = is_at_end ? TO_FILE : TO_PIPE;
    sink->origin = (u64)facts.st_size;
    return true;
}

bool suits_mapping(const sink *sink)
{
    struct statfs system;
    return sink->kind == TO_FILE && (fcntl(sink->descriptor, F_GETFL) & O_ACCMODE) == O_RDWR &&
           fstatfs(sink->descriptor, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

bool has_room(const sink *sink, u64 end, failure *failure)
{
    return end <= sink->capacity ||
           FAIL(failure, ST5_ERROR_CAPACITY,
                "the output needs at least %" PRIu64 " bytes, and the buffer holds %" PRIu64, end,
                sink->capacity);
}

/* A broken pipe or a limit on file size is an error, and no signal, on the caller's thread too. */
static sigset_t write_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    return signals;
}

static sigset_t hold_signals(void)
{
    const sigset_t signals = write_signals();
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    return before;
}

static void drop_signals(const sigset_t *before, bool may_be_raised)
{
    const sigset_t signals = write_signals();
    const int error = errno;
    if (may_be_raised)
        (void)sigtimedwait(&signals, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, before, NULL);
    errno = error;
}

/* The last byte grows the file. The kernel then copies into the mapping, so that a full or cut file
 * gives a short count, and no SIGBUS. */
static ssize_t write_mapped(int descriptor, const u8 *bytes, size_t size, off_t position)
{
    const size_t lead = (size_t)position % (size_t)getpagesize();
    if (pwrite(descriptor, bytes + size - 1, 1, position + (off_t)size - 1) != 1)
        return -1;
    u8 *pages = mmap(NULL, lead + size, PROT_WRITE, MAP_SHARED, descriptor, position - (off_t)lead);
    if (pages == MAP_FAILED)
        return -1;
    const ssize_t part = process_vm_writev(getpid(), &(struct iovec){(void *)bytes, size}, 1,
                                           &(struct iovec){pages + lead, size}, 1, 0);
    (void)munmap(pages, lead + size);
    return part;
}

/* Where mapping fails, the plain write works or says why. */
static ssize_t write_file(const sink *sink, u64 offset, const u8 *bytes, size_t size)
{
    const off_t position = (off_t)(sink->origin + offset);
    const ssize_t part = sink->is_mapped && size >= LEAST_MAPPED
                             ? write_mapped(sink->descriptor, bytes, size, position)
                             : -1;
    return part > 0 ? part : pwrite(sink->descriptor, bytes, size, position);
}

static ssize_t write_quietly(const sink *sink, u64 offset, const u8 *bytes, size_t size)
{
    const sigset_t before = hold_signals();
    const ssize_t part = sink->kind == TO_FILE ? write_file(sink, offset, bytes, size)
                                               : write(sink->descriptor, bytes, size);
    drop_signals(&before, part != (ssize_t)size);
    return part;
}

bool close_sink(const sink *sink, u64 size, bool is_whole, failure *failure)
{
    if (sink->kind != TO_FILE)
        return true;
    const off_t end = (off_t)(sink->origin + size);
    const sigset_t before = hold_signals();
    const bool ok = ((is_whole && !sink->is_sparse) || ftruncate(sink->descriptor, end) == 0) &&
                    lseek(sink->descriptor, end, SEEK_SET) >= 0;
    drop_signals(&before, !ok);
    return ok || FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
}

static bool write_descriptor(const sink *sink, u64 offset, const u8 *bytes, size_t size,
                             failure *failure)
{
    for (size_t done = 0; done < size;) {
        if (sink->is_cancelled && *sink->is_cancelled) {
            record_status(failure, ST5_ERROR_CANCELLED);
            return false;
        }
        const ssize_t part =
            write_quietly(sink, offset + done, bytes + done, min_u64(WRITE_BYTES, size - done));
        if (part > 0)
            done += (size_t)part;
        else if (part < 0 && errno == EAGAIN)
            (void)poll(&(struct pollfd){sink->descriptor, POLLOUT, 0}, 1, 50);
        else if (part == 0 || errno != EINTR)
            return FAIL_SYSTEM(failure, ST5_ERROR_WRITE);
    }
    return true;
}

/* Skips long runs of whole pages of zeros. Closing the sink sets the size. */
static bool write_sparsely(const sink *sink, u64 offset, const u8 *bytes, size_t size,
                           failure *failure)
{
    size_t done = 0;
    for (size_t start = (0 - (sink->origin + offset)) % PAGE_BYTES, end; start < size;
         start = end + PAGE_BYTES) {
        for (end = start; end + PAGE_BYTES <= size && is_all_zeros(bytes + end, PAGE_BYTES);)
            end += PAGE_BYTES;
        if (end - start < HOLE_BYTES)
            continue;
        if (!write_descriptor(sink, offset + done, bytes + done, start - done, failure))
            return false;
        done = end;
    }
    return write_descriptor(sink, offset + done, bytes + done, size - done, failure);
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

static bool leaves_holes(const sink *sink)
{
    return sink->kind == TO_FILE && sink->is_sparse;
}

bool write_sink(const sink *sink, u64 offset, const void *bytes, size_t size, failure *failure)
{
    if (!has_room(sink, offset + size, failure))
        return false;
    if (size == 0 || sink->kind == TO_NOWHERE)
        return true;
    if (sink->kind == TO_CALLER)
        return call_output(sink, bytes, size, failure);
    if (sink->kind >= TO_FILE)
        return (leaves_holes(sink) ? write_sparsely : write_descriptor)(sink, offset, bytes, size,
                                                                        failure);
    if (sink->kind == TO_DEVICE)
        write_device(sink->device_io, sink->buffer, sink->origin + offset, bytes, size);
    else
        memcpy(sink->bytes + offset, bytes, size);
    return true;
}

bool write_zeros(const sink *sink, u64 offset, size_t size, failure *failure)
{
    static u8 zeros[256 * KIB]; /* not const, so that it takes no room in the program */
    for (size_t done = leaves_holes(sink) && size >= HOLE_BYTES ? size : 0; done < size;
         done += sizeof zeros)
        if (!write_sink(sink, offset + done, zeros, min_u64(sizeof zeros, size - done), failure))
            return false;
    return true;
}
