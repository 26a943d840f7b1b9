/* This release against an earlier one, whose build folder is EARLIER. The two take turns, so that
 * a shared machine's moods fall on both. Each has its default options and its own archives.
 * A call's row has its median time, and a command's its best of three. */
#include "bench.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_TURNS 1000U

typedef struct release {
    __typeof__(st5_create) *create;
    __typeof__(st5_destroy) *destroy;
    __typeof__(st5_set_devices) *set_devices;
    __typeof__(st5_set_option) *set_option;
    __typeof__(st5_pinned_alloc) *pinned_alloc;
    frame_call *calls[3]; /* by operation */
    char command[PATH_MAX];
} release;

typedef struct call_case {
    const char *name;
    const char *devices;
    st5_operation operation;
    u32 level;
    u32 eighths; /* of the base size; 0 is 1 KiB */
    u32 turns;
    bool is_pinned;
} call_case;

/* One release's side of a case. */
typedef struct side {
    st5_context *context;
    frame_call *call;
    u8 *content;
    u8 *archive;
    size_t archive_size;
    u32 turns;
    double seconds[MAX_TURNS];
} side;

static void *find(void *library, const char *name)
{
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        die("%s", dlerror());
    return function;
}

static release load_release(const char *folder)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/libst5.so", folder);
    void *library = dlopen(path, RTLD_NOW);
    release loaded = {.create = find(library, "st5_create"),
                      .destroy = find(library, "st5_destroy"),
                      .set_devices = find(library, "st5_set_devices"),
                      .set_option = find(library, "st5_set_option"),
                      .pinned_alloc = find(library, "st5_pinned_alloc"),
                      .calls = {find(library, "st5_transform"), find(library, "st5_compress"),
                                find(library, "st5_decompress")}};
    (void)snprintf(loaded.command, sizeof loaded.command, "%s/st5", folder);
    return loaded;
}

/* Leaves the archive made, and the device started. */
static side open_side(const release *release, const call_case *test, const blob *input, size_t room)
{
    side side = {.context = release->create(),
                 .call = release->calls[test->operation - ST5_TRANSFORM]};
    side.content =
        test->is_pinned ? release->pinned_alloc(side.context, room) : new_buffer(input->size);
    side.archive = test->is_pinned ? release->pinned_alloc(side.context, room) : new_buffer(room);
    if (!side.content || !side.archive || release->set_devices(side.context, test->devices) ||
        release->set_option(side.context, ST5_OPTION_LEVEL, test->level) ||
        release->calls[test->operation != ST5_TRANSFORM](
            side.context, memcpy(side.content, input->bytes, input->size), input->size,
            side.archive, room, &side.archive_size))
        die("%s failed", test->name);
    return side;
}

static void take_turn(side *side, const call_case *test, size_t size, size_t room)
{
    const double start = seconds_now();
    if (test->operation == ST5_DECOMPRESS
            ? side->call(side->context, side->archive, side->archive_size, side->content, size,
                         NULL)
            : side->call(side->context, side->content, size, side->archive, room, NULL))
        die("%s failed", test->name);
    side->seconds[side->turns++] = seconds_now() - start;
}

