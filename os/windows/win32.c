#include "os/windows/win32.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <wchar.h>

#define SHORT_PATH 240 /* longer ones need a prefix */

bool fail_with(DWORD error)
{
    static const struct {
        DWORD error;
        int number;
    } known[] = {{ERROR_FILE_NOT_FOUND, ENOENT},
                 {ERROR_PATH_NOT_FOUND, ENOENT},
                 {ERROR_INVALID_NAME, ENOENT},
                 {ERROR_BAD_NETPATH, ENOENT},
                 {ERROR_DIRECTORY, ENOTDIR},
                 {ERROR_ACCESS_DENIED, EACCES},
                 {ERROR_SHARING_VIOLATION, EBUSY},
                 {ERROR_LOCK_VIOLATION, EBUSY},
                 {ERROR_WRITE_PROTECT, EROFS},
                 {ERROR_FILE_EXISTS, EEXIST},
                 {ERROR_ALREADY_EXISTS, EEXIST},
                 {ERROR_DISK_FULL, ENOSPC},
                 {ERROR_HANDLE_DISK_FULL, ENOSPC},
                 {ERROR_FILE_TOO_LARGE, EFBIG},
                 {ERROR_BROKEN_PIPE, EPIPE},
                 {ERROR_NO_DATA, EPIPE},
                 {ERROR_PIPE_NOT_CONNECTED, EPIPE},
                 {ERROR_INVALID_HANDLE, EBADF},
                 {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
                 {ERROR_OUTOFMEMORY, ENOMEM},
                 {ERROR_TOO_MANY_OPEN_FILES, EMFILE},
                 {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
                 {ERROR_NO_UNICODE_TRANSLATION, EILSEQ},
                 {ERROR_INVALID_PARAMETER, EINVAL},
                 {ERROR_INVALID_FUNCTION, EINVAL},
                 {ERROR_NOT_SUPPORTED, EINVAL}};
    errno = EIO;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].error == error)
            errno = known[i].number;
    return false;
}

HANDLE handle_of(int descriptor)
{
    const intptr_t handle = descriptor < 0 ? -1 : _get_osfhandle(descriptor);
    if (handle >= 0)
        return (HANDLE)handle;
    errno = EBADF;
    return INVALID_HANDLE_VALUE;
}

int descriptor_for(HANDLE handle)
{
    if (handle == INVALID_HANDLE_VALUE)
        return -1;
    const int descriptor = _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT);
    if (descriptor < 0)
        CloseHandle(handle);
    return descriptor;
}

static wchar_t *wide_text(const char *text)
{
    const int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = SUCCEEDS(length > 0) ? calloc((size_t)length, sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, length);
    return wide;
}

char *utf8_text(const wchar_t *text)
{
    const int length = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = SUCCEEDS(length > 0) ? malloc((size_t)length) : NULL;
    if (narrow)
        WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, length, NULL, NULL);
    return narrow;
}

/* C:\a becomes \\?\C:\a, and \\server\a becomes \\?\UNC\server\a. */
wchar_t *wide_path(const char *path)
{
    static const wchar_t prefix[] = L"\\\\?\\UNC";
    wchar_t *given = wide_text(path);
    const DWORD length = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    if (length < SHORT_PATH || wcsncmp(given, prefix, 4) == 0)
        return given;
    wchar_t *full = calloc(length + sizeof prefix, sizeof *full);
    wchar_t *plain = full ? full + sizeof prefix : NULL;
    if (full && GetFullPathNameW(given, length, plain, NULL) < length) {
        const bool is_shared = *plain == L'\\';
        wmemcpy(full, prefix, wcslen(prefix));
        wmemmove(full + (is_shared ? wcslen(prefix) : 4), plain + is_shared,
                 wcslen(plain + is_shared) + 1);
    }
    free(given);
    return full;
}

HANDLE open_handle(const char *path, DWORD access, DWORD flags)
{
    wchar_t *wide = wide_path(path);
    if (!wide)
        return INVALID_HANDLE_VALUE;
    /* Without the first flag no folder opens. */
    HANDLE handle = CreateFileW(wide, access, SHARE_ALL, NULL, OPEN_EXISTING,
                                FILE_FLAG_BACKUP_SEMANTICS | flags, NULL);
    (void)SUCCEEDS(handle != INVALID_HANDLE_VALUE);
    free(wide);
    return handle;
}
