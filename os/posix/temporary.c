#include "os/temporary.h"

#include "os/files.h"
#include "os/posix/extras.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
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

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list among threads */
static temporary *temporaries;
static atomic_uint changes; /* that are under way, which the signal handler waits for */
static atomic_bool is_stopping;
static _Thread_local volatile sig_atomic_t is_changing;
static _Thread_local volatile sig_atomic_t postponed_signal;

/* Other threads run on meanwhile. Those that are making a change soon finish, and none starts
 * another. If this one is, the signal waits for its end, which costs less than blocking it. */
static void stop_on_signal(int number)
{
    if (is_changing) {
        postponed_signal = number;
        return;
    }
    is_stopping = true;
    while (changes > 0)
        continue;
    for (const temporary *file = temporaries; file; file = file->next)
        (void)unlink(file->path);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void end_change(void)
{
    changes--;
    is_changing = false;
    if (postponed_signal)
        (void)raise(postponed_signal);
}

/* Until end_change(), nothing may allocate: the handler may have interrupted malloc(). */
static void begin_change(void)
{
    is_changing = true;
    changes++;
    if (is_stopping)
        for (end_change();;)
            (void)pause();
}

void remove_temporaries_on_signals(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                SIGALRM, SIGXCPU, SIGUSR2, SIGABRT};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action = (struct sigaction){.sa_handler = stop_on_signal, .sa_flags = SA_RESTART};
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
    begin_change();
    *descriptor = mkostemps(file->path, (int)strlen(SUFFIX), O_CLOEXEC);
    if (*descriptor >= 0) {
        drop_inherited_rights(*descriptor);
        pthread_mutex_lock(&lock);
        *file = (temporary){temporaries, &temporaries};
        if (file->next)
            file->next->link = &file->next;
        temporaries = file;
        pthread_mutex_unlock(&lock);
    }
    end_change();
    if (*descriptor >= 0)
        return file;
    free(file);
    return NULL;
}

/* A folder's default ACL overrules the umask, so only creating a file there tells. */
void give_usual_permissions(const temporary *file, int descriptor)
{
    char path[PATH_BYTES + 1];
    struct stat facts;
    (void)snprintf(path, sizeof path, "%s~", file->path);
    begin_change();
    const int sample = open(path, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (sample >= 0) {
        if (fstat(sample, &facts) == 0)
            (void)fchmod(descriptor, facts.st_mode & 0777);
        (void)close(sample);
        (void)unlink(path);
    }
    end_change();
}

/* Ends a change that has taken the file's path away. */
static void forget_temporary(temporary *file)
{
    pthread_mutex_lock(&lock);
    *file->link = file->next;
    if (file->next)
        file->next->link = file->link;
    pthread_mutex_unlock(&lock);
    end_change();
    free(file);
}

bool publish_temporary(temporary *file, const char *path, bool replaces)
{
    begin_change();
    const bool ok = rename_file(file->path, path, replaces);
    if (ok)
        forget_temporary(file);
    else
        end_change();
    return ok;
}

void remove_temporary(temporary *file)
{
    begin_change();
    (void)unlink(file->path);
    forget_temporary(file);
}
