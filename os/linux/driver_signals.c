#include "os/drivers.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>

#define MAX_LIBRARIES 256U

/* Held from a save to its restore, and guards the rest. */
static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t
    driver_libraries[MAX_LIBRARIES]; /* the addresses of those that came during such a call */
static uint32_t driver_library_count;
static struct {
    sigset_t mask;
    stack_t stack;
    struct sigaction actions[NSIG];
    uint32_t libraries; /* how many were loaded */
} saved;

typedef struct library_walk {
    uint32_t seen;
    uint32_t first_new;
} library_walk;

/* Libraries are listed in the order of their loading. */
static int note_library(struct dl_phdr_info *library, size_t size, void *user)
{
    (void)size;
    library_walk *walk = user;
    if (walk->seen++ >= walk->first_new && driver_library_count < MAX_LIBRARIES)
        driver_libraries[driver_library_count++] = library->dlpi_addr;
    return 0;
}

static uint32_t note_libraries(uint32_t first_new)
{
    library_walk walk = {0, first_new};
    (void)dl_iterate_phdr(note_library, &walk);
    return walk.seen;
}

static bool belongs_to_driver(void (*handler)(int))
{
    Dl_info owner;
    if (!dladdr((void *)handler, &owner))
        return false;
    for (uint32_t i = 0; i < driver_library_count; i++)
        if (driver_libraries[i] == (uintptr_t)owner.dli_fbase)
            return true;
    /* The program may have loaded the driver before we did. */
    return strstr(owner.dli_fname, "/libLLVM") || strstr(owner.dli_fname, "/libpocl");
}

void save_signals(void)
{
    /* Threads that a driver starts meanwhile inherit the full mask. */
    sigset_t all;
    sigfillset(&all);
    pthread_mutex_lock(&signals_lock);
    pthread_sigmask(SIG_SETMASK, &all, &saved.mask);
    (void)sigaltstack(NULL, &saved.stack);
    saved.libraries = note_libraries(UINT32_MAX);
    memset(saved.actions, 0, sizeof saved.actions);
    for (int number = 1; number < NSIG; number++)
        (void)sigaction(number, NULL, &saved.actions[number]);
}

void restore_signals(void)
{
    (void)note_libraries(saved.libraries);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != saved.actions[number].sa_handler && belongs_to_driver(now.sa_handler))
            (void)sigaction(number, &saved.actions[number], NULL);
    }
    (void)sigaltstack(&saved.stack, NULL);
    pthread_sigmask(SIG_SETMASK, &saved.mask, NULL);
    pthread_mutex_unlock(&signals_lock);
}
