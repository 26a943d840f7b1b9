#include "os/files.h"
#include "os/windows/win32.h"

#include <check.h>
#include <errno.h>
#include <process.h>
#include <shlwapi.h>

static bool is_in_test;

int skip_test(void)
{
    if (is_in_test)
        _Exit(SKIPPED_STATUS);
    return -1;
}

void enter_test(void)
{
    is_in_test = true;
    _fmode = _O_BINARY;
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
}

int run_apart(int number)
{
    char text[16];
    (void)snprintf(text, sizeof text, "%d", number);
    return setenv("RUN_HERE", text, 1) == 0 ? (int)_spawnl(_P_WAIT, _pgmptr, "run-tests", NULL) : 1;
}

int open_scratch_file(void)
{
    char folder[MAX_PATH];
    char path[MAX_PATH];
    return GetTempPathA(MAX_PATH, folder) && GetTempFileNameA(folder, "st5", 0, path)
               ? _open(path, _O_RDWR | _O_BINARY | _O_TEMPORARY)
               : -1;
}

int posix_memalign(void **bytes, size_t alignment, size_t size)
{
    (void)bytes, (void)alignment, (void)size;
    return skip_test();
}

void *map_pages(size_t size, int descriptor)
{
    if (descriptor >= 0)
        (void)skip_test();
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

int mprotect(void *bytes, size_t size, int access)
{
    const DWORD wanted = access & PROT_WRITE ? PAGE_READWRITE
                         : access            ? PAGE_READONLY
                                             : PAGE_NOACCESS;
    return !VirtualProtect(bytes, size, wanted, &(DWORD){0});
}

int munmap(void *bytes, size_t size)
{
    (void)size;
    return !VirtualFree(bytes, 0, MEM_RELEASE);
}

typedef struct search {
    const char *pattern;
    glob_t *found;
    char path[PATH_BYTES];
} search;

static void visit(void *user, const char *name)
{
    search *search = user;
    const size_t length = strlen(search->path);
    file_facts facts;
    (void)snprintf(search->path + length, PATH_BYTES - length, "/%s", name);
    if (describe_path(search->path, true, &facts) && facts.kind == KIND_FOLDER)
        ck_assert(list_folder(search->path, visit, search));
    else if (PathMatchSpecA(search->path, search->pattern))
        search->found->gl_pathv[search->found->gl_pathc++] = strdup(search->path);
    search->path[length] = '\0';
}

/* The pattern's first folder must be plain. */
int glob(const char *pattern, int flags, void *on_error, glob_t *found)
{
    search search = {pattern, found, ""};
    (void)on_error;
    found->gl_pathc = flags & GLOB_APPEND ? found->gl_pathc : 0;
    (void)snprintf(search.path, PATH_BYTES, "%.*s", (int)strcspn(pattern, "/"), pattern);
    return !list_folder(search.path, visit, &search) || found->gl_pathc == 0;
}

void globfree(glob_t *found)
{
    while (found->gl_pathc > 0)
        free(found->gl_pathv[--found->gl_pathc]);
}
