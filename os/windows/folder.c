#include "os/files.h"
#include "os/windows/win32.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct names {
    char **at;
    size_t count;
} names;

static bool add_name(names *names, const wchar_t *name)
{
    if (wcscmp(name, L".") == 0 || wcscmp(name, L"..") == 0)
        return true;
    /* It doubles at each power of two. */
    if ((names->count & (names->count - 1)) == 0) {
        char **larger = realloc(names->at, (2 * names->count + 1) * sizeof *larger);
        if (!larger)
            return false;
        names->at = larger;
    }
    names->at[names->count] = utf8_text(name);
    return names->at[names->count++] != NULL;
}

static bool read_names(const char *path, names *names)
{
    char pattern[PATH_BYTES + 2];
    (void)snprintf(pattern, sizeof pattern, "%s%s*", path, path[folder_length(path)] ? "\\" : "");
    wchar_t *wide = wide_path(pattern);
    if (!wide)
        return false;
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(wide, &entry);
    bool ok = true;
    if (search != INVALID_HANDLE_VALUE)
        while ((ok = add_name(names, entry.cFileName)) && FindNextFileW(search, &entry)) {
        }
    const DWORD error = GetLastError();
    ok = ok && (error == ERROR_NO_MORE_FILES || error == ERROR_FILE_NOT_FOUND || fail_with(error));
    FindClose(search);
    free(wide);
    return ok;
}

static int by_bytes(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool list_folder(const char *path, entry_fn *visit, void *user)
{
    names names = {0};
    const bool ok = read_names(path, &names);
    if (ok && names.count > 0)
        qsort(names.at, names.count, sizeof *names.at, by_bytes);
    for (size_t i = 0; i < names.count; i++) {
        if (ok)
            visit(user, names.at[i]);
        free(names.at[i]);
    }
    free(names.at);
    return ok;
}
