#include <check.h>
#include <sys/wait.h>
#include <unistd.h>

#define HANG_SECONDS 600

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
