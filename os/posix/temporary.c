#include "os/temporary.h"

#include "os/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX ".st5-"
#define SUFFIX ".unfinished"
#define TEMPLATE PREFIX "XXXXXX" SUFFIX

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list among threads */
static temporary *temporaries;
static atomic_uint changes; /* that are under way, which the signal handler waits for */
static atomic_bool is_stopping;

/* Other threads run on meanwhile. One that is making a change blocks signals, so it is not this
 * one, and it soon finishes. None starts another. */
static void stop_on_signal(int number)
{
    is_stopping = true;
    while (changes > 0)
        continue;
    for (const temporary *file = temporaries; file; file = file->next)
        (void)unlink(file->path);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* Until end_change(), nothing may allocate: the handler may have interrupted malloc(). */
static void begin_change(sigset_t *before)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, before);
    changes++;
    if (is_stopping)
        for (changes--;;)
            (void)pause();
}

static void end_change(const sigset_t *before)
{
    changes--;
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

void remove_temporaries_on_signals(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                SIGALRM, SIGXCPU, SIGUSR2, SIGABRT};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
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
    return fnmatch(PREFIX "??????" SUFFIX, base_name, 0) == 0;
}

temporary *create_temporary(const char *path, int *descriptor)
{
    const size_t size = folder_length(path) + sizeof TEMPLATE;
    temporary *file = malloc(sizeof *file + size);
    if (!file)
        return NULL;
    (void)snprintf(file->path, size, "%.*s" TEMPLATE, (int)folder_length(path), path);
    sigset_t before;
    begin_change(&before);
    *descriptor = mkostemps(file->path, (int)strlen(SUFFIX), O_CLOEXEC);
    if (*descriptor >= 0) {
        pthread_mutex_lock(&lock);
        *file = (temporary){temporaries, &temporaries};
        if (file->next)
            file->next->link = &file->next;
        temporaries = file;
        pthread_mutex_unlock(&lock);
    }
    end_change(&before);
    if (*descriptor >= 0)
        return file;
    free(file);
    return NULL;
}

/* Ends a change that has taken the file's path away. */
static void forget_temporary(temporary *file, const sigset_t *before)
{
    pthread_mutex_lock(&lock);
    *file->link = file->next;
    if (file->next)
        file->next->link = file->link;
    pthread_mutex_unlock(&lock);
    end_change(before);
    free(file);
}

bool publish_temporary(temporary *file, const char *path, bool replaces)
{
    sigset_t before;
    begin_change(&before);
    const bool ok = rename_file(file->path, path, replaces);
    if (ok)
        forget_temporary(file, &before);
    else
        end_change(&before);
    return ok;
}

void remove_temporary(temporary *file)
{
    sigset_t before;
    begin_change(&before);
    (void)unlink(file->path);
    forget_temporary(file, &before);
}
