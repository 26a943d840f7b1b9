#include "os/limits.h"

#include <limits.h>
#include <malloc.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB ((uint64_t)1 << 20)
#define TIGHT_STACK_BYTES (2 * MIB)
#define SPARE_ADDRESS_BYTES (8 * MIB) /* for small allocations, which no plan counts */
/* Four times what malloc may reserve for threads: eight arenas of 64 MiB for each CPU. */
#define ROOMY_BYTES_PER_CPU (2048 * MIB)

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The number in the file's given column, or 0 if it is missing, negative or "max". */
static uint64_t read_number(const char *folder, const char *name, uint32_t column)
{
    char text[PATH_MAX + 32];
    (void)snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    char *next = fgets(text, sizeof text, file);
    (void)fclose(file);
    long long value = 0;
    for (uint32_t i = 0; next && i <= column; i++)
        value = strtoll(next, &next, 10);
    return value > 0 ? (uint64_t)value : 0;
}

static void apply_quota(system_limits *limits, uint64_t quota, uint64_t period)
{
    if (quota && period)
        limits->cpus = (uint32_t)least(limits->cpus, (quota + period - 1) / period);
}

static void apply_group(system_limits *limits, const char *folder)
{
    static const char *const names[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const uint64_t memory = read_number(folder, names[i], 0);
        if (memory)
            limits->memory = least(limits->memory, memory);
    }
    apply_quota(limits, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
    apply_quota(limits, read_number(folder, "cpu.cfs_quota_us", 0),
                read_number(folder, "cpu.cfs_period_us", 0));
}

/* The group and each of its ancestors can set a limit. */
static void apply_mount(system_limits *limits, const char *root, const char *mount,
                        const char *path)
{
    for (const char *end = path + strlen(path); end; end = memrchr(path, '/', end - path)) {
        char folder[PATH_MAX];
        (void)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%.*s", root, mount,
                       (int)(end - path), path);
        apply_group(limits, folder);
    }
}

/* A line is "number:controllers:path", with no controllers in version 2. In version 1, a mount need
 * not be named as the line lists them. */
static void apply_hierarchy(system_limits *limits, const char *root, char *line)
{
    static const char *const cpu_mounts[] = {"cpu", "cpu,cpuacct", "cpuacct,cpu"};
    (void)strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    const char *path = strsep(&line, "\n");
    if (!path)
        return;
    if (!*controllers || strstr(controllers, "cpu") || strstr(controllers, "memory"))
        apply_mount(limits, root, controllers, path);
    for (const char *name; (name = strsep(&controllers, ","));)
        for (size_t i = 0; strcmp(name, "cpu") == 0 && i < sizeof cpu_mounts / sizeof *cpu_mounts;
             i++)
            apply_mount(limits, root, cpu_mounts[i], path);
}

static uint64_t soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                               : UINT64_MAX;
}

static bool is_address_space_tight(void)
{
    const uint64_t limit = least(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA));
    return limit != UINT64_MAX &&
           limit < ROOMY_BYTES_PER_CPU * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

/* `column` is that of /proc/self/statm which counts the pages under this limit. */
static uint64_t room_under(int resource, uint32_t column)
{
    const uint64_t limit = soft_limit(resource);
    if (limit == UINT64_MAX)
        return limit;
    return limit -
           least(limit, read_number("/proc/self", "statm", column) * (uint64_t)getpagesize());
}

uint64_t free_address_space(uint32_t threads)
{
    const uint64_t room = least(room_under(RLIMIT_AS, 0), room_under(RLIMIT_DATA, 5));
    if (room == UINT64_MAX)
        return room;
    const uint64_t stack = is_address_space_tight() ? TIGHT_STACK_BYTES : ROOMY_STACK_BYTES;
    return room - least(room, SPARE_ADDRESS_BYTES + threads * stack);
}

system_limits find_system_limits(const char *root)
{
    system_limits limits = {MAX_THREADS,
                            (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize()};
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        limits.cpus = (uint32_t)CPU_COUNT(&allowed);

    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (groups) {
        while (fgets(line, sizeof line, groups))
            apply_hierarchy(&limits, root, line);
        (void)fclose(groups);
    }
    limits.memory = least(limits.memory, free_address_space(0));
    return limits;
}

#ifdef __x86_64__
bool cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
#endif

size_t prepare_for_thread(void)
{
    if (!is_address_space_tight())
        return ROOMY_STACK_BYTES;
#ifdef M_ARENA_MAX
    /* Else glibc reserves 64 MiB for each thread, out of what the buffers need. */
    (void)mallopt(M_ARENA_MAX, 1);
#endif
    return TIGHT_STACK_BYTES;
}
