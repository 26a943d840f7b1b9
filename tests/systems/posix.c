#include <check.h>
#include <sys/wait.h>
#include <unistd.h>

#define HANG_SECONDS 600

/* This machine's libraries, which some tests compare with, are not for that system. */
void *__wrap_dlopen(const char *name, int flags);
void *__wrap_dlopen(const char *name, int flags)
{
    (void)name, (void)flags;
    _exit(SKIPPED_STATUS);
}

void enter_test(void)
{
    (void)alarm(HANG_SECONDS);
}

int run_apart(int number)
{
    int status;
    const pid_t child = fork();
    if (child == 0)
        run_here(number);
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)
               ? WEXITSTATUS(status)
               : 1;
}
