/* Settings, the machine, memory and clocks. */
#include "bench.h"

#include <libgen.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAME_BYTES 256U
#define HUGE_PAGE (2 * MIB)

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("bench: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void skip(const contender *contender, const char *missing)
{
    (void)printf("# skipped: %s, for lack of %s\n", contender->name, missing);
    exit(SKIPPED);
}

const char *text_in(const char *variable, const char *otherwise)
{
    const char *text = getenv(variable);
    return text && *text ? text : otherwise;
}

words split_words(const char *text)
{
    words found = {0};
    for (int length; sscanf(text, "%255s%n", found.at[found.count], &length) == 1; text += length)
        if (++found.count == MAX_WORDS)
            die("a list has too many words");
    return found;
}

words words_in(const char *variable, const char *otherwise)
{
    return split_words(text_in(variable, otherwise));
}

const char *build_folder(void)
{
    static const char *folder;
    return folder = folder ? folder : dirname(realpath("/proc/self/exe", NULL));
}

static void note_gpu(void *name, const st5_device_info *device)
{
    if (device->is_gpu && !*(char *)name)
        (void)snprintf(name, NAME_BYTES, "%s", device->name);
}

/* Asks a child, since a process that has loaded a driver cannot hand it on. */
const char *gpu_name(void)
{
    static char *name;
    if (!name) {
        name = mmap(NULL, NAME_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        const pid_t child = name == MAP_FAILED ? -1 : fork();
        if (child == 0)
            _exit(st5_list_devices(st5_create(), note_gpu, name));
        if (child < 0 || waitpid(child, NULL, 0) < 0)
            die("cannot start a process");
    }
    return *name ? name : NULL;
}

/* What follows the colon in the line that starts so. */
static const char *read_field(const char *path, const char *start)
{
    static char line[NAME_BYTES];
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file) && strncmp(line, start, strlen(start)) != 0) {
    }
    if (file)
        (void)fclose(file);
    line[strcspn(line, "\n")] = '\0';
    return strncmp(line, start, strlen(start)) == 0 ? strchr(line, ':') + 2 : "unknown";
}

const char *cpu_name(void)
{
    return read_field("/proc/cpuinfo", "model name");
}

u32 cpu_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (u32)CPU_COUNT(&allowed) : 1;
}

u8 *new_buffer(size_t size)
{
    size = round_up(size + 1, HUGE_PAGE);
    u8 *bytes = aligned_alloc(HUGE_PAGE, size);
    if (!bytes)
        die("out of memory");
    (void)madvise(bytes, size, MADV_HUGEPAGE);
    return memset(bytes, 1, size);
}

u8 *load_input(const input *input)
{
    u8 *bytes = new_buffer(input->size);
    FILE *file = fopen(INPUT_FILE, "re");
    if (!file || fread(bytes, 1, input->size, file) != input->size || fclose(file) != 0)
        die("cannot read the input");
    return bytes;
}

void expect_same(const u8 *made, const u8 *expected, size_t size)
{
    if (memcmp(made, expected, size) != 0)
        die("the bytes are wrong");
}

u64 resident_bytes(void)
{
    return KIB * strtoull(read_field("/proc/self/status", "VmRSS"), NULL, 10);
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

measurement start_measuring(void)
{
    FILE *peak = fopen("/proc/self/clear_refs", "we");
    if (peak) {
        (void)fputs("5", peak);
        (void)fclose(peak);
    }
    return (measurement){.cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID),
                         .seconds = seconds_on(CLOCK_MONOTONIC)};
}

measurement stop_measuring(measurement start)
{
    measurement taken = {.seconds = seconds_on(CLOCK_MONOTONIC) - start.seconds};
    taken.cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start.cpu_seconds;
    taken.peak_bytes = KIB * strtoull(read_field("/proc/self/status", "VmHWM"), NULL, 10);
    return taken;
}
