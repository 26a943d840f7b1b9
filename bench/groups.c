/* Who races whom. */
#include "bench.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char *best_device(void)
{
    return gpu_name() ? "gpu" : "host";
}

static size_t base_size(void)
{
    return strtoul(text_in("SIZE", gpu_name() ? "1024" : "128"), NULL, 10) * MIB;
}

static __attribute__((format(printf, 3, 4))) race *new_race(u32 turns, size_t size,
                                                            const char *title, ...)
{
    static race made;
    made = (race){.turns = turns, .size = size};
    va_list arguments;
    va_start(arguments, title);
    (void)vsnprintf(made.title, sizeof made.title, title, arguments);
    va_end(arguments);
    return &made;
}

static contender *enter(race *race, const char *name, contender model)
{
    if (race->count == MAX_CONTENDERS)
        die("a race has too many contenders");
    PRINT_TO(model.name, "%.47s", name);
    race->contenders[race->count] = model;
    return &race->contenders[race->count++];
}

static void add_setting(contender *contender, st5_option option, u64 value)
{
    setting *next = contender->settings;
    while (next->option)
        if (++next == contender->settings + COUNT_OF(contender->settings) - 1)
            die("there are too many options");
    *next = (setting){option, value};
}

static void add_flags(contender *contender, direction way, const char *flags)
{
    const size_t used = strlen(contender->flags[way]);
    (void)snprintf(contender->flags[way] + used, sizeof contender->flags[way] - used, " %s", flags);
}

static contender calls_on(const char *devices)
{
    return (contender){.method = &by_calls, .devices = devices};
}

static contender calls_on_cl_mem(void)
{
    return (contender){.method = &by_calls, .place = IN_CL_MEM};
}

static contender command_on(const char *devices, const script *script)
{
    contender made = {.method = &by_commands, .script = script};
    for (direction way = COMPRESS; way < DIRECTIONS; way++)
        PRINT_TO(made.flags[way], "--device=%s", devices);
    return made;
}

static contender *enter_at_level(race *race, const char *program, contender model,
                                 const char *level)
{
    char text[64];
    model.level = (u32)strtoul(level, NULL, 10);
    PRINT_TO(text, "-%u", model.level);
    if (model.level)
        add_flags(&model, COMPRESS, text);
    PRINT_TO(text, model.level ? "%s -%u" : "%s", program, model.level);
    return enter(race, text, model);
}

/* This release, at each of LEVELS and TUNINGS, with OPTIONS or FLAGS. */
static void enter_st5(race *race, contender model, const char *usual_levels)
{
    const words levels = words_in("LEVELS", usual_levels);
    const words options = words_in("OPTIONS", "");
    const words tunings = words_in("TUNINGS", "");
    for (u32 i = 0; i < options.count; i++) {
        char *value;
        const st5_option option = (st5_option)strtoul(options.at[i], &value, 10);
        add_setting(&model, option, strtoull(value + (*value == '='), NULL, 10));
    }
    add_flags(&model, COMPRESS, text_in("FLAGS", ""));
    for (u32 i = 0; i < levels.count; i++) {
        contender tuned = model;
        (void)enter_at_level(race, "st5", model, levels.at[i]);
        for (u32 k = 0; model.method == &by_calls && k < tunings.count; k++) {
            PRINT_TO(tuned.tuning, "%.47s", tunings.at[k]);
            (void)enter_at_level(race, tuned.tuning, tuned, levels.at[i]);
        }
        tuned = model;
        tuned.manner = KERNELS;
        if (text_in("KERNELS", NULL) && model.method == &by_calls)
            (void)enter_at_level(race, "kernels", tuned, levels.at[i]);
    }
}

static void enter_earlier(race *race, contender model, const char *levels)
{
    const char *folder = text_in("EARLIER", NULL);
    const words each = split_words(levels);
    model.is_peer = true;
    model.release = folder ? realpath(folder, NULL) : NULL;
    if (!model.release)
        (void)puts("# skipped: an earlier release, for lack of a folder in EARLIER");
    for (u32 i = 0; model.release && i < each.count; i++)
        (void)enter_at_level(race, "earlier", model, each.at[i]);
}

/* Whether PEERS names it. Without PEERS, all are wanted. */
static bool is_wanted(const char *peer)
{
    const words peers = words_in("PEERS", peer);
    for (u32 i = 0; i < peers.count; i++)
        if (strcmp(peers.at[i], peer) == 0)
            return true;
    return false;
}

