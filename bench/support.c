#include "bench.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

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

void expect_ok(const st5_context *context, st5_status status)
{
    if (status != ST5_OK)
        die("%s", st5_error_detail(context));
}

void expect_same(const char *what, const void *a, size_t a_size, const void *b, size_t b_size)
{
    if (a_size != b_size || memcmp(a, b, a_size) != 0)
        die("%s gave the wrong bytes", what);
}

const char *peer_path(const char *variable)
{
    const char *path = getenv(variable);
    if (path && *path)
        return path;
    (void)printf("# skipped: a peer, because %s is not set\n", variable);
    return NULL;
}

void *peer_function(const char *variable, const char *name)
{
    const char *path = peer_path(variable);
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    void *function = library ? dlsym(library, name) : NULL;
    if (path && !function)
        die("%s", dlerror());
    return function;
}

/* Asks a child: a driver that is loaded here would make later children start faster. */
bool has_gpu(void)
{
    static int status = -1;
    pid_t child;
    char *words[] = {"/proc/self/exe", "--has-gpu", NULL};
    if (status == -1 && posix_spawn(&child, words[0], NULL, NULL, words, environ) == 0)
        (void)waitpid(child, &status, 0);
    return status == 0;
}

bool needs_gpu(const char *group)
{
    if (!has_gpu())
        (void)printf("# skipped: group %s, because there is no GPU\n", group);
    return !has_gpu();
}

size_t base_size(void)
{
    const char *size = getenv("SIZE");
    return size && *size ? strtoul(size, NULL, 10) * MIB : has_gpu() ? GIB : GIB / 8;
}

u32 cpu_count(void)
{
    return find_system_limits("").cpus;
}

const char *device_name(const char *devices)
{
    static char line[256];
    if (strcmp(devices, "host") == 0) {
        FILE *facts = fopen("/proc/cpuinfo", "re");
        while (facts && fgets(line, sizeof line, facts) && strncmp(line, "model name", 10) != 0) {
        }
        if (facts)
            (void)fclose(facts);
        line[strcspn(line, "\n")] = '\0';
        return strstr(line, ": ") ? strstr(line, ": ") + 2 : "host";
    }
    const device_facts *facts;
    failure failure = {0};
    const u64 found = devices_of_kind(strcmp(devices, "gpu") == 0);
    (void)discover_devices(&facts, &failure);
    return found ? facts[__builtin_ctzll(found)].name : "none";
}

st5_context *new_context(const char *devices)
{
    st5_context *context = st5_create();
    expect_ok(context, st5_set_devices(context, devices));
    return context;
}

blob new_blob(void)
{
    const blob fresh = {.descriptor = memfd_create("bench", 0)};
    if (fresh.descriptor < 0)
        die("cannot create a file in memory");
    return fresh;
}

void map_blob(blob *blob)
{
    blob->size = (size_t)lseek(blob->descriptor, 0, SEEK_END);
    blob->bytes = mmap(NULL, blob->size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                       blob->descriptor, 0);
    if (blob->bytes == MAP_FAILED)
        die("out of memory");
}

void free_blob(blob *blob)
{
    (void)munmap(blob->bytes, blob->size + 1);
    (void)close(blob->descriptor);
}

blob repeat_bytes(const u8 *bytes, size_t length, size_t size)
{
    blob made = new_blob();
    for (size_t done = 0; done < size;) {
        const ssize_t part = write(made.descriptor, bytes + done % length,
                                   min_u64(size - done, length - done % length));
        if (part <= 0)
            die("out of memory");
        done += (size_t)part;
    }
    map_blob(&made);
    return made;
}

blob load_input(size_t size)
{
    const char *name = getenv("FILE");
    const int file = name ? open(name, O_RDONLY | O_CLOEXEC) : -1;
    const off_t length = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    const u8 *bytes =
        length > 0 ? mmap(NULL, (size_t)length, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    if (bytes == MAP_FAILED)
        die("cannot read FILE, or it is empty");
    const blob input = repeat_bytes(bytes, (size_t)length, size ? size : (size_t)length);
    (void)munmap((void *)bytes, (size_t)length);
    (void)close(file);
    return input;
}

u8 *new_buffer(size_t size)
{
    failure failure = {0};
    u8 *bytes = region_reserve(&(region){0}, size, &failure);
    if (!bytes)
        die("%s", failure.detail);
    return memset(bytes, 1, size);
}

row new_row(const char *devices, u64 bytes, const char *format, ...)
{
    row fresh = {.bytes = bytes};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fresh.name, sizeof fresh.name, format, arguments);
    va_end(arguments);
    (void)snprintf(fresh.device, sizeof fresh.device, "%s", devices);
    return fresh;
}

void keep_best(row *row, double start)
{
    const double seconds = seconds_now() - start;
    row->seconds = row->seconds == 0 || seconds < row->seconds ? seconds : row->seconds;
}

static void print_cell(bool applies, int digits, double value)
{
    if (applies)
        (void)printf("\t%.*f", digits, value);
    else
        (void)fputs("\t-", stdout);
}

static double speed_of(const row *row)
{
    return (double)row->bytes / row->seconds / 1e9;
}

void print_row(const row *row, const struct row *baseline)
{
    const bool compares = baseline && baseline->seconds > 0;
    (void)printf("%s\t%.4g\t%s", row->name, speed_of(row), row->device);
    print_cell(compares, 2, compares ? speed_of(row) / speed_of(baseline) : 0);
    (void)printf("\t%s\t%.4f", compares ? baseline->name : "-", row->seconds);
    print_cell(row->archive_bytes, 3, 100 * (double)row->archive_bytes / (double)row->bytes);
    print_cell(row->memory_bytes, 0, (double)row->memory_bytes / (double)MIB);
    (void)putchar('\n');
}

double time_call(st5_context *context, frame_call *call, const void *in, size_t size, void *out,
                 size_t capacity, size_t *written)
{
    row best = {0};
    for (u32 run = 0; run < 4; run++) {
        const double start = seconds_now();
        expect_ok(context, call(context, in, size, out, capacity, written));
        keep_best(&best, start);
    }
    return best.seconds;
}

blob encode_blob(st5_context *context, st5_operation operation, const blob *input)
{
    blob archive = new_blob();
    (void)lseek(input->descriptor, 0, SEEK_SET);
    expect_ok(context, (operation == ST5_COMPRESS ? st5_compress_fd : st5_transform_fd)(
                           context, input->descriptor, archive.descriptor));
    map_blob(&archive);
    return archive;
}

blob make_archive(const char *devices, st5_operation operation, u32 level, const blob *input)
{
    st5_context *context = new_context(devices);
    expect_ok(context, st5_set_option(context, ST5_OPTION_LEVEL, level));
    const blob archive = encode_blob(context, operation, input);
    st5_destroy(context);
    return archive;
}
