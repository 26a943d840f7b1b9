/* Baselines from libbsc, loaded from the path in LIBBSC. */
#include "bench.h"

#include <stdlib.h>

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
        jobs[count] =
            (bsc_sorting){peer_function("LIBBSC", "bsc_st_encode"), out + start + count * KIB,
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

row best_of_libbsc(const char *devices, const blob *input, const size_t block_sizes[3],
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

row time_libbsc_decoder(const blob *input)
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
