#include "os/files.h"

#include "os/flush.h"
#include "os/windows/win32.h"

#include <errno.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_PAUSE 1024U           /* milliseconds */
#define TICKS 10000000LL              /* in a second */
#define SECONDS_TO_1970 11644473600LL /* from 1601 */

static struct timespec time_of(LARGE_INTEGER ticks)
{
    return (struct timespec){ticks.QuadPart / TICKS - SECONDS_TO_1970,
                             (long)(ticks.QuadPart % TICKS * 100)};
}

static LARGE_INTEGER ticks_of(struct timespec time)
{
    return (LARGE_INTEGER){.QuadPart =
                               (time.tv_sec + SECONDS_TO_1970) * TICKS + time.tv_nsec / 100};
}

/* A symbolic link or a junction, and not a file that is merely kept elsewhere. */
static bool is_link(HANDLE file)
{
    FILE_ATTRIBUTE_TAG_INFO tag;
    return GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag) &&
           tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

static bool describe_handle(HANDLE file, file_facts *facts)
{
    if (file == INVALID_HANDLE_VALUE)
        return false;
    /* What has no number of its own is the same as nothing else. */
    const DWORD type = GetFileType(file);
    *facts = (file_facts){.kind = type == FILE_TYPE_PIPE ? KIND_PIPE : KIND_OTHER,
                          .device = UINT64_MAX,
                          .number = (uintptr_t)file};
    if (type != FILE_TYPE_DISK)
        return true;
    FILE_STANDARD_INFO found;
    FILE_BASIC_INFO times;
    BY_HANDLE_FILE_INFORMATION identity;
    if (!SUCCEEDS(GetFileInformationByHandleEx(file, FileStandardInfo, &found, sizeof found)))
        return false;
    facts->kind = is_link(file) ? KIND_LINK : found.Directory ? KIND_FOLDER : KIND_REGULAR;
    facts->links = found.NumberOfLinks;
    facts->size = (uint64_t)found.EndOfFile.QuadPart;
    /* A handle that only writes may not ask for the rest. */
    if (GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times)) {
        facts->accessed = time_of(times.LastAccessTime);
        facts->modified = time_of(times.LastWriteTime);
        facts->changed = time_of(times.ChangeTime);
    }
    if (GetFileInformationByHandle(file, &identity)) {
        facts->device = identity.dwVolumeSerialNumber;
        facts->number = (uint64_t)identity.nFileIndexHigh << 32 | identity.nFileIndexLow;
    }
    return true;
}