static void enter_releases(race *race, contender model, const char *usual_levels)
{
    enter_st5(race, model, usual_levels);
    if (is_wanted("earlier"))
        enter_earlier(race, model, text_in("EARLIER_LEVELS", text_in("LEVELS", usual_levels)));
}

static void enter_command(race *race, const char *peer, const script *script, u32 threads)
{
    contender model = {.method = &by_commands, .is_peer = true, .script = script};
    for (direction way = COMPRESS; way < DIRECTIONS; way++)
        PRINT_TO(model.flags[way], "%u", threads);
    if (is_wanted(peer))
        (void)enter(race, peer, model);
}

static void enter_commands(race *race, u32 threads)
{
    enter_command(race, "xz", &xz_on_files, threads);
    enter_command(race, "zstd", &zstd_on_files, threads);
    enter_command(race, "bzip3", &bzip3_on_files, threads);
}

static void enter_plugin(race *race, const char *plugin, const char *variant, st5_order order)
{
    const contender model = {.method = &by_plugin,
                             .is_peer = true,
                             .plugin = plugin,
                             .variant = variant,
                             .order = order};
    if (is_wanted(variant))
        (void)enter(race, variant, model);
}

static void run_on_all_files(race *race)
{
    race->has_all_files = true;
    run_race(race);
}

static void race_sizes(void)
{
    race *race = new_race(1, 0, "sizes");
    enter_releases(race, command_on("host", &st5_on_files), "0 9");
    enter_commands(race, 1);
    enter_plugin(race, "blosc2", "blosc2", ST5_ORDER_AUTO);
    run_on_all_files(race);
}

static void race_core_calls(void)
{
    race *race = new_race(3, 0, "calls on one core");
    contender model = calls_on("host");
    add_setting(&model, ST5_OPTION_THREADS, 1);
    race->counts_cpu_time = true;
    enter_releases(race, model, "0");
    enter_plugin(race, "blosc2", "blosc2", ST5_ORDER_AUTO);
    run_on_all_files(race);
}

static void race_core_commands(void)
{
    race *race = new_race(2, 0, "commands on one core");
    race->counts_cpu_time = true;
    enter_releases(race, command_on("host -T1", &st5_on_files), "0");
    enter_commands(race, 1);
    run_on_all_files(race);
}

static void race_cl_mem(void)
{
    race *race = new_race(3, base_size(), "cl_mem, %zu MiB", base_size() >> 20);
    enter_releases(race, calls_on_cl_mem(), "0");
    if (gpu_name()) {
        enter_plugin(race, "nvcomp", "zstd", ST5_ORDER_AUTO);
        enter_plugin(race, "nvcomp", "ans", ST5_ORDER_AUTO);
        enter_plugin(race, "nvcomp", "bitcomp", ST5_ORDER_AUTO);
    }
    run_on_all_files(race);
}

static void race_cuda(void)
{
    const char *level = text_in("LEVELS", "0");
    race *race = new_race(7, base_size(), "CUDA's memory, %zu MiB", base_size() >> 20);
    contender model = {.method = &by_calls, .place = IN_CUDA};
    enter_at_level(race, "cl_mem", calls_on_cl_mem(), level)->is_peer = true;
    (void)enter_at_level(race, "tensor", model, level);
    run_on_all_files(race);

    race = new_race(3, base_size(), "a model in CUDA's memory, %zu MiB", base_size() >> 20);
    enter_at_level(race, "tensor", model, level)->is_peer = true;
    model.is_model = true;
    model.batch_item_bytes = units_in(base_size(), 300);
    (void)enter_at_level(race, "300 tensors", model, level);
    run_race(race);
}

static void race_calls(void)
{
    const char *devices = text_in("DEVICE", best_device());
    race *race = new_race(3, base_size(), "calls on %s, %zu MiB", devices, base_size() >> 20);
    contender pinned = calls_on(devices);
    pinned.place = IN_PINNED;
    enter_releases(race, calls_on(devices), "0");
    if (gpu_name() && strcmp(devices, "host") != 0)
        (void)enter(race, "pinned", pinned);
    run_on_all_files(race);
}

static void race_commands(void)
{
    const char *devices = text_in("DEVICE", "auto");
    race *race = new_race(2, base_size(), "commands on %s, %zu MiB", devices, base_size() >> 20);
    enter_releases(race, command_on(devices, &st5_on_files), "0");
    enter_commands(race, cpu_count());
    enter_command(race, "bsc", gpu_name() ? &bsc_on_gpu : &bsc_on_host, cpu_count());
    enter_command(race, "cp", &cp_on_files, 1);
    run_on_all_files(race);
}

