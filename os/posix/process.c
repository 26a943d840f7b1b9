#include "os/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

void prepare_process(void)
{
    (void)signal(SIGXFSZ, SIG_IGN); /* becomes an error from write() */
    (void)signal(SIGUSR1, SIG_IGN); /* asks xz for its progress */
    (void)signal(SIGIO, SIG_IGN);   /* see has_writer() */
    (void)signal(SIGCHLD, SIG_DFL); /* PoCL waits for its linker */
    /* Keeps files off these descriptors. They are opened the wrong way round, so that using a
     * closed stream still fails. */
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        if (fcntl(standard, F_GETFD) < 0)
            (void)open("/dev/null", standard == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void allow_descriptors(unsigned count)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    const rlim_t allowed = count < limit.rlim_max ? count : limit.rlim_max;
    if (limit.rlim_cur < allowed)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){allowed, limit.rlim_max});
    /* Once there are threads, each growth of Linux's table of descriptors takes milliseconds. */
    (void)close(fcntl(STDERR_FILENO, F_DUPFD, (int)allowed - 1));
}

/* The first signal lets a handler tidy up. The second is for one that was ignored. */
void end_by_broken_pipe(void)
{
    (void)raise(SIGPIPE);
    (void)signal(SIGPIPE, SIG_DFL);
    (void)raise(SIGPIPE);
    _exit(EXIT_FAILURE);
}

void grow_pipe(int descriptor)
{
#ifdef F_SETPIPE_SZ
    (void)fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
#endif
    (void)descriptor;
}
