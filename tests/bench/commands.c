/* st5 as a whole process, beside other programs. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct tool {
    const char *name;
    const char *program; /* "ST5" and "BSC" are the variables that hold a path */
    char pack[96];
    char unpack[96];
} tool;

typedef struct round_trip {
    row pack;
    row unpack;
} round_trip;

static tool st5_with(const char *name, const char *pack, const char *unpack)
{
    tool made = {.name = name, .program = "ST5"};
    (void)snprintf(made.pack, sizeof made.pack, "-zc%s IN", pack);
    (void)snprintf(made.unpack, sizeof made.unpack, "-dc%s IN", unpack);
    return made;
}

static tool bsc_with(const char *name, const char *pack, u32 threads)
{
    tool made = {.name = name, .program = "BSC"};
    (void)snprintf(made.pack, sizeof made.pack, "e IN OUT -m5 %s -T%u", pack, threads);
    (void)snprintf(made.unpack, sizeof made.unpack, "d IN OUT -T%u", threads);
    return made;
}

static const char *machine_name(void)
{
    static char name[128];
    (void)snprintf(name, sizeof name, "%s%s", device_name("host"), has_gpu() ? " and its GPU" : "");
    return name;
}

/* Both rows have no time if the tool was skipped. */
static round_trip run_tool(tool tool, const blob *input, const round_trip *baseline)
{
    const bool is_variable = strcmp(tool.program, "ST5") == 0 || strcmp(tool.program, "BSC") == 0;
    const char *program = is_variable ? peer_path(tool.program) : tool.program;
    round_trip trip = {new_row(machine_name(), input->size, "pack:%s", tool.name),
                       new_row(machine_name(), input->size, "unpack:%s", tool.name)};
    blob archive;
    blob restored;
    if (!program || !time_command(&trip.pack, input, &archive, "%s %s", program, tool.pack) ||
        !time_command(&trip.unpack, &archive, &restored, "%s %s", program, tool.unpack))
        return trip;
    expect_same(tool.name, restored.bytes, restored.size, input->bytes, input->size);
    trip.pack.archive_bytes = trip.unpack.archive_bytes = archive.size;
    free_blob(&archive);
    free_blob(&restored);
    print_row(&trip.pack, baseline ? &baseline->pack : NULL);
    print_row(&trip.unpack, baseline ? &baseline->unpack : NULL);
    return trip;
}

/* Fills the driver's cache of built kernels, as any earlier run would have. */
static void warm_up(const char *device)
{
    blob input = load_input(MIB);
    blob archive;
    blob restored;
    row ignored = new_row("", 0, "warming up");
    (void)time_command(&ignored, &input, &archive, "%s -zc --device=%s IN", getenv("ST5"), device);
    (void)time_command(&ignored, &archive, &restored, "%s -dc --device=%s IN", getenv("ST5"),
                       device);
    free_blob(&input);
    free_blob(&archive);
    free_blob(&restored);
}

void bench_host(void)
{
    const blob input = load_input(base_size());
    const round_trip bsc = run_tool(bsc_with("bsc-m5-e0-b4", "-e0 -b4", cpu_count()), &input, NULL);
    (void)run_tool(st5_with("st5-host", " --device=host", " --device=host"), &input, &bsc);
}

void bench_pocl(void)
{
    const blob input = load_input(min_u64(base_size(), 512 * MIB));
    const round_trip bsc = run_tool(bsc_with("bsc-m5-e1-b4", "-e1 -b4", cpu_count()), &input, NULL);
    warm_up("cpu");
    (void)run_tool(st5_with("st5-pocl", " --device=cpu", " --device=cpu"), &input, &bsc);
}

static tool fastest_bsc(void)
{
    return bsc_with(has_gpu() ? "bsc-m5-e0-G" : "bsc-m5-e0", has_gpu() ? "-e0 -G" : "-e0",
                    cpu_count());
}

static const tool zstd_3 = {"zstd-3", "zstd", "-3 -T0 -c", "-dc"};

void bench_process(void)
{
    const blob input = load_input((has_gpu() ? 4 : 1) * base_size());
    warm_up("all");
    const round_trip bsc = run_tool(fastest_bsc(), &input, NULL);
    (void)run_tool(zstd_3, &input, &bsc);
    (void)run_tool(st5_with("st5", "", ""), &input, &bsc);
}

