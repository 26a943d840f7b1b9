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

static void time_device_buffers(const blob *input, const blob *archive)
{
    st5_context *owner = new_context("gpu");
    st5_context *context = new_context("auto");
    const device *device =
        start_device(owner, (u32)__builtin_ctzll(devices_of_kind(true)), &owner->failure);
    if (!device)
        die("%s", st5_error_detail(owner));
    const st5_cl_span in = {
        clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, input->size, input->bytes, NULL), 0,
        input->size};
    const st5_cl_span out = {clCreateBuffer(device->context, 0, archive->size, NULL, NULL), 0,
                             archive->size};
    expect_ok(context, st5_cl_attach(context, device->queue));
    row row = new_row(device->facts.name, input->size, "compress-cl_mem");
    size_t written = 0;
    for (u32 run = 0; run < 4; run++) {
        const double start = seconds_now();
        expect_ok(context, st5_cl_compress(context, in, out, &written));
        const double seconds = seconds_now() - start;
        row.seconds = run == 0 || seconds < row.seconds ? seconds : row.seconds;
    }
    u8 *made = new_buffer(written);
    (void)clEnqueueReadBuffer(device->queue, out.buffer, CL_TRUE, 0, written, made, 0, NULL, NULL);
    expect_same(row.name, made, written, archive->bytes, archive->size);
    print_row(&row, NULL);
    free(made);
    (void)clReleaseMemObject(in.buffer);
    (void)clReleaseMemObject(out.buffer);
    st5_destroy(context);
    st5_destroy(owner);
}

static void time_encoders(st5_context *context, const blob *input, const blob archives[2],
                          const row *bsc)
{
    time_case(context, "gpu", (call_case){"transform-pinned", ST5_TRANSFORM, true}, input,
              &archives[0], NULL);
    time_case(context, "gpu", (call_case){"transform-memory", ST5_TRANSFORM, false}, input,
              &archives[0], bsc);
    time_case(context, "gpu", (call_case){"compress-memory", ST5_COMPRESS, false}, input,
              &archives[1], NULL);
}

static bool needs_gpu(const char *group)
{
    if (!has_gpu())
        (void)printf("# skipped: group %s, because there is no GPU\n", group);
    return !has_gpu();
}

void bench_library(void)
{
    if (needs_gpu("library"))
        return;
    const blob input = load_input(base_size());
    const blob archives[] = {make_archive("host", ST5_TRANSFORM, ST5_DEFAULT_LEVEL, &input),
                             make_archive("host", ST5_COMPRESS, ST5_DEFAULT_LEVEL, &input)};
    const row bsc = best_of_libbsc("gpu", &input, (const size_t[]){4 * MIB, 32 * MIB, 128 * MIB},
                                   BSC_FAST_MODE | BSC_THREADS | BSC_CUDA, 1);
    st5_context *context = new_context("gpu");
    time_encoders(context, &input, archives, &bsc);
    time_device_buffers(&input, &archives[1]);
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

/* LANES lists what to try, as in "8,64,2 12,32,1": lanes, MiB to a batch, and MiB to a part. */
void bench_lanes(void)
{
    if (needs_gpu("lanes"))
        return;
    const blob input = load_input(base_size());
    const blob archives[] = {make_archive("host", ST5_TRANSFORM, ST5_DEFAULT_LEVEL, &input),
                             make_archive("host", ST5_COMPRESS, ST5_DEFAULT_LEVEL, &input)};
    st5_context *context = new_context("gpu");
    char *list = getenv("LANES");
    for (char *word; (word = strsep(&list, " ")) && strchr(word, ',');) {
        (void)printf("# lanes,MiB: %s\n", word);
        context->tuning.gpu_workers = (u32)strtoul(word, &word, 10);
        context->tuning.gpu_batch_bytes = strtoul(word + 1, &word, 10) * MIB;
        context->tuning.part_bytes = (u32)strtoul(word + (*word == ','), NULL, 10) << 20;
        free_workers(context, 0);
        time_encoders(context, &input, archives, NULL);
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
