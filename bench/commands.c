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
    (void)snprintf(made.pack, sizeof made.pack, "-zf%s IN OUT", pack);
    (void)snprintf(made.unpack, sizeof made.unpack, "-df%s IN OUT", unpack);
    return made;
}

static tool bsc_with(const char *name, const char *pack, u32 threads)
{
    tool made = {.name = name, .program = "BSC"};
    (void)snprintf(made.pack, sizeof made.pack, "e IN OUT %s -T%u", pack, threads);
    (void)snprintf(made.unpack, sizeof made.unpack, "d IN OUT -T%u", threads);
    return made;
}

const char *machine_name(void)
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
static void warm_up(const char *device, int level)
{
    blob input = load_input(has_gpu() ? 65 * MIB : MIB);
    blob archive;
    blob restored;
    row ignored = new_row("", 0, "warming up");
    (void)time_command(&ignored, &input, &archive, "%s -zc%d --device=%s IN", getenv("ST5"), level,
                       device);
    (void)time_command(&ignored, &archive, &restored, "%s -dc --device=%s IN", getenv("ST5"),
                       device);
    free_blob(&input);
    free_blob(&archive);
    free_blob(&restored);
}

void bench_host(void)
{
    const blob input = load_input(base_size());
    const round_trip bsc =
        run_tool(bsc_with("bsc-m5-e0-b4", "-m5 -e0 -b4", cpu_count()), &input, NULL);
    (void)run_tool(st5_with("st5-host", " --device=host", " --device=host"), &input, &bsc);
}

void bench_pocl(void)
{
    const blob input = load_input(min_u64(base_size(), 512 * MIB));
    const round_trip bsc =
        run_tool(bsc_with("bsc-m5-e1-b4", "-m5 -e1 -b4", cpu_count()), &input, NULL);
    warm_up("cpu", ST5_DEFAULT_LEVEL);
    (void)run_tool(st5_with("st5-pocl", " --device=cpu", " --device=cpu"), &input, &bsc);
}

static tool fastest_bsc(void)
{
    return bsc_with(has_gpu() ? "bsc-m5-e0-G" : "bsc-m5-e0", has_gpu() ? "-m5 -e0 -G" : "-m5 -e0",
                    cpu_count());
}

static const tool zstd_3 = {"zstd-3", "zstd", "-3 -T0 -c", "-dc"};

void bench_process(void)
{
    const blob input = load_input((has_gpu() ? 4 : 1) * base_size());
    warm_up("all", ST5_DEFAULT_LEVEL);
    const round_trip bsc = run_tool(fastest_bsc(), &input, NULL);
    (void)run_tool(zstd_3, &input, &bsc);
    (void)run_tool(st5_with("st5", "", ""), &input, &bsc);
}

static row time_once(const char *name, const blob *from, u64 bytes, const char *format,
                     const char *program)
{
    row row = new_row(machine_name(), bytes, "%s", name);
    char line[256];
    blob out;
    (void)snprintf(line, sizeof line, format, program);
    (void)time_command(&row, from, &out, "%s", line);
    free_blob(&out);
    return row;
}

/* Levels 7 and 9 as whole processes. */
void bench_full(void)
{
    if (needs_gpu("full"))
        return;
    const blob input = load_input(4 * base_size());
    const round_trip bsc =
        run_tool(bsc_with("bsc-m0-e0-G", "-m0 -e0 -G", cpu_count()), &input, NULL);
    const row copy = time_once("cp", &input, input.size, "%s IN OUT", "cp");
    print_row(&copy, NULL);
    warm_up("gpu", 7);
    const round_trip trip = run_tool(st5_with("st5-7", "7", ""), &input, &bsc);
    print_row(&trip.unpack, &copy);
    blob archive;
    (void)time_command(&(row){0}, &input, &archive, "%s -zc7 IN", getenv("ST5"));
    const row test = time_once("test:st5-7", &archive, input.size, "%s -t IN", getenv("ST5"));
    print_row(&test, NULL);
    warm_up("gpu", 9);
    (void)run_tool(st5_with("st5-9", "9", ""), &input, &bsc);
}

