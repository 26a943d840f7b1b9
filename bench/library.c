/* The library's calls on a started context. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct call_case {
    const char *name;
    st5_operation operation;
    bool is_pinned;
} call_case;

static void time_case(st5_context *context, const char *devices, call_case test, const blob *input,
                      const blob *archive, const row *baseline)
{
    const bool decodes = test.operation == ST5_DECOMPRESS;
    const blob *from = decodes ? archive : input;
    const blob *to = decodes ? input : archive;
    u8 *in = test.is_pinned ? st5_pinned_alloc(context, from->size) : new_buffer(from->size);
    u8 *out = test.is_pinned ? st5_pinned_alloc(context, to->size) : new_buffer(to->size);
    if (!in || !out)
        die("%s", st5_error_detail(context));
    memcpy(in, from->bytes, from->size);
    frame_call *call = decodes                          ? st5_decompress
                       : test.operation == ST5_COMPRESS ? st5_compress
                                                        : st5_transform;
    row row = new_row(device_name(devices), input->size, "%s", test.name);
    size_t written;
    row.seconds = time_call(context, call, in, from->size, out, to->size, &written);
    row.archive_bytes = test.operation == ST5_TRANSFORM ? 0 : archive->size;
    expect_same(test.name, out, written, to->bytes, to->size);
    print_row(&row, baseline);
    if (test.is_pinned) {
        st5_pinned_free(context, in);
        st5_pinned_free(context, out);
    } else {
        free(in);
        free(out);
    }
}

pipeline_tuning swept_tuning;

static void time_calls(const blob *input, const blob archives[3], const row *bsc, const row *cub)
{
    static const call_case cases[] = {{"transform-pinned", ST5_TRANSFORM, true},
                                      {"transform-memory", ST5_TRANSFORM, false},
                                      {"compress-memory", ST5_COMPRESS, false},
                                      {"decompress-memory-level-7", ST5_DECOMPRESS, false}};
    st5_context *context = new_context("gpu");
    context->tuning = swept_tuning;
    for (u32 i = cub ? 0 : 1; i < COUNT_OF(cases); i++)
        time_case(context, "gpu", cases[i], input, &archives[cases[i].operation - ST5_TRANSFORM],
                  i == 1 ? bsc : NULL);
    time_device_calls(input, archives, cub);
    st5_destroy(context);
}

static void make_archives(const blob *input, blob archives[3])
{
    archives[0] = make_archive("host", ST5_TRANSFORM, ST5_DEFAULT_LEVEL, input);
    archives[1] = make_archive("host", ST5_COMPRESS, ST5_DEFAULT_LEVEL, input);
    archives[2] = make_archive("gpu", ST5_COMPRESS, 7, input);
}

void bench_library(void)
{
    if (needs_gpu("library"))
        return;
    const blob input = load_input(base_size());
    blob archives[3];
    make_archives(&input, archives);
    const row bsc = best_of_libbsc("gpu", &input, (const size_t[]){4 * MIB, 32 * MIB, 128 * MIB},
                                   BSC_FAST_MODE | BSC_THREADS | BSC_CUDA, 1);
    const row cub = time_cub(&input);
    time_calls(&input, archives, &bsc, &cub);
}

void bench_decoding(void)
{
    if (needs_gpu("decoding"))
        return;
    const blob input = load_input(4 * base_size());
    const blob archive = make_archive("gpu", ST5_COMPRESS, 4, &input);
    st5_context *context = new_context("auto");
    time_case(context, "gpu", (call_case){"decompress-memory-level-4", ST5_DECOMPRESS, false},
              &input, &archive, NULL);
}

/* WORKERS lists what to try, as in "8,64,2 12,32,1": workers, MiB to a batch, and MiB to a part. */
void bench_workers(void)
{
    if (needs_gpu("workers"))
        return;
    const blob input = load_input(base_size());
    blob archives[3];
    make_archives(&input, archives);
    char *list = getenv("WORKERS");
    for (char *word; (word = strsep(&list, " ")) && strchr(word, ',');) {
        (void)printf("# workers,MiB: %s\n", word);
        swept_tuning.gpu_workers = (u32)strtoul(word, &word, 10);
        swept_tuning.gpu_batch_bytes = strtoul(word + 1, &word, 10) * MIB;
        swept_tuning.part_bytes = (u32)strtoul(word + (*word == ','), NULL, 10) << 20;
        time_calls(&input, archives, NULL, NULL);
    }
}

void bench_cpu(void)
{
    const blob input = load_input(min_u64(base_size(), 32 * MIB * max_u32(4, cpu_count())));
    const blob archive = make_archive("host", ST5_TRANSFORM, ST5_DEFAULT_LEVEL, &input);
    const row bsc = best_of_libbsc("host", &input,
                                   (const size_t[]){DEFAULT_BLOCK, DEFAULT_BLOCK, DEFAULT_BLOCK},
                                   BSC_FAST_MODE, cpu_count());
    time_case(new_context("cpu"), "cpu", (call_case){"transform-pocl", ST5_TRANSFORM, false},
              &input, &archive, &bsc);
    time_case(new_context("host"), "host", (call_case){"transform-host", ST5_TRANSFORM, false},
              &input, &archive, &bsc);
    time_entropy_decoding();
}
