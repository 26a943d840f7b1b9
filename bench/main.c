#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *name;
    void (*run)(void);
    bool is_default;
} groups[] = {{"kernels", bench_kernels, true},   {"stages", bench_stages, true},
              {"library", bench_library, true},   {"cpu", bench_cpu, true},
              {"host", bench_host, true},         {"pocl", bench_pocl, true},
              {"decoding", bench_decoding, true}, {"process", bench_process, true},
              {"start", bench_start, true},       {"routes", bench_routes, false},
              {"levels", bench_levels, false},    {"peers", bench_peers, false},
              {"sizes", bench_sizes, false},      {"scale", bench_scale, false},
              {"tuning", bench_tuning, false},    {"workers", bench_workers, false},
              {"bwt", bench_bwt, true},           {"hard", bench_hard, false},
              {"batches", bench_batches, true},   {"earlier", bench_earlier, false},
              {"full", bench_full, true},         {"full-host", bench_full_host, true},
              {"pipes", bench_pipes, true},       {"reader", bench_reader, true},
              {"tree", bench_tree, false},        {"sparse", bench_sparse, false},
              {"cancel", bench_cancel, false}};

/* In a process of its own, so that no group finds a device already started or short of memory. */
static bool run_group(size_t group)
{
    (void)fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        groups[group].run();
        exit(EXIT_SUCCESS);
    }
    int status = 1;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        (void)printf("# FAILED: group %s\n", groups[group].name);
    return status == 0;
}

static int open_bare_context(void)
{
    const device_facts *facts;
    failure failure = {0};
    for (u32 number = discover_devices(&facts, &failure); number-- > 0;)
        if (facts[number].is_gpu)
            return !clCreateContext(NULL, 1, &(cl_device_id){facts[number].id}, NULL, NULL, NULL);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], "--measure") == 0)
        return measure_child(argv + 2);
    if (argc == 2 && strcmp(argv[1], "--bare-context") == 0)
        return open_bare_context();
    if (argc == 2 && strcmp(argv[1], "--has-gpu") == 0)
        return !devices_of_kind(true);
    const char *file = getenv("FILE");
    if (!file || !*file || !getenv("ST5"))
        die("usage: make bench FILE=input [GROUPS='kernels ...']");
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    (void)puts("case\tGB/s\tdevice\tratio\tbaseline\tseconds\tsize %\tmemory MiB");
    bool ok = true;
    for (size_t group = 0; argc == 1 && group < COUNT_OF(groups); group++)
        ok = (!groups[group].is_default || run_group(group)) && ok;
    for (int i = 1; i < argc; i++) {
        size_t group = 0;
        while (group < COUNT_OF(groups) && strcmp(argv[i], groups[group].name) != 0)
            group++;
        if (group == COUNT_OF(groups))
            die("there is no group %s", argv[i]);
        ok = run_group(group) && ok;
    }
    return !ok;
}