static contender transform_of(st5_order order, u64 block_size)
{
    contender model = calls_on_cl_mem();
    model.only_transforms = true;
    add_setting(&model, ST5_OPTION_ORDER, order);
    add_setting(&model, ST5_OPTION_BLOCK_SIZE, block_size);
    return model;
}

static void race_st5(void)
{
    static const struct {
        const char *name;
        setting setting;
    } modes[] = {{"carry kernels", {ST5_OPTION_GATHER, ST5_GATHER_AUTO}},
                 {"buffer kernels", {ST5_OPTION_GATHER, ST5_GATHER_BUFFER}},
                 {"image kernels", {ST5_OPTION_GATHER, ST5_GATHER_IMAGE}},
                 {"portable kernels", {ST5_OPTION_SHAPE, ST5_SHAPE_PORTABLE}}};
    race *race = new_race(3, base_size(), "ST5 in cl_mem, %zu MiB", base_size() >> 20);
    contender model = transform_of(ST5_ORDER_5, 4 * MIB);
    model.skips_restoring = true;
    enter_releases(race, model, "0");
    model.manner = KERNELS;
    for (u32 i = 0; i < (gpu_name() ? COUNT_OF(modes) : 1); i++)
        add_setting(enter(race, modes[i].name, model), modes[i].setting.option,
                    modes[i].setting.value);
    if (gpu_name())
        enter_plugin(race, "sorts", "cub", ST5_ORDER_5);
    run_race(race);
}

static void race_bwt(void)
{
    race *race = new_race(3, base_size(), "the BWT in cl_mem, %zu MiB", base_size() >> 20);
    enter_releases(race, transform_of(ST5_ORDER_FULL, 8 * MIB), "0");
    if (gpu_name() && text_in("LIBBSC", NULL))
        enter_plugin(race, "sorts", "libcubwt", ST5_ORDER_FULL);
    else
        (void)puts("# skipped: libcubwt, for lack of a GPU or of LIBBSC");
    run_race(race);
}

/* Another manner of call, beside the plain one. */
static void race_manner(const char *title, contender plain, contender other)
{
    race *race = new_race(other.manner == CANCELLED ? 1 : 3, base_size(), "%s, %zu MiB", title,
                          base_size() >> 20);
    enter_st5(race, other, "0");
    plain.is_peer = true;
    if (other.manner != CANCELLED)
        (void)enter_at_level(race, "one call", plain, text_in("LEVELS", "0"));
    run_race(race);
}

static void race_batches(void)
{
    const contender places[] = {calls_on(text_in("DEVICE", best_device())), calls_on_cl_mem()};
    for (u32 i = 0; i < (gpu_name() ? 4 : 2); i++) {
        char title[48];
        contender batch = places[i / 2];
        batch.batch_item_bytes = i % 2 ? 64 * KIB : MIB;
        PRINT_TO(title, "items of %zu KiB in %s", batch.batch_item_bytes >> 10,
                 i < 2 ? "memory" : "cl_mem");
        race_manner(title, places[i / 2], batch);
    }
}

static void race_reader(void)
{
    const contender plain = calls_on(text_in("DEVICE", best_device()));
    contender reader = plain;
    reader.manner = READER;
    race_manner("reads of 4 KiB", plain, reader);
}

static void race_cancel(void)
{
    contender cancelled = calls_on(text_in("DEVICE", best_device()));
    cancelled.manner = CANCELLED;
    race_manner("the longest wait after a cancel", cancelled, cancelled);
}

static void race_script(race *race, const script *own, const char *peer, const script *others)
{
    enter_releases(race, command_on(text_in("DEVICE", "auto"), own), "0");
    enter_command(race, peer, others, cpu_count());
    run_race(race);
}

static void race_pipes(void)
{
    race_script(new_race(2, base_size(), "pipes, %zu MiB", base_size() >> 20), &st5_on_pipes, "cat",
                &cat_on_pipes);
}

static void race_tree(void)
{
    race_script(new_race(2, 0, "the files of a tar"), &st5_on_tree, "zstd", &zstd_on_tree);
}

static void race_sparse(void)
{
    race *race =
        new_race(1, 10 * base_size(), "an image of holes, %zu MiB", 10 * base_size() >> 20);
    race->has_holes = true;
    race_script(race, &st5_on_files, "zstd", &zstd_on_files);
}

