#include "backend/opencl/signals.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

/* Held from a save to its restore, and guards the list. */
static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t driver_libraries[256]; /* the addresses of those that came during such a call */
static u32 driver_library_count;

typedef struct library_walk {
    u32 seen;
    u32 first_new;
} library_walk;

/* Libraries are listed in the order of their loading. */
static int note_library(struct dl_phdr_info *library, size_t size, void *user)
{
    (void)size;
    library_walk *walk = user;
    if (walk->seen++ >= walk->first_new && driver_library_count < COUNT_OF(driver_libraries))
        driver_libraries[driver_library_count++] = library->dlpi_addr;
    return 0;
}

static u32 note_libraries(u32 first_new)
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
    for (u32 i = 0; i < driver_library_count; i++)
        if (driver_libraries[i] == (uintptr_t)owner.dli_fbase)
            return true;
    /* The program may have loaded the driver before we did. */
    return strstr(owner.dli_fname, "/libLLVM") || strstr(owner.dli_fname, "/libpocl");
}

void save_signals(saved_signals *saved)
{
    /* Threads that a driver starts meanwhile inherit the full mask. */
    sigset_t all;
    sigfillset(&all);
    pthread_mutex_lock(&signals_lock);
    pthread_sigmask(SIG_SETMASK, &all, &saved->mask);
    (void)sigaltstack(NULL, &saved->stack);
    saved->libraries = note_libraries(UINT32_MAX);
    memset(saved->actions, 0, sizeof saved->actions);
    for (int number = 1; number < NSIG; number++)
        (void)sigaction(number, NULL, &saved->actions[number]);
}

void restore_signals(const saved_signals *saved)
{
    (void)note_libraries(saved->libraries);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != saved->actions[number].sa_handler &&
            belongs_to_driver(now.sa_handler))
            (void)sigaction(number, &saved->actions[number], NULL);
    }
    (void)sigaltstack(&saved->stack, NULL);
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
    pthread_mutex_unlock(&signals_lock);
}
