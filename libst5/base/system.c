#include "base/system.h"

#include <limits.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#define FIRST_STABLE_XXHASH 800U
#define ROOMY_STACK_BYTES (8 * MIB) /* drivers' compilers run on our threads, and expect this */
#define TIGHT_STACK_BYTES (2 * MIB)
#define SPARE_ADDRESS_BYTES (8 * MIB) /* for small allocations, which no plan counts */
/* Four times what malloc may reserve for threads: eight arenas of 64 MiB for each CPU. */
#define ROOMY_BYTES_PER_CPU (2 * GIB)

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

static void apply_group(system_limits *limits, const char *folder)
{
    static const char *const names[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const u64 memory = read_number(folder, names[i], 0);
        if (memory)
            limits->memory = min_u64(limits->memory, memory);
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
        for (size_t i = 0; strcmp(name, "cpu") == 0 && i < COUNT_OF(cpu_mounts); i++)
            apply_mount(limits, root, cpu_mounts[i], path);
}

static u64 soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                               : UINT64_MAX;
}

static bool is_address_space_tight(void)
{
    const u64 limit = min_u64(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA));
    return limit != UINT64_MAX && limit < ROOMY_BYTES_PER_CPU * (u64)sysconf(_SC_NPROCESSORS_ONLN);
}

/* `column` is that of /proc/self/statm which counts the pages under this limit. */
static u64 room_under(int resource, u32 column)
{
    const u64 limit = soft_limit(resource);
    if (limit == UINT64_MAX)
        return limit;
    return limit - min_u64(limit, read_number("/proc/self", "statm", column) * (u64)getpagesize());
}

u64 free_address_space(u32 threads)
{
    const u64 room = min_u64(room_under(RLIMIT_AS, 0), room_under(RLIMIT_DATA, 5));
    if (room == UINT64_MAX)
        return room;
    const u64 stack = is_address_space_tight() ? TIGHT_STACK_BYTES : ROOMY_STACK_BYTES;
    return room - min_u64(room, SPARE_ADDRESS_BYTES + threads * stack);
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
    limits.memory = min_u64(limits.memory, free_address_space(0));
    return limits;
}

bool check_xxhash(failure *failure)
{
    const u32 version = XXH_versionNumber();
    return version >= FIRST_STABLE_XXHASH ||
           FAIL(failure, ST5_ERROR_UNSUPPORTED,
                "libxxhash %u.%u gives other checksums: install 0.8 or later", version / 10000,
                version / 100 % 100);
}

bool start_thread(pthread_t *thread, void *(*body)(void *), void *argument)
{
    const bool is_tight = is_address_space_tight();
    /* Else malloc reserves 64 MiB for each thread, out of what the buffers need. */
    if (is_tight)
        (void)mallopt(M_ARENA_MAX, 1);
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    (void)pthread_attr_setstacksize(&attributes, is_tight ? TIGHT_STACK_BYTES : ROOMY_STACK_BYTES);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, &attributes, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    (void)pthread_attr_destroy(&attributes);
    return error == 0;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct timespec deadline_after(u32 milliseconds)
{
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_nsec += 1000000L * milliseconds;
    end.tv_sec += end.tv_nsec / 1000000000;
    end.tv_nsec %= 1000000000;
    return end;
}