static int by_time(const void *left, const void *right)
{
    const double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static void compare_calls(const release releases[2], const call_case *test)
{
    blob input = load_input(test->eighths ? base_size() / 8 * test->eighths : KIB);
    st5_context *checker = new_context("auto");
    const size_t room = st5_bound(checker, input.size);
    side sides[2];
    row rows[2];
    for (u32 i = 0; i < 2; i++) {
        sides[i] = open_side(&releases[i], test, &input, room);
        if (test->operation == ST5_DECOMPRESS)
            memset(sides[i].content, 0, input.size);
    }
    for (u32 turn = 0; turn < 2 * test->turns; turn++)
        take_turn(&sides[(turn + turn / 2) % 2], test, input.size, room);
    for (u32 i = 0; i < 2; i++) {
        if (test->operation != ST5_DECOMPRESS)
            expect_ok(checker,
                      st5_decompress(checker, sides[i].archive, sides[i].archive_size,
                                     memset(sides[i].content, 0, input.size), input.size, NULL));
        expect_same(test->name, sides[i].content, input.size, input.bytes, input.size);
        qsort(sides[i].seconds, test->turns, sizeof(double), by_time);
        rows[i] = new_row(machine_name(), input.size, i ? "%s" : "%s-earlier", test->name);
        rows[i].seconds = sides[i].seconds[test->turns / 2];
        print_row(&rows[i], i ? &rows[0] : NULL);
        releases[i].destroy(sides[i].context);
        if (!test->is_pinned) {
            free(sides[i].content);
            free(sides[i].archive);
        }
    }
    st5_destroy(checker);
    free_blob(&input);
}

/* Release 1 cannot write to /dev/fd/N, so the output has a name. */
static blob run_command(const release *release, const char *options, const blob *in, row *best)
{
    char name[64];
    blob nothing;
    row latest = *best;
    (void)snprintf(name, sizeof name, "/dev/shm/st5-bench-%d", (int)getpid());
    if (!time_command(&latest, in, &nothing, "%s %s IN %s", release->command, options, name))
        die("%s is missing", release->command);
    free_blob(&nothing);
    *best = best->seconds == 0 || latest.seconds < best->seconds ? latest : *best;
    blob out = {.descriptor = open(name, O_RDWR)};
    (void)unlink(name);
    map_blob(&out);
    return out;
}

static void compare_commands(const release releases[2], const char *devices, size_t size)
{
    blob input = load_input(size);
    row best[2][2]; /* by direction and release */
    char options[2][32];
    for (u32 k = 0; k < 4; k++) {
        best[k / 2][k % 2] = new_row(machine_name(), size, "%s:st5-%s%s", k / 2 ? "unpack" : "pack",
                                     devices, k % 2 ? "" : "-earlier");
        (void)snprintf(options[k / 2], sizeof *options, "-%c --device=%s", "zd"[k / 2], devices);
    }
    for (u32 turn = 0; turn < 6; turn++) {
        const u32 i = (turn + turn / 2) % 2;
        blob archive = run_command(&releases[i], options[0], &input, &best[0][i]);
        blob restored = run_command(&releases[i], options[1], &archive, &best[1][i]);
        expect_same(releases[i].command, restored.bytes, restored.size, input.bytes, size);
        free_blob(&archive);
        free_blob(&restored);
    }
    for (u32 k = 0; k < 4; k++)
        print_row(&best[k / 2][k % 2], k % 2 ? &best[k / 2][0] : NULL);
    free_blob(&input);
}

void bench_earlier(void)
{
    static const call_case on_cpu[] = {
        {"compress-1K", "auto", ST5_COMPRESS, 6, 0, MAX_TURNS, false},
        {"transform-host", "host", ST5_TRANSFORM, 6, 4, 11, false},
        {"compress-host", "host", ST5_COMPRESS, 6, 4, 5, false},
        {"decompress-host", "host", ST5_DECOMPRESS, 6, 4, 7, false},
        {"transform-pocl", "cpu", ST5_TRANSFORM, 6, 2, 11, false}};
    static const call_case on_gpu[] = {
        {"transform-pinned", "gpu", ST5_TRANSFORM, 6, 8, 11, true},
        {"transform-memory", "gpu", ST5_TRANSFORM, 6, 8, 11, false},
        {"compress-memory", "gpu", ST5_COMPRESS, 6, 8, 11, false},
        {"decompress-memory-level-4", "auto", ST5_DECOMPRESS, 4, 32, 5, false}};
    const char *folder = peer_path("EARLIER");
    if (!folder)
        return;
    release releases[2] = {load_release(folder),
                           {st5_create,
                            st5_destroy,
                            st5_set_devices,
                            st5_set_option,
                            st5_pinned_alloc,
                            {st5_transform, st5_compress, st5_decompress},
                            ""}};
    (void)snprintf(releases[1].command, PATH_MAX, "%s", getenv("ST5"));
    compare_commands(releases, "host", base_size() / 2);
    if (has_gpu())
        compare_commands(releases, "auto", 4 * base_size());
    for (size_t i = 0; i < COUNT_OF(on_cpu); i++)
        compare_calls(releases, &on_cpu[i]);
    for (size_t i = 0; i < COUNT_OF(on_gpu) && has_gpu(); i++)
        compare_calls(releases, &on_gpu[i]);
}
