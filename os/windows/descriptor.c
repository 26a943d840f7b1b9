#include "os/descriptor.h"

#include "os/windows/win32.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>

#define MOST_AT_ONCE (16U << 20)
#define EAGER_TRIES 2000U
#define LOCKS 64

/* Each guards the positions of some descriptors, which a read or a write at an offset disturbs. */
static SRWLOCK position_locks[LOCKS];

static int64_t move_position(HANDLE file, int64_t distance, DWORD origin)
{
    LARGE_INTEGER position;
    return SUCCEEDS(
               SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = distance}, &position, origin))
               ? position.QuadPart
               : -1;
}

int64_t advance_descriptor(int descriptor, uint64_t distance)
{
    SRWLOCK *lock = &position_locks[(unsigned)descriptor % LOCKS];
    AcquireSRWLockExclusive(lock);
    const int64_t position = move_position(handle_of(descriptor), (int64_t)distance, FILE_CURRENT);
    ReleaseSRWLockExclusive(lock);
    return position;
}

bool describe_descriptor(int descriptor, descriptor_facts *facts)
{
    HANDLE file = handle_of(descriptor);
    LARGE_INTEGER size;
    *facts = (descriptor_facts){0};
    const int64_t position = GetFileType(file) == FILE_TYPE_DISK && GetFileSizeEx(file, &size)
                                 ? advance_descriptor(descriptor, 0)
                                 : -1;
    if (position >= 0)
        *facts = (descriptor_facts){.can_seek = true,
                                    .is_regular = true,
                                    .position = (uint64_t)position,
                                    .size = (uint64_t)size.QuadPart,
                                    .allocated = (uint64_t)size.QuadPart};
    return file != INVALID_HANDLE_VALUE;
}

/* The C runtime does not tell. Writing out of order would not pay anyway: NTFS first fills the gap
 * with zeros. */
bool always_appends(int descriptor)
{
    (void)descriptor;
    return true;
}

uint64_t descriptor_limit(void)
{
    return 2048; /* the C runtime's */
}

static DWORD part_of(size_t size)
{
    return size < MOST_AT_ONCE ? (DWORD)size : MOST_AT_ONCE;
}

static int64_t read_handle(HANDLE file, void *bytes, size_t size, OVERLAPPED *place)
{
    DWORD got = 0;
    if (ReadFile(file, bytes, part_of(size), &got, place))
        return got;
    const DWORD error = GetLastError();
    return error == ERROR_HANDLE_EOF || error == ERROR_BROKEN_PIPE || error == ERROR_MORE_DATA ||
                   fail_with(error)
               ? (int64_t)got
               : -1;
}

int64_t read_descriptor(int descriptor, void *bytes, size_t size)
{
    HANDLE file = handle_of(descriptor);
    int64_t got;
    /* A pipe passes on a write of no bytes, which is not its end. */
    do {
        SetLastError(ERROR_SUCCESS);
        got = read_handle(file, bytes, size, NULL);
    } while (got == 0 && size > 0 && GetLastError() == ERROR_SUCCESS &&
             PeekNamedPipe(file, NULL, 0, NULL, NULL, NULL));
    return got;
}

/* Through the C runtime, which alone knows whether the descriptor appends. */
int64_t write_descriptor(int descriptor, const void *bytes, size_t size)
{
    if (handle_of(descriptor) == INVALID_HANDLE_VALUE)
        return -1;
    (void)_setmode(descriptor, _O_BINARY);
    const int done = _write(descriptor, bytes, part_of(size));
    if (done < 0 && errno == EINVAL && GetFileType(handle_of(descriptor)) == FILE_TYPE_PIPE)
        errno = EPIPE;
    return done;
}

static int64_t move_at(int descriptor, void *bytes, size_t size, uint64_t position, bool writes)
{
    HANDLE file = handle_of(descriptor);
    SRWLOCK *lock = &position_locks[(unsigned)descriptor % LOCKS];
    OVERLAPPED place = {.Offset = (DWORD)position, .OffsetHigh = (DWORD)(position >> 32)};
    DWORD written;
    AcquireSRWLockExclusive(lock);
    const int64_t before = move_position(file, 0, FILE_CURRENT);
    int64_t done = -1;
    if (before >= 0 && !writes)
        done = read_handle(file, bytes, size, &place);
    else if (before >= 0 && SUCCEEDS(WriteFile(file, bytes, part_of(size), &written, &place)))
        done = written;
    if (before >= 0 && move_position(file, before, FILE_BEGIN) < 0)
        done = -1;
    ReleaseSRWLockExclusive(lock);
    return done;
}

int64_t read_descriptor_at(int descriptor, void *bytes, size_t size, uint64_t position)
{
    return move_at(descriptor, bytes, size, position, false);
}

int64_t write_descriptor_at(int descriptor, const void *bytes, size_t size, uint64_t position)
{
    return move_at(descriptor, (void *)bytes, size, position, true);
}

/* A pipe cannot be waited for. It holds a few KiB and a sleep takes up to 16 ms, so one that is
 * flowing is asked again at once. */
bool wait_for_descriptor(int descriptor, bool to_write, int milliseconds)
{
    HANDLE file = handle_of(descriptor);
    const ULONGLONG end = GetTickCount64() + (ULONGLONG)milliseconds;
    DWORD waiting;
    for (unsigned tries = 0; !to_write && GetFileType(file) == FILE_TYPE_PIPE &&
                             PeekNamedPipe(file, NULL, 0, NULL, &waiting, NULL) && waiting == 0;
         tries++) {
        if (milliseconds >= 0 && GetTickCount64() >= end)
            return false;
        Sleep(tries >= EAGER_TRIES);
    }
    return true;
}

bool resize_descriptor(int descriptor, uint64_t size)
{
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    return SUCCEEDS(
        SetFileInformationByHandle(handle_of(descriptor), FileEndOfFileInfo, &end, sizeof end));
}
