/* The time of each kernel. */
#include "bench.h"
#include "stages/match.h"

#include <stdlib.h>
#include <unistd.h>

/* Runs a call twice on one worker, and times each kernel of the second run. */
static void time_kernels(st5_context *context, frame_call *call, const blob *from, const blob *to,
                         double seconds[KERNEL_COUNT])
{
    u8 *out = new_buffer(to->size);
    size_t written;
    expect_ok(context, call(context, from->bytes, from->size, out, to->size, &written));
    context->tuning.kernel_seconds = seconds;
    expect_ok(context, call(context, from->bytes, from->size, out, to->size, &written));
    expect_same("a timed stage", out, written, to->bytes, to->size);
    context->tuning.kernel_seconds = NULL;
    free_workers(context, 0);
    free(out);
}

static u64 number_in(const char *variable, u64 otherwise)
{
    const char *text = getenv(variable);
    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

static void print_kernels(st5_context *context, const char *devices, const char *name,
                          frame_call *call, const blob *from, const blob *to, size_t size)
{
    double seconds[KERNEL_COUNT] = {0};
    row all = new_row(device_name(devices), size, "stage-%s-all", name);
    time_kernels(context, call, from, to, seconds);
    for (u32 kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        row row = new_row(all.device, size, "stage-%s-%s", name, kernel_names[kernel]);
        row.seconds = seconds[kernel];
        all.seconds += seconds[kernel];
        if (row.seconds > 0)
            print_row(&row, NULL);
    }
    print_row(&all, NULL);
}

/* LEVEL, ORDER, CODER and FILTER set those options, by their numbers in st5.h. */
void bench_stages(void)
{
    const char *devices = has_gpu() ? "gpu" : "host";
    const blob input = load_input(base_size());
    st5_context *context = new_context(devices);
    expect_ok(context,
              st5_set_option(context, ST5_OPTION_LEVEL, number_in("LEVEL", ST5_DEFAULT_LEVEL)));
    expect_ok(context, st5_set_option(context, ST5_OPTION_ORDER, number_in("ORDER", 0)));
    expect_ok(context, st5_set_option(context, ST5_OPTION_CODER, number_in("CODER", 0)));
    expect_ok(context, st5_set_option(context, ST5_OPTION_FILTER, number_in("FILTER", 0)));
    const blob transformed = encode_blob(context, ST5_TRANSFORM, &input);
    const blob compressed = encode_blob(context, ST5_COMPRESS, &input);
    context->tuning = (pipeline_tuning){.gpu_workers = 1, .gpu_batch_bytes = input.size};
    expect_ok(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    print_kernels(context, devices, "transform", st5_transform, &input, &transformed, input.size);
    print_kernels(context, devices, "compress", st5_compress, &input, &compressed, input.size);
    print_kernels(context, devices, "decode", st5_decompress, &compressed, &input, input.size);
    st5_destroy(context);
}

/* The archive has no filters, so each segment's side information starts with its matches. */
static blob literals_of(const blob *archive)
{
    blob literals = new_blob();
    st5_context *context = new_context("host");
    segment_header header;
    for (const u8 *next = archive->bytes + FRAME_HEADER_BYTES;
         is_segment_tag(get_u32(next)) && parse_segment_header(next, &header, &(failure){0});
         next += segment_span(&header)) {
        if (!is_coded(header.recipe))
            continue;
        u8 *content = new_buffer(header.length);
        placed_match *list =
            (placed_match *)new_buffer((header.length / MIN_MATCH + 2) * sizeof *list);
        const u32 count = read_matches(
            &(bit_reader){next + SEGMENT_HEADER_BYTES, header.side_size, 0}, header.length, list);
        expect_ok(context,
                  st5_decompress_range(context, archive->bytes, archive->size, header.offset,
                                       header.length, content, header.length, NULL));
        for (u32 i = 1, from = 0; i < count; from = list[i].start + list[i].length, i++)
            if (write(literals.descriptor, content + from, list[i].start - from) < 0)
                die("out of memory");
        free(list);
        free(content);
    }
    st5_destroy(context);
    map_blob(&literals);
    return literals;
}

blob find_literals(const blob *input, u32 level)
{
    st5_context *context = new_context("host");
    expect_ok(context, st5_set_option(context, ST5_OPTION_LEVEL, level));
    expect_ok(context, st5_set_option(context, ST5_OPTION_FILTER, ST5_FILTER_NONE));
    expect_ok(context, st5_set_option(context, ST5_OPTION_CODER, ST5_CODER_STATIC));
    blob archive = encode_blob(context, ST5_COMPRESS, input);
    st5_destroy(context);
    const blob literals = literals_of(&archive);
    free_blob(&archive);
    return literals;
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
    row row = new_row(device_name("host"), find_literals(&input, ST5_DEFAULT_LEVEL).size,
                      "entropy-decode-one-core");
    row.seconds = seconds[KERNEL_expand_codes] + seconds[KERNEL_decode_chunks];
    print_row(&row, &bsc);
    st5_destroy(context);
}
