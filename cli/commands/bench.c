#include "cli/commands/bench.h"

#include "cli/files/input.h"
#include "cli/files/io.h"
#include "cli/report/messages.h"
#include "cli/report/text.h"
#include "os/clock.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_SAMPLE (256 * MIB)
#define WARM_UP_BYTES ((size_t)256 << 10)
/* A call is repeated until it has had this many runs, or this much time. */
#define MOST_RUNS 3
#define ENOUGH_SECONDS 1.0

typedef struct bench {
    st5_context *context;
    const options *options;
    const char *name;
    char *sample;
    size_t size;
    char *restored;
} bench;

typedef st5_status buffer_call(st5_context *context, const void *in, size_t size, void *out,
                               size_t capacity, size_t *written);

/* Gives the item the outcome of the last run, and returns the time of the fastest. */
static double time_call(st5_context *context, buffer_call *call, st5_item *item, unsigned runs)
{
    double best = 0;
    double total = 0;
    for (unsigned run = 0; run < runs && total < ENOUGH_SECONDS && item->status == ST5_OK; run++) {
        const double start = seconds_now();
        item->status =
            call(context, item->in, item->size, item->out, item->capacity, &item->written);
        const double seconds = seconds_now() - start;
        best = run == 0 || seconds < best ? seconds : best;
        total += seconds;
    }
    return best;
}

typedef struct result {
    size_t archive_size;
    double compress_seconds;
    double restore_seconds;
} result;

/* Returns what went wrong, or NULL. */
static const char *round_trip(const bench *bench, size_t size, unsigned runs, result *result)
{
    const size_t capacity = st5_bound(bench->context, size);
    st5_item there = {bench->sample, size, malloc(capacity), capacity, 0, ST5_OK};
    if (!there.out)
        return st5_status_text(ST5_ERROR_MEMORY);
    result->compress_seconds = time_call(bench->context, st5_compress, &there, runs);
    result->archive_size = there.written;
    /* Nothing that an earlier round trip left may pass for this one's. */
    for (size_t i = 0; i < size; i++)
        bench->restored[i] = (char)~bench->sample[i];
    st5_item back = {there.out, there.written, bench->restored, size, 0, there.status};
    result->restore_seconds = time_call(bench->context, st5_decompress, &back, runs);
    free(there.out);
    if (back.status != ST5_OK)
        return st5_error_detail(bench->context);
    const bool matches = back.written == size && memcmp(bench->sample, bench->restored, size) == 0;
    return matches ? NULL : "the round trip gave other bytes";
}

static bool measure_level(const bench *bench, const char *device, unsigned level)
{
    const setting *block_size = &bench->options->settings[ST5_OPTION_BLOCK_SIZE];
    (void)st5_set_option(bench->context, ST5_OPTION_LEVEL, level);
    if (block_size->source)
        (void)st5_set_option(bench->context, ST5_OPTION_BLOCK_SIZE, block_size->value);
    result result = {0};
    const char *problem =
        round_trip(bench, bench->size < WARM_UP_BYTES ? bench->size : WARM_UP_BYTES, 1, &result);
    if (!problem)
        problem = round_trip(bench, bench->size, MOST_RUNS, &result);
    if (problem) {
        say(bench->name, "level %u on device %s: %s", level, device, problem);
        return false;
    }
    const double megabytes = (double)bench->size / 1e6;
    (void)printf("%-6s %5u %12zu %6.1f%% %13.1f %12.1f\n", device, level, result.archive_size,
                 100 * (double)result.archive_size / (double)bench->size,
                 megabytes / result.compress_seconds, megabytes / result.restore_seconds);
    return fflush(stdout) == 0;
}

static bool measure_device(const bench *bench, const char *device)
{
    const setting *only = &bench->options->settings[ST5_OPTION_LEVEL];
    (void)st5_set_devices(bench->context, device);
    const uint64_t last = only->source ? only->value : ST5_MAX_LEVEL;
    bool ok = true;
    for (uint64_t level = only->source ? last : ST5_MIN_LEVEL; ok && level <= last; level++)
        ok = measure_level(bench, device, (unsigned)level);
    return ok;
}

static void note_device(void *count, const st5_device_info *device)
{
    ++*(unsigned *)count;
    (void)printf("device %u is ", device->number);
    print_safely(stdout, device->name);
    (void)putchar('\n');
}

static bool measure_all(const bench *bench, bool is_cut)
{
    const char *only = bench->options->devices;
    unsigned device_count = 0;
    print_safely(stdout, bench->name);
    (void)printf(": %s%zu bytes, in memory\n", is_cut ? "the first " : "", bench->size);
    if (!only)
        (void)st5_list_devices(bench->context, note_device, &device_count);
    (void)printf("%-6s %5s %12s %7s %13s %12s\n", "device", "level", "bytes", "ratio",
                 "compress MB/s", "restore MB/s");
    bool ok = measure_device(bench, only ? only : "host");
    for (unsigned i = 0; i < device_count; i++) {
        char number[16];
        (void)snprintf(number, sizeof number, "%u", i);
        ok = measure_device(bench, number) && ok;
    }
    if (ok)
        (void)puts("Every round trip restored the input exactly.");
    return ok;
}

bool run_bench(st5_context *context, const options *options)
{
    input_file input = {0};
    if (!open_input(&input, options->names[0], options))
        return false;
    /* The sample, its archive and the restored copy take at most half of --memory. */
    const uint64_t share = memory_limit(options) / 8;
    const size_t limit = share && share < LARGEST_SAMPLE ? share : LARGEST_SAMPLE;
    (void)st5_set_option(context, ST5_OPTION_MEMORY, (memory_limit(options) + 1) / 2);
    bench bench = {.context = context, .options = options, .name = input.name};
    bool ok = read_whole(input.descriptor, (size_t)input.facts.size, limit + 1, &bench.sample,
                         &bench.size) ||
              say_errno(input.name, "read");
    close_input(&input);
    const bool is_cut = bench.size > limit;
    bench.size -= is_cut;
    if (ok && bench.size == 0) {
        ok = refuse(input.name, "is empty, so there is nothing to measure");
    } else if (ok) {
        bench.restored = malloc(bench.size);
        ok = bench.restored ? measure_all(&bench, is_cut) : say_errno(input.name, "read");
    }
    free(bench.restored);
    free(bench.sample);
    return ok;
}
