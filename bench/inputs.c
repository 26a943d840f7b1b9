/* Makes a race's input from a file, or from a pattern whose name starts with a colon. */
#include "bench.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PERIOD_STEP (4 * KIB) /* keeps each copy aligned, as a large file's segments are */

typedef struct mapping {
    u8 *bytes;
    size_t size;
} mapping;

static u8 random_byte(u64 seed)
{
    seed = (seed + 1) * 0x9E3779B97F4A7C15U;
    seed = (seed ^ seed >> 31) * 0xBF58476D1CE4E5B9U;
    return (u8)((seed ^ seed >> 29) * 0x94D049BB133111EBU >> 56);
}

static void fill_fibonacci(u8 *bytes, size_t size)
{
    bytes[0] = 'a';
    bytes[1] = 'b';
    for (size_t shorter = 1, longer = 2; longer < size; shorter = longer - shorter) {
        memcpy(bytes + longer, bytes, min_u64(shorter, size - longer));
        longer += shorter;
    }
}

/* Random bytes, and the worst cases of the sorts, the columns and the numbers. */
static void fill_pattern(const char *name, u8 *bytes, size_t size)
{
    static const struct {
        const char *name;
        u64 period;       /* of the random choices */
        const char *form; /* repeated: ? is any byte, # a digit and @ a letter */
    } patterns[] = {{":random", UINT64_MAX, "?"},
                    {":random-twice", 4 * MIB, "?"},
                    {":period-1", 1, "?"},
                    {":period-2", 2, "?"},
                    {":period-7", 7, "?"},
                    {":commas", 1, ","},
                    {":newlines", 1, "\n"},
                    {":digits", UINT64_MAX, "#"},
                    {":keys", UINT64_MAX, "@@@@@@@@###\n"}};
    if (strcmp(name, ":fibonacci") == 0) {
        fill_fibonacci(bytes, size);
        return;
    }
    size_t k = 0;
    while (strcmp(patterns[k].name, name) != 0)
        if (++k == COUNT_OF(patterns))
            die("there is no pattern %s", name);
    const char *next = patterns[k].form;
    for (size_t i = 0, seed = 0; i < size; i++, next = next[1] ? next + 1 : patterns[k].form) {
        const u8 any = random_byte(seed);
        bytes[i] = *next == '?'   ? any
                   : *next == '#' ? '0' + any % 10
                   : *next == '@' ? 'a' + any % 26
                                  : *next;
        seed = seed + 1 < patterns[k].period ? seed + 1 : 0;
    }
}

static mapping map_source(const char *path, size_t wanted)
{
    const bool is_pattern = *path == ':';
    const int file = is_pattern ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    const size_t length = wanted && wanted < LONGEST_SEGMENT ? wanted : LONGEST_SEGMENT;
    mapping source = {NULL, is_pattern ? length : (size_t)lseek(file, 0, SEEK_END)};
    source.bytes = mmap(NULL, source.size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | (is_pattern ? MAP_ANONYMOUS : 0), file, 0);
    if (source.bytes == MAP_FAILED)
        die("cannot read %s, or it is empty", path);
    if (is_pattern)
        fill_pattern(path, source.bytes, source.size);
    else
        (void)close(file);
    return source;
}

/* An array's name ends in its type, as in .f32, .bf16 or .i16. Its row may come first: .1440.f32 */
static void read_type(input *input)
{
    const char *type = strrchr(input->name, '.');
    const size_t letters = type ? strspn(++type, "bfiu") : 0;
    if (letters > 0) {
        input->item_size = strtoul(type + letters, NULL, 10) / 8;
        input->is_float = type[letters - 1] == 'f';
        input->row_items = strtoul(strchr(input->name, '.') + 1, NULL, 10);
    }
}

/* Makes a copy of floats unlike the last 31, in the lowest bits of each item. */
static void vary_floats(const input *input, u8 *bytes, size_t size, size_t copy)
{
    for (size_t at = 0; at < size && copy > 0; at += input->item_size)
        bytes[at] ^= (copy ^ (copy - 1)) % 32;
}

input make_input(const race *race, const char *path, const char *folder)
{
    char name[300];
    PRINT_TO(name, "%s/input", folder);
    const mapping source = map_source(path, race->size);
    input made = {.size = race->size ? race->size : source.size};
    PRINT_TO(made.name, "%s", strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    read_type(&made);
    made.period = min_u64(source.size, made.size);
    if (made.period < made.size && made.period > PERIOD_STEP)
        made.period -= made.period % PERIOD_STEP;
    const size_t step = race->has_holes ? made.size / 3 : made.period;
    const size_t part = race->has_holes ? min_u64(made.period, 4 * MIB) : made.period;
    const int file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool ok = file >= 0 && ftruncate(file, (off_t)made.size) == 0;
    for (size_t start = 0; ok && step > 0 && start < made.size;) {
        const size_t size = min_u64(part - start % step, made.size - start);
        if (made.is_float && start % step == 0)
            vary_floats(&made, source.bytes, part, start / step);
        const ssize_t done = pwrite(file, source.bytes + start % step, size, (off_t)start);
        ok = done > 0;
        start += (size_t)done + ((size_t)done == size ? step - part : 0);
    }
    if (!ok || close(file) != 0)
        die("cannot write the input: set SCRATCH to a larger folder");
    (void)munmap(source.bytes, source.size);
    if (made.is_float)
        made.period = min_u64(32 * made.period, made.size);
    return made;
}
