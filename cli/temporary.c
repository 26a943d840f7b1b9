#include "temporary.h"

#include "names.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX ".st5-"
#define SUFFIX ".unfinished"
#define TEMPLATE PREFIX "XXXXXX" SUFFIX

enum state { FREE, BEING_CREATED, EXISTS };

struct temporary {
    atomic_int state;
    char path[PATH_MAX];
};

static temporary temporaries[MAX_TEMPORARIES];
static atomic_bool is_stopping;

/* Other threads run on meanwhile. One that is creating a file blocks signals, so it is not this
 * one, and it soon finishes. None starts another. */
static void stop_on_signal(int number)
{
    is_stopping = true;
    for (size_t i = 0; i < MAX_TEMPORARIES; i++) {
        while (temporaries[i].state == BEING_CREATED)
            continue;
        if (temporaries[i].state == EXISTS)
            (void)unlink(temporaries[i].path);
    }
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void wait_if_stopping(void)
{
    while (is_stopping)
        (void)pause();
}

void remove_temporaries_on_signals(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                SIGALRM, SIGXCPU, SIGUSR2, SIGABRT};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action = (struct sigaction){.sa_handler = stop_on_signal};
        sigfillset(&action.sa_mask);
        (void)sigaction(fatal[i], &action, NULL);
    }
}

bool is_temporary_name(const char *base_name)
{
    return strlen(base_name) == strlen(TEMPLATE) &&
           strncmp(base_name, PREFIX, strlen(PREFIX)) == 0 &&
           strcmp(strrchr(base_name, '.'), SUFFIX) == 0;
}

static temporary *claim_temporary(void)
{
    for (size_t i = 0; i < MAX_TEMPORARIES; i++)
        if (atomic_compare_exchange_strong(&temporaries[i].state, &(int){FREE}, BEING_CREATED))
            return &temporaries[i];
    errno = EMFILE;
    return NULL;
}

temporary *create_temporary(const char *path, int *descriptor)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    temporary *file = claim_temporary();
    *descriptor = -1;
    if (file && !is_stopping) {
        if (snprintf(file->path, PATH_MAX, "%.*s" TEMPLATE, (int)folder_length(path), path) <
            PATH_MAX)
            *descriptor = mkostemps(file->path, (int)strlen(SUFFIX), O_CLOEXEC);
        else
            errno = ENAMETOOLONG;
    }
    if (file)
        file->state = *descriptor >= 0 ? EXISTS : FREE;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    wait_if_stopping();
    return *descriptor >= 0 ? file : NULL;
}

bool rename_exclusively(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS, some FUSE file systems and some sandboxes cannot refuse to replace. */
    if (errno != EINVAL && errno != ENOSYS && errno != EPERM && errno != EOPNOTSUPP)
        return false;
    struct stat facts;
    if (lstat(to, &facts) == 0)
        errno = EEXIST;
    return errno == ENOENT && rename(from, to) == 0;
}

bool publish_temporary(temporary *file, const char *path, bool replaces)
{
    const bool ok = replaces ? rename(file->path, path) == 0 : rename_exclusively(file->path, path);
    if (ok)
        file->state = FREE;
    wait_if_stopping(); /* the handler may have taken the file, which is nothing to report */
    return ok;
}

void remove_temporary(temporary *file)
{
    (void)unlink(file->path);
    file->state = FREE;
}