bool describe_path(const char *path, bool follows_link, file_facts *facts)
{
    HANDLE file =
        open_handle(path, FILE_READ_ATTRIBUTES, follows_link ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
    const bool ok = describe_handle(file, facts);
    if (file != INVALID_HANDLE_VALUE)
        CloseHandle(file);
    return ok;
}

bool describe_file(int descriptor, file_facts *facts)
{
    return describe_handle(handle_of(descriptor), facts);
}

bool is_terminal(int descriptor)
{
    DWORD mode;
    return GetConsoleMode(handle_of(descriptor), &mode);
}

/* The flag that opens a link itself would also skip fetching a file that is kept elsewhere. */
int open_for_reading(const char *path, unsigned flags)
{
    file_facts facts;
    if (flags & OPEN_NO_LINK && describe_path(path, false, &facts) && facts.kind == KIND_LINK) {
        errno = EINVAL;
        return -1;
    }
    return descriptor_for(open_handle(path, GENERIC_READ, 0));
}

int open_for_writing(const char *path)
{
    HANDLE file = open_handle(path, GENERIC_WRITE | FILE_READ_ATTRIBUTES, 0);
    if (GetFileType(file) != FILE_TYPE_DISK || SUCCEEDS(SetEndOfFile(file)))
        return descriptor_for(file);
    CloseHandle(file);
    return -1;
}

bool close_file(int descriptor)
{
    return _close(descriptor) == 0;
}

void copy_times(const file_facts *from, int to)
{
    FILE_BASIC_INFO times = {.LastAccessTime = ticks_of(from->accessed),
                             .LastWriteTime = ticks_of(from->modified)};
    (void)SetFileInformationByHandle(handle_of(to), FileBasicInfo, &times, sizeof times);
}

/* An open handle can block a rename, also that of a scanner or of another thread which only looks
 * at the file. Those soon go. A removal never waits: its file might be written to meanwhile. */
static bool move_when_free(const wchar_t *source, const wchar_t *target, bool replaces)
{
    for (DWORD pause = 1;; pause *= 2) {
        if (MoveFileExW(source, target, replaces ? MOVEFILE_REPLACE_EXISTING : 0))
            return true;
        const DWORD error = GetLastError();
        const bool may_be_open =
            error == ERROR_SHARING_VIOLATION || (replaces && error == ERROR_ACCESS_DENIED);
        if (!may_be_open || pause > LONGEST_PAUSE)
            return fail_with(error);
        Sleep(pause);
    }
}

/* Removes `target`, or replaces it with `source`. Windows refuses either while it is read-only. */
static bool displace(const wchar_t *target, const wchar_t *source)
{
    const DWORD attributes = GetFileAttributesW(target);
    const bool was_read_only = attributes != INVALID_FILE_ATTRIBUTES &&
                               attributes & FILE_ATTRIBUTE_READONLY &&
                               SetFileAttributesW(target, attributes & ~FILE_ATTRIBUTE_READONLY);
    const bool ok = source ? move_when_free(source, target, true) : SUCCEEDS(DeleteFileW(target));
    if (!ok && was_read_only)
        SetFileAttributesW(target, attributes);
    return ok;
}

bool rename_file(const char *from, const char *to, bool replaces)
{
    wchar_t *source = wide_path(from);
    wchar_t *target = source ? wide_path(to) : NULL;
    const bool ok =
        target && (replaces ? displace(target, source) : move_when_free(source, target, false));
    free(source);
    free(target);
    return ok;
}

bool remove_file(const char *path)
{
    wchar_t *target = wide_path(path);
    const bool ok = target && displace(target, NULL);
    free(target);
    return ok;
}

bool flush_file(int descriptor)
{
    HANDLE file = handle_of(descriptor);
    if (SUCCEEDS(FlushFileBuffers(file)))
        return true;
    if (errno != EACCES)
        return false;
    /* Only a handle that may write can flush. */
    file = ReOpenFile(file, GENERIC_WRITE, SHARE_ALL, 0);
    const bool ok = SUCCEEDS(file != INVALID_HANDLE_VALUE && FlushFileBuffers(file));
    if (file != INVALID_HANDLE_VALUE)
        CloseHandle(file);
    return ok;
}

bool flush_name(const char *path)
{
    char name[PATH_BYTES];
    (void)snprintf(name, sizeof name, "%.*s", (int)folder_length(path), path);
    HANDLE folder = open_handle(*name ? name : ".", FILE_ADD_FILE, 0);
    if (folder == INVALID_HANDLE_VALUE)
        return false;
    /* Some file systems cannot flush a folder, and leave nothing more to be done. */
    const bool ok = SUCCEEDS(FlushFileBuffers(folder)) || errno == EINVAL;
    CloseHandle(folder);
    return ok;
}

size_t folder_length(const char *path)
{
    size_t length = strlen(path);
    while (length > 0 && !strchr(length == 2 ? "/\\:" : "/\\", path[length - 1]))
        length--;
    return length;
}

char *resolve_path(const char *path)
{
    wchar_t resolved[PATH_BYTES];
    HANDLE file = open_handle(path, 0, 0);
    if (file == INVALID_HANDLE_VALUE)
        return NULL;
    const DWORD length = GetFinalPathNameByHandleW(file, resolved, PATH_BYTES, 0);
    const bool ok =
        SUCCEEDS(length > 0) && (length < PATH_BYTES || fail_with(ERROR_FILENAME_EXCED_RANGE));
    CloseHandle(file);
    return ok ? utf8_text(resolved) : NULL;
}
