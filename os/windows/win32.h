/* What the files of this folder share. Descriptors are those of the C runtime. */
#ifndef ST5_OS_WINDOWS_WIN32_H
#define ST5_OS_WINDOWS_WIN32_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdbool.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* Sets errno to the nearest thing to that error, and returns false. */
bool fail_with(DWORD error);
#define SUCCEEDS(call) ((call) || fail_with(GetLastError()))

/* INVALID_HANDLE_VALUE, with EBADF, if it is not open. */
HANDLE handle_of(int descriptor);
/* Takes over the handle, which may be INVALID_HANDLE_VALUE. Returns -1 on failure. */
int descriptor_for(HANDLE handle);

/* Both give memory for free(), or NULL. A path may be of any length. */
wchar_t *wide_path(const char *path);
char *utf8_text(const wchar_t *text);

/* Opens what exists, with every kind of sharing. */
HANDLE open_handle(const char *path, DWORD access, DWORD flags);
/* Creates what does not exist, for this user alone. */
HANDLE create_private_file(const char *path);
/* For a process that is about to end: no thread can make another. */
void remove_all_temporaries(void);

#endif
