/* The library's calls on a started context, beside libbsc's. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

enum { BSC_FAST_MODE = 1, BSC_THREADS = 2, BSC_CUDA = 8, BSC_E0_CODER = 3 };

typedef int bsc_init_fn(int features);
typedef int bsc_sort_fn(u8 *block, int size, int order, int features);
typedef int bsc_code_fn(const u8 *in, u8 *out, int size, int coder, int features);
typedef int bsc_decode_fn(const u8 *in, u8 *out, int coder, int features);

typedef struct bsc_sorting {
    bsc_sort_fn *sort;
    u8 *bytes;
    size_t size;
    size_t block_size;
    int features;
} bsc_sorting;

static bool start_libbsc(int features)
{
    bsc_init_fn *init = peer_function("LIBBSC", "bsc_init");
    return init && init(features) == 0;
}

static void *sort_with_libbsc(void *argument)
{
    bsc_sorting *job = argument;
    for (size_t start = 0; start < job->size; start += job->block_size)
        if (job->sort(job->bytes + start, (int)min_u64(job->block_size, job->size - start), 5,
                      job->features) < 0)
            die("bsc_st_encode failed");
    return NULL;
}

/* Leaves the transform in `out`, which has room for libbsc to write past the last block. */
static double time_libbsc(const blob *input, u8 *out, size_t block_size, int features, u32 threads)
{
    /* It borrows bytes after each block, so blocks that run at once must lie apart. */
    const size_t share = round_up(units_in(input->size, threads), block_size);
    bsc_sorting jobs[MAX_THREADS];
    pthread_t workers[MAX_THREADS];
    u32 count = 0;
    for (size_t start = 0; start < input->size; start += share, count++) {
        jobs[count] = (bsc_sorting){peer_function("LIBBSC", "bsc_st_encode"), out + start + count * KIB,
                                    min_u64(share, input->size - start), block_size, features};
        memcpy(jobs[count].bytes, input->bytes + start, jobs[count].size);
    }
    const double start = seconds_now();
    for (u32 i = 0; i < count; i++)
        if (!start_thread(&workers[i], sort_with_libbsc, &jobs[i]))
            die("cannot start a thread");
    for (u32 i = 0; i < count; i++)
        pthread_join(workers[i], NULL);
    const double seconds = seconds_now() - start;

    st5_context *host = new_context("host");
    const size_t size = min_u64(block_size, input->size);
    u8 *expected = new_buffer(size);
    expect_ok(host, st5_transform_block(host, input->bytes, size, expected, size, NULL));
    expect_same("bsc_st_encode", out, size, expected, size);
    st5_destroy(host);
    free(expected);
    return seconds;
}

static row best_of_libbsc(const char *devices, const blob *input, const size_t block_sizes[3],
                          int features, u32 threads)
{
    row best = new_row(device_name(devices), input->size, "bsc_st_encode-%s", devices);
    if (!start_libbsc(features))
        return best;
    u8 *out = new_buffer(input->size + MIB + KIB);
    for (u32 i = 0; i < 3; i++) {
        const double seconds = time_libbsc(input, out, block_sizes[i], features, threads);
        best.seconds = i == 0 || seconds < best.seconds ? seconds : best.seconds;
    }
    free(out);
    print_row(&best, NULL);
    return best;
}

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
    frame_call *call = decodes ? st5_decompress : test.operation == ST5_COMPRESS ? st5_compress : st5_transform;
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
    const device *device = start_device(owner, (u32)__builtin_ctzll(devices_of_kind(true)), &owner->failure);
    if (!device)
        die("%s", st5_error_detail(owner));
    const st5_cl_span in = {clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, input->size, input->bytes, NULL), 0, input->size};
    const st5_cl_span out = {clCreateBuffer(device->context, 0, archive->size, NULL, NULL), 0, archive->size};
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
    time_case(context, "gpu", (call_case){"transform-pinned", ST5_TRANSFORM, true}, input, &archives[0], NULL);
    time_case(context, "gpu", (call_case){"transform-memory", ST5_TRANSFORM, false}, input, &archives[0], bsc);
    time_case(context, "gpu", (call_case){"compress-memory", ST5_COMPRESS, false}, input, &archives[1], NULL);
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
    time_case(context, "gpu", (call_case){"decompress-memory-level-4", ST5_DECOMPRESS, false}, &input, &archive, NULL);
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
        context->tuning.gpu_lanes = (u32)strtoul(word, &word, 10);
        context->tuning.gpu_batch_bytes = strtoul(word + 1, &word, 10) * MIB;
        context->tuning.part_bytes = (u32)strtoul(word + (*word == ','), NULL, 10) << 20;
        free_engines(context, 0);
        time_encoders(context, &input, archives, NULL);
    }
}

/* Runs a call twice on one lane, and times each kernel of the second run. */
static void time_kernels(st5_context *context, frame_call *call, const blob *from, const blob *to,
                         double seconds[KERNEL_COUNT])
{
    u8 *out = new_buffer(to->size);
    size_t written;
    expect_ok(context, call(context, from->bytes, from->size, out, to->size, &written));
    context->engines[0]->batch.queue->kernel_seconds = seconds;
    expect_ok(context, call(context, from->bytes, from->size, out, to->size, &written));
    expect_same("a timed stage", out, written, to->bytes, to->size);
    free_engines(context, 0);
    free(out);
}

