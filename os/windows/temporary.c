#define _CRT_RAND_S

#include "os/temporary.h"

#include "os/files.h"
#include "os/windows/win32.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX ".st5-"
#define SUFFIX ".unfinished"
#define NAME_BYTES sizeof(PREFIX "XXXXXX" SUFFIX)

/* Changes to different files may overlap. The handler, which has a thread of its own, waits for
 * them and lets no more start. */
static SRWLOCK changes = SRWLOCK_INIT;
static SRWLOCK list_lock = SRWLOCK_INIT;
static temporary *temporaries;

void remove_all_temporaries(void)
{
    AcquireSRWLockExclusive(&changes);
    for (const temporary *file = temporaries; file; file = file->next)
        (void)remove_file(file->path);
}

static BOOL WINAPI stop_on_signal(DWORD event)
{
    (void)event;
    remove_all_temporaries();
    return FALSE; /* the next handler ends the process */
}

void remove_temporaries_on_signals(void)
{
    SetConsoleCtrlHandler(stop_on_signal, TRUE);
}

bool is_temporary_name(const char *base_name)
{
    return strlen(base_name) == NAME_BYTES - 1 && strncmp(base_name, PREFIX, strlen(PREFIX)) == 0 &&
           strcmp(base_name + NAME_BYTES - sizeof SUFFIX, SUFFIX) == 0;
}

temporary *create_temporary(const char *path, int *descriptor)
{
    const size_t size = folder_length(path) + NAME_BYTES;
    temporary *file = malloc(sizeof *file + size);
    if (!file)
        return NULL;
    AcquireSRWLockShared(&changes);
    *descriptor = -1;
    for (unsigned random; rand_s(&random) == 0;) {
        (void)snprintf(file->path, size, "%.*s" PREFIX "%06x" SUFFIX, (int)folder_length(path),
                       path, random >> 8);
        *descriptor = descriptor_for(create_private_file(file->path));
        if (*descriptor >= 0 || errno != EEXIST)
            break;
    }
    if (*descriptor >= 0) {
        AcquireSRWLockExclusive(&list_lock);
        file->next = temporaries;
        file->link = &temporaries;
        if (file->next)
            file->next->link = &file->next;
        temporaries = file;
        ReleaseSRWLockExclusive(&list_lock);
    }
    ReleaseSRWLockShared(&changes);
    if (*descriptor >= 0)
        return file;
    free(file);
    return NULL;
}

static void forget_temporary(temporary *file)
{
    AcquireSRWLockExclusive(&list_lock);
    *file->link = file->next;
    if (file->next)
        file->next->link = file->link;
    ReleaseSRWLockExclusive(&list_lock);
    free(file);
}

bool publish_temporary(temporary *file, const char *path, bool replaces)
{
    AcquireSRWLockShared(&changes);
    const bool ok = rename_file(file->path, path, replaces);
    if (ok)
        forget_temporary(file);
    ReleaseSRWLockShared(&changes);
    return ok;
}

void remove_temporary(temporary *file)
{
    AcquireSRWLockShared(&changes);
    (void)remove_file(file->path);
    forget_temporary(file);
    ReleaseSRWLockShared(&changes);
}