static row time_route(const char *route, const blob *archive, const blob *input)
{
    row row = new_row(machine_name(), input->size, "unpack-%zuM:%s", input->size >> 20, route);
    for (u32 run = 0; run < (input->size < 64 * MIB ? 3U : 1U); run++) {
        const double earlier = row.seconds;
        blob restored;
        (void)time_command(&row, archive, &restored, "%s -dc --device=%s IN", getenv("ST5"), route);
        expect_same(row.name, restored.bytes, restored.size, input->bytes, input->size);
        free_blob(&restored);
        row.seconds = run > 0 && earlier < row.seconds ? earlier : row.seconds;
    }
    return row;
}

void bench_routes(void)
{
    warm_up("all");
    for (size_t size = MIB; size <= 4 * base_size(); size *= size < base_size() / 4 ? 16 : 4) {
        blob input = load_input(size);
        blob archive;
        row ignored = {0};
        (void)time_command(&ignored, &input, &archive, "%s -zc IN", getenv("ST5"));
        const row host = time_route("host", &archive, &input);
        const row device = time_route("all", &archive, &input);
        const row chosen = time_route("auto", &archive, &input);
        print_row(&host, NULL);
        print_row(&device, NULL);
        print_row(&chosen, host.seconds < device.seconds ? &host : &device);
        free_blob(&input);
        free_blob(&archive);
    }
}

void bench_levels(void)
{
    const blob input = load_input(base_size());
    warm_up("all");
    for (int level = ST5_MIN_LEVEL; level <= ST5_MAX_LEVEL; level++) {
        const char name[] = {'s', 't', '5', '-', (char)('0' + level), '\0'};
        (void)run_tool(st5_with(name, name + 4, ""), &input, NULL);
    }
}

void bench_peers(void)
{
    tool tools[] = {{.name = "bzip3", .program = "bzip3"},
                    {"lbzip2-9", "lbzip2", "-9 -c", "-dc"},
                    {"xz-6", "xz", "-6 -T0 -c", "-dc -T0"},
                    fastest_bsc(),
                    zstd_3};
    const blob input = load_input(base_size());
    (void)snprintf(tools[0].pack, sizeof tools[0].pack, "-e -j %u -c", cpu_count());
    (void)snprintf(tools[0].unpack, sizeof tools[0].unpack, "-d -j %u -c", cpu_count());
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        (void)run_tool(tools[i], &input, NULL);
}

void bench_sizes(void)
{
    const tool tools[] = {st5_with("st5", "", ""),
                          st5_with("st5-9", "9", ""),
                          bsc_with("bsc-m5-e1-b16", "-e1 -b16", cpu_count()),
                          {"xz-6", "xz", "-6 -T1 -c", "-dc"},
                          {"bzip2-9", "bzip2", "-9 -c", "-dc"},
                          {"zstd-19", "zstd", "-19 -c", "-dc"}};
    const blob input = load_input(0);
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        (void)run_tool(tools[i], &input, NULL);
}

static row best_start(const char *name, const blob *input, u32 runs, const char *program,
                      const char *flags)
{
    row best = new_row(machine_name(), input->size, "%s", name);
    for (u32 run = 0; run < runs; run++) {
        row row = best;
        blob out;
        if (!time_command(&row, input, &out, "%s %s", program, flags))
            return best;
        free_blob(&out);
        best = run == 0 || row.seconds < best.seconds ? row : best;
    }
    return best;
}

void bench_start(void)
{
    const blob input = load_input(1000);
    const row xz = best_start("start:xz", &input, 30, "xz", "-c IN");
    const row st5 = best_start("start:st5", &input, 30, getenv("ST5"), "-zc IN");
    if (xz.seconds > 0)
        print_row(&xz, NULL);
    print_row(&st5, &xz);
    if (!has_gpu())
        return;
    warm_up("gpu");
    const row bare =
        best_start("start:bare-context", &input, 3, "/proc/self/exe", "--bare-context");
    const row gpu = best_start("start:st5-gpu", &input, 3, getenv("ST5"), "-zc --device=gpu IN");
    print_row(&bare, NULL);
    print_row(&gpu, &bare);
}

void bench_scale(void)
{
    warm_up("all");
    blob input = load_input(base_size());
    const round_trip small = run_tool(st5_with("st5-1x", "", ""), &input, NULL);
    free_blob(&input);
    input = load_input(10 * base_size());
    (void)run_tool(st5_with("st5-10x", "", ""), &input, &small);
}