static void print_stages(const char *devices, size_t size)
{
    static const char *const names[] = {"transform", "compress", "decode"};
    frame_call *const calls[] = {st5_transform, st5_compress, st5_decompress};
    const blob input = load_input(size);
    const blob transformed = make_archive(devices, ST5_TRANSFORM, ST5_DEFAULT_LEVEL, &input);
    const blob compressed = make_archive(devices, ST5_COMPRESS, ST5_DEFAULT_LEVEL, &input);
    const blob *const ends[][2] = {{&input, &transformed}, {&input, &compressed}, {&compressed, &input}};
    st5_context *context = new_context(devices);
    context->tuning = (pipeline_tuning){.gpu_lanes = 1, .gpu_batch_bytes = size};
    expect_ok(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    for (u32 i = 0; i < COUNT_OF(names); i++) {
        double seconds[KERNEL_COUNT] = {0};
        time_kernels(context, calls[i], ends[i][0], ends[i][1], seconds);
        for (u32 kernel = 0; kernel < KERNEL_COUNT; kernel++) {
            row row = new_row(device_name(devices), size, "stage-%s-%s", names[i], kernel_names[kernel]);
            row.seconds = seconds[kernel];
            if (row.seconds > 0)
                print_row(&row, NULL);
        }
    }
    st5_destroy(context);
}

void bench_stages(void)
{
    print_stages(has_gpu() ? "gpu" : "host", base_size());
}

static u64 literal_bytes(const blob *archive)
{
    static side_info side;
    u64 total = 0;
    segment_header header;
    failure failure = {0};
    for (const u8 *next = archive->bytes + FRAME_HEADER_BYTES;
         get_u32(next) == SEGMENT_TAG && parse_segment_header(next, &header, &failure) &&
         parse_side(&side, &header, next + SEGMENT_HEADER_BYTES, &failure);
         next += segment_span(&header))
        total += header.method == METHOD_COMPRESSED ? side.literal_size : 0;
    return total;
}

static row time_libbsc_decoder(const blob *input)
{
    row row = new_row(device_name("host"), input->size, "bsc-e0-coder");
    if (!start_libbsc(BSC_FAST_MODE))
        return row;
    bsc_sort_fn *sort = peer_function("LIBBSC", "bsc_st_encode");
    bsc_code_fn *code = peer_function("LIBBSC", "bsc_coder_compress");
    bsc_decode_fn *decode = peer_function("LIBBSC", "bsc_coder_decompress");
    const size_t room = DEFAULT_BLOCK + 64 * KIB;
    u8 *block = new_buffer(3 * room);
    for (size_t start = 0; start < input->size; start += DEFAULT_BLOCK) {
        const size_t size = min_u64(DEFAULT_BLOCK, input->size - start);
        memcpy(block, input->bytes + start, size);
        if (sort(block, (int)size, 5, BSC_FAST_MODE) < 0 ||
            code(block, block + room, (int)size, BSC_E0_CODER, BSC_FAST_MODE) < 0)
            die("libbsc cannot code this input");
        const double begun = seconds_now();
        const int decoded = decode(block + room, block + 2 * room, BSC_E0_CODER, BSC_FAST_MODE);
        row.seconds += seconds_now() - begun;
        expect_same(row.name, block, size, block + 2 * room, (size_t)decoded);
    }
    free(block);
    print_row(&row, NULL);
    return row;
}

/* Each coder's rate is in the bytes that it decodes, so the pre-pass earns st5 nothing here. */
static void time_entropy_decoding(void)
{
    const blob input = load_input(min_u64(base_size(), 64 * MIB));
    const blob archive = make_archive("host", ST5_COMPRESS, ST5_DEFAULT_LEVEL, &input);
    const row bsc = time_libbsc_decoder(&input);
    st5_context *context = new_context("host");
    double seconds[KERNEL_COUNT] = {0};
    expect_ok(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    time_kernels(context, st5_decompress, &archive, &input, seconds);
    row row = new_row(device_name("host"), literal_bytes(&archive), "entropy-decode-one-core");
    row.seconds = seconds[KERNEL_expand_codes] + seconds[KERNEL_decode_chunks];
    print_row(&row, &bsc);
    st5_destroy(context);
}

void bench_cpu(void)
{
    const blob input = load_input(min_u64(base_size(), 32 * MIB * max_u32(4, cpu_count())));
    const blob archive = make_archive("host", ST5_TRANSFORM, ST5_DEFAULT_LEVEL, &input);
    const row bsc = best_of_libbsc("host", &input, (const size_t[]){DEFAULT_BLOCK, DEFAULT_BLOCK, DEFAULT_BLOCK},
                                   BSC_FAST_MODE, cpu_count());
    time_case(new_context("cpu"), "cpu", (call_case){"transform-pocl", ST5_TRANSFORM, false}, &input, &archive, &bsc);
    time_case(new_context("host"), "host", (call_case){"transform-host", ST5_TRANSFORM, false}, &input, &archive, &bsc);
    time_entropy_decoding();
}