static tool bzip3_with(const char *options)
{
    tool made = {.name = "bzip3", .program = "bzip3"};
    (void)snprintf(made.pack, sizeof made.pack, "-e %s -j %u -c", options, cpu_count());
    (void)snprintf(made.unpack, sizeof made.unpack, "-d -j %u -c", cpu_count());
    return made;
}

void bench_full_host(void)
{
    const blob input = load_input(min_u64(base_size(), 64 * MIB * cpu_count()));
    const round_trip bsc =
        run_tool(bsc_with("bsc-m0-e0-b8", "-m0 -e0 -b8", cpu_count()), &input, NULL);
    (void)run_tool(st5_with("st5-7-host", "7 --device=host", " --device=host"), &input, &bsc);
    const round_trip bzip3 = run_tool(bzip3_with("-b 32"), &input, NULL);
    (void)run_tool(st5_with("st5-9-host", "9 --device=host", " --device=host"), &input, &bzip3);
}

/* The archive's checksums and the exit status check these. */
void bench_pipes(void)
{
    const blob input = load_input((has_gpu() ? 4 : 1) * base_size());
    const row cats = time_once("pipe:cat", &input, input.size, "bash %s | cat > /dev/null", "cat");
    print_row(&cats, NULL);
    for (int level = 6; level <= ST5_MAX_LEVEL; level += level - 5) {
        char name[] = "pipe:st5-0";
        blob archive;
        name[sizeof name - 2] = (char)('0' + level);
        if (has_gpu())
            warm_up("gpu", level);
        (void)time_command(&(row){0}, &input, &archive, "%s -zc%d IN", getenv("ST5"), level);
        const row row = time_once(name, &archive, input.size, "bash cat | %s -d | cat > /dev/null",
                                  getenv("ST5"));
        print_row(&row, &cats);
        free_blob(&archive);
    }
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
    warm_up("all", ST5_DEFAULT_LEVEL);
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
    for (int level = ST5_MIN_LEVEL; level <= ST5_MAX_LEVEL; level++) {
        if (has_gpu() && (level == ST5_MIN_LEVEL || level == 7 || level == ST5_MAX_LEVEL))
            warm_up("gpu", level);
        const char name[] = {'s', 't', '5', '-', (char)('0' + level), '\0'};
        (void)run_tool(st5_with(name, name + 4, ""), &input, NULL);
    }
}

void bench_peers(void)
{
    tool tools[] = {bzip3_with("-b 16"),
                    {"lbzip2-9", "lbzip2", "-9 -c", "-dc"},
                    {"xz-6", "xz", "-6 -T0 -c", "-dc -T0"},
                    fastest_bsc(),
                    zstd_3};
    const blob input = load_input(base_size());
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        (void)run_tool(tools[i], &input, NULL);
}

void bench_sizes(void)
{
    const tool tools[] = {st5_with("st5", "", ""),
                          st5_with("st5-9", "9", ""),
                          bsc_with("bsc-m0-e0", "-m0 -e0", cpu_count()),
                          bzip3_with("-b 32"),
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
    warm_up("gpu", ST5_DEFAULT_LEVEL);
    const row bare =
        best_start("start:bare-context", &input, 3, "/proc/self/exe", "--bare-context");
    const row gpu = best_start("start:st5-gpu", &input, 3, getenv("ST5"), "-zc --device=gpu IN");
    print_row(&bare, NULL);
    print_row(&gpu, &bare);
}

void bench_scale(void)
{
    warm_up("all", 7);
    blob input = load_input(base_size());
    const round_trip small = run_tool(st5_with("st5-7-1x", "7", ""), &input, NULL);
    free_blob(&input);
    input = load_input(10 * base_size());
    (void)run_tool(st5_with("st5-7-10x", "7", ""), &input, &small);
}
