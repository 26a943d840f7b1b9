/* The time of each kernel. */
#include "bench.h"

#include <stdlib.h>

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
    const blob *const ends[][2] = {
        {&input, &transformed}, {&input, &compressed}, {&compressed, &input}};
    st5_context *context = new_context(devices);
    context->tuning = (pipeline_tuning){.gpu_lanes = 1, .gpu_batch_bytes = size};
    expect_ok(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    for (u32 i = 0; i < COUNT_OF(names); i++) {
        double seconds[KERNEL_COUNT] = {0};
        time_kernels(context, calls[i], ends[i][0], ends[i][1], seconds);
        for (u32 kernel = 0; kernel < KERNEL_COUNT; kernel++) {
            row row =
                new_row(device_name(devices), size, "stage-%s-%s", names[i], kernel_names[kernel]);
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
        total += is_coded(header.recipe) ? side.literal_size : 0;
    return total;
}

/* Each coder's rate is in the bytes that it decodes, so the pre-pass earns st5 nothing here. */
void time_entropy_decoding(void)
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
