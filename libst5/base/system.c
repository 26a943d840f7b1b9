#include "base/system.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The number in the file's given column, or 0 if it is missing, negative or "max". */
static u64 read_number(const char *folder, const char *name, u32 column)
{
    char text[PATH_MAX + 32];
    (void)snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    char *next = fgets(text, sizeof text, file);
    (void)fclose(file);
    long long value = 0;
    for (u32 i = 0; next && i <= column; i++)
        value = strtoll(next, &next, 10);
    return value > 0 ? (u64)value : 0;
}

static void apply_quota(system_limits *limits, u64 quota, u64 period)
{
    if (quota && period)
        limits->cpus = (u32)min_u64(limits->cpus, units_in(quota, period));
}

static void apply_group(system_limits *limits, const char *folder, bool is_unified)
{
    const u64 memory = read_number(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", 0);
    if (memory)
        limits->memory = min_u64(limits->memory, memory);
    if (is_unified)
        apply_quota(limits, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
    else
        apply_quota(limits, read_number(folder, "cpu.cfs_quota_us", 0),
                    read_number(folder, "cpu.cfs_period_us", 0));
}

/* A line is "number:controllers:path". The group and each of its ancestors can set a limit. */
static void apply_hierarchy(system_limits *limits, const char *root, char *line)
{
    (void)strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *path = strsep(&line, "\n");
    if (!path || (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
        return;
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        (void)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, path);
        apply_group(limits, folder, !*controllers);
    }
}

system_limits find_system_limits(const char *root)
{
    system_limits limits = {MAX_THREADS, (u64)sysconf(_SC_PHYS_PAGES) * (u64)getpagesize()};
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        limits.cpus = (u32)CPU_COUNT(&allowed);

    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (groups) {
        while (fgets(line, sizeof line, groups))
            apply_hierarchy(&limits, root, line);
        (void)fclose(groups);
    }
    return limits;
}

bool start_thread(pthread_t *thread, void *(*body)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error == 0;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
