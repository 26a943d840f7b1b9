/* Times whole processes, on files in memory. */
#include "bench.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_WORDS 32
#define REPORT_DESCRIPTOR 200
#define NOT_INSTALLED 127

typedef struct report {
    double seconds;
    u64 peak_bytes;
} report;

/* A child's peak memory starts from its parent's, so a fresh, small process is the parent. */
int measure_child(char **words)
{
    pid_t child;
    int status;
    struct rusage usage;
    const double start = seconds_now();
    const int error = posix_spawnp(&child, words[0], NULL, NULL, words, environ);
    if (error || wait4(child, &status, 0, &usage) < 0)
        return error == ENOENT ? NOT_INSTALLED : EXIT_FAILURE;
    const report made = {seconds_now() - start, (u64)usage.ru_maxrss * KIB};
    return write(REPORT_DESCRIPTOR, &made, sizeof made) != sizeof made || status != 0;
}

static int spawn_measured(char **words, int in, int out, report *made)
{
    int ends[2];
    int status = 1;
    pid_t child;
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0 || posix_spawn_file_actions_init(&actions) != 0)
        die("cannot start a process");
    (void)lseek(in, 0, SEEK_SET);
    (void)posix_spawn_file_actions_adddup2(&actions, ends[1], REPORT_DESCRIPTOR);
    (void)posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    if (out >= 0)
        (void)posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    else
        (void)posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawn(&child, words[0], &actions, NULL, words, environ) == 0)
        (void)waitpid(child, &status, 0);
    (void)posix_spawn_file_actions_destroy(&actions);
    (void)close(ends[1]);
    if (status == 0 && read(ends[0], made, sizeof *made) != sizeof *made)
        status = 1;
    (void)close(ends[0]);
    return status;
}

bool time_command(row *row, const blob *in, blob *out, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    char in_name[32];
    char out_name[32];
    *out = new_blob();
    (void)snprintf(in_name, sizeof in_name, "/dev/fd/%d", in->descriptor);
    (void)snprintf(out_name, sizeof out_name, "/dev/fd/%d", out->descriptor);
    char *words[MAX_WORDS + 1] = {"/proc/self/exe", "--measure"};
    const bool names_output = strstr(line, " OUT");
    char *rest = line;
    if (strncmp(line, "bash ", 5) == 0) {
        memcpy(words + 2, (char *[]){"bash", "-o", "pipefail", "-c", line + 5}, 5 * sizeof *words);
        rest = NULL;
    }
    for (u32 i = 2; i < MAX_WORDS && rest; i++) {
        char *word = strsep(&rest, " ");
        words[i] = strcmp(word, "IN") == 0 ? in_name : strcmp(word, "OUT") == 0 ? out_name : word;
    }

    report made = {0};
    const int status =
        spawn_measured(words, in->descriptor, names_output ? -1 : out->descriptor, &made);
    const bool is_missing = WIFEXITED(status) && WEXITSTATUS(status) == NOT_INSTALLED;
    if (is_missing)
        (void)printf("# skipped: %s, because %s is not installed\n", row->name, line);
    else if (status != 0)
        die("%s failed", row->name);
    map_blob(out);
    row->seconds = made.seconds;
    row->memory_bytes = made.peak_bytes;
    return !is_missing;
}
