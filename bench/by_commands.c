/* A contender that is a whole process in each direction. */
#include "bench.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_FOUND 127 /* the shell's status */

static const contender *self;

static double seconds_in(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* A child's peak memory starts from this process's, which therefore never holds the input. */
static measurement run_line(const char *line)
{
    char *words[] = {"bash", "-o", "pipefail", "-c", (char *)line, NULL};
    pid_t child;
    int status = 1;
    struct rusage usage;
    if (!line)
        return (measurement){0};
    const measurement start = start_measuring();
    if (posix_spawnp(&child, words[0], NULL, NULL, words, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0)
        die("cannot run bash");
    measurement taken = stop_measuring(start);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND)
        skip(self, "its program");
    if (status != 0)
        die("this failed: %s", line);
    taken.cpu_seconds = seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime);
    taken.peak_bytes = (u64)usage.ru_maxrss * KIB;
    return taken;
}

static void open_commands(const contender *contender, const input *input)
{
    (void)input;
    self = contender;
    if (setenv("ST5", self->release ? self->release : build_folder(), 1) != 0 ||
        setenv("IN", INPUT_FILE, 1) != 0 || setenv("ARCHIVE", "archive.st5", 1) != 0 ||
        setenv("OUT", "restored", 1) != 0)
        die("out of memory");
    (void)run_line(self->script->set_up);
}

static measurement run_commands(direction direction)
{
    struct stat archive = {0};
    (void)unlink(direction == COMPRESS ? "archive.st5" : "restored");
    (void)setenv("FLAGS", self->flags[direction], 1);
    (void)run_line(self->script->before[direction]);
    measurement taken = run_line(self->script->run[direction]);
    (void)stat("archive.st5", &archive);
    taken.archive_bytes = (u64)archive.st_size;
    return taken;
}

static void close_commands(void)
{
    (void)run_line(self->script->check);
    (void)unlink("restored");
}

const method by_commands = {open_commands, run_commands, close_commands};