static void race_routes(void)
{
    static const char *const routes[] = {"auto", "host", "all"};
    for (size_t size = MIB; size <= 4 * base_size(); size *= size < base_size() / 4 ? 16 : 4) {
        race *race = new_race(2, size, "routes, %zu MiB", size >> 20);
        for (u32 i = 0; i < COUNT_OF(routes); i++)
            enter(race, routes[i], command_on(routes[i], &st5_on_files))->is_peer = i > 0;
        run_race(race);
    }
}

/* With every choice named, both releases write the same bytes of format 2. */
static void race_same_work(race *race, contender model, st5_order order, st5_coder coder)
{
    const bool is_full = order == ST5_ORDER_FULL;
    add_setting(&model, ST5_OPTION_FORMAT, 2);
    add_setting(&model, ST5_OPTION_ORDER, order);
    add_setting(&model, ST5_OPTION_BLOCK_SIZE, is_full ? 8 * MIB : MIB);
    add_setting(&model, ST5_OPTION_FILTER, ST5_FILTER_NONE);
    add_setting(&model, ST5_OPTION_CODER, coder);
    add_flags(&model, COMPRESS, is_full ? "--order=full -b8M" : "--order=5 -b1M");
    add_flags(&model, COMPRESS, coder == ST5_CODER_STATIC ? "--coder=static" : "--coder=adaptive");
    add_flags(&model, COMPRESS, "--format=2 --filter=none");
    (void)enter(race, "st5", model);
    enter_earlier(race, model, "0");
    run_race(race);
}

static void race_earlier_on(const char *device, size_t size)
{
    const st5_order full = ST5_ORDER_FULL;
    const st5_coder coder = ST5_CODER_STATIC;
    contender reader = calls_on(device);
    reader.manner = READER;
    race_same_work(new_race(3, size, "%s: calls, ST5", device), calls_on(device), ST5_ORDER_5,
                   coder);
    race_same_work(new_race(3, size, "%s: calls, BWT", device), calls_on(device), full, coder);
    race_same_work(new_race(2, size, "%s: reader", device), reader, full, coder);
    race_same_work(new_race(3, size, "%s: files", device), command_on(device, &st5_on_files), full,
                   coder);
    race_same_work(new_race(2, size, "%s: pipes", device), command_on(device, &st5_on_pipes), full,
                   coder);
}

static void race_earlier(void)
{
    const contender transform = {.method = &by_calls, .place = IN_CL_MEM, .only_transforms = true};
    race_earlier_on("host", base_size() / 4);
    race_same_work(new_race(2, 0, "auto: tree"), command_on("auto", &st5_on_tree), ST5_ORDER_5,
                   ST5_CODER_ADAPTIVE);
    if (gpu_name())
        race_earlier_on("gpu", base_size());
    race_same_work(new_race(3, base_size(), "cl_mem: BWT"), calls_on_cl_mem(), ST5_ORDER_FULL,
                   ST5_CODER_STATIC);
    race_same_work(new_race(3, base_size(), "cl_mem: ST5 alone"), transform, ST5_ORDER_5,
                   ST5_CODER_AUTO);
}

static void race_trust(race *race, contender model)
{
    contender *untested = enter_at_level(race, "untested", model, "7");
    untested->is_untested = true;
    enter_at_level(race, "tested", model, "7")->is_peer = true;
    enter_earlier(race, model, "7");
    run_race(race);
}

static void race_untested(void)
{
    contender first_call = calls_on_cl_mem();
    first_call.manner = FIRST_CALL;
    race_trust(new_race(2, 4 * base_size(), "st5z, input removed, %zu MiB", 4 * base_size() >> 20),
               command_on(gpu_name() ? "gpu" : "cpu", &st5_removing));
    race_trust(new_race(2, MIB, "a device's first call"), first_call);
}

bool run_group(const char *name)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } groups[] = {{"sizes", race_sizes},
                  {"core", race_core_calls},
                  {"core-commands", race_core_commands},
                  {"cl_mem", race_cl_mem},
                  {"cuda", race_cuda},
                  {"calls", race_calls},
                  {"commands", race_commands},
                  {"st5", race_st5},
                  {"bwt", race_bwt},
                  {"batches", race_batches},
                  {"reader", race_reader},
                  {"cancel", race_cancel},
                  {"pipes", race_pipes},
                  {"tree", race_tree},
                  {"sparse", race_sparse},
                  {"routes", race_routes},
                  {"earlier", race_earlier},
                  {"untested", race_untested}};
    for (u32 i = 0; i < COUNT_OF(groups); i++)
        if (strcmp(name, groups[i].name) == 0) {
            groups[i].run();
            return true;
        }
    return false;
}
