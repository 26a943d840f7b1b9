/* Many small buffers in a batch, and many small reads. */
#include "bench.h"

#include <stdlib.h>

typedef struct batch_case {
    st5_context *context;
    const blob *input;
    size_t size; /* of an item */
    size_t count;
    size_t bound;
    u8 *packed;
    st5_item *items;
} batch_case;

static void time_in_memory(const batch_case *test, const row baselines[2])
{
    u8 *restored = new_buffer(test->input->size);
    st5_item *back = (st5_item *)new_buffer(test->count * sizeof *back);
    for (u32 decodes = 0; decodes < 2; decodes++) {
        for (size_t i = 0; i < test->count; i++) {
            u8 *packed = test->packed + i * test->bound;
            if (decodes)
                back[i] = (st5_item){
                    packed, test->items[i].written, restored + i * test->size, test->size, 0,
                    ST5_OK};
            else
                test->items[i] = (st5_item){test->input->bytes + i * test->size,
                                            test->size,
                                            packed,
                                            test->bound,
                                            0,
                                            ST5_OK};
        }
        row row = new_row(device_name(has_gpu() ? "gpu" : "host"), test->input->size,
                          "batch-%s-%zuK", decodes ? "decompress" : "compress", test->size >> 10);
        for (u32 run = 0; run < 3; run++) {
            const double start = seconds_now();
            expect_ok(test->context, st5_batch(test->context, ST5_COMPRESS + decodes,
                                               decodes ? back : test->items, test->count));
            keep_best(&row, start);
        }
        print_row(&row, baselines ? &baselines[decodes] : NULL);
    }
    expect_same("a batch", restored, test->input->size, test->input->bytes, test->input->size);
    free(back);
    free(restored);
}

static void time_in_cl_mem(const batch_case *test)
{
    st5_context *context = attach_gpu();
    const st5_cl_span spans[] = {new_span(context, test->input->bytes, test->input->size),
                                 new_span(context, NULL, test->count * test->bound),
                                 new_span(context, NULL, test->input->size)};
    st5_cl_item *items = (st5_cl_item *)new_buffer(test->count * sizeof *items);
    for (u32 decodes = 0; decodes < 2; decodes++) {
        for (size_t i = 0; i < test->count; i++) {
            const st5_cl_span content = {spans[2 * decodes].buffer, i * test->size, test->size};
            const st5_cl_span packed = {spans[1].buffer, i * test->bound, test->items[i].written};
            items[i] =
                (st5_cl_item){decodes ? packed : content, decodes ? content : packed, 0, ST5_OK};
        }
        row row = new_row(device_name("gpu"), test->input->size, "batch-%s-%zuK-cl_mem",
                          decodes ? "decompress" : "compress", test->size >> 10);
        for (u32 run = 0; run < 2; run++) {
            const double start = seconds_now();
            expect_ok(context, st5_cl_batch(context, ST5_COMPRESS + decodes, items, test->count));
            keep_best(&row, start);
        }
        print_row(&row, NULL);
    }
    expect_on_device(context, "a batch", spans[2], test->input);
    for (u32 i = 0; i < COUNT_OF(spans); i++)
        (void)clReleaseMemObject(spans[i].buffer);
    free(items);
    st5_destroy(context);
}

/* One call on the same bytes, with blocks of 1 MiB. */
static void time_one_call(const blob *input, row rows[2])
{
    st5_context *context = new_context(has_gpu() ? "gpu" : "host");
    expect_ok(context, st5_set_option(context, ST5_OPTION_BLOCK_SIZE, MIB));
    const size_t bound = st5_bound(context, input->size);
    u8 *packed = new_buffer(bound);
    u8 *restored = new_buffer(input->size);
    size_t size;
    size_t written;
    rows[0] = new_row(device_name(has_gpu() ? "gpu" : "host"), input->size, "one-call-compress");
    rows[1] = new_row(rows[0].device, input->size, "one-call-decompress");
    rows[0].seconds =
        time_call(context, st5_compress, input->bytes, input->size, packed, bound, &size);
    rows[1].seconds =
        time_call(context, st5_decompress, packed, size, restored, input->size, &written);
    expect_same(rows[1].name, restored, written, input->bytes, input->size);
    print_row(&rows[0], NULL);
    print_row(&rows[1], NULL);
    free(packed);
    free(restored);
    st5_destroy(context);
}

void bench_batches(void)
{
    const blob input = load_input(base_size());
    row one_call[2];
    time_one_call(&input, one_call);
    for (size_t size = MIB; size >= 64 * KIB; size /= 16) {
        batch_case test = {.context = new_context(has_gpu() ? "gpu" : "host"),
                           .input = &input,
                           .size = size,
                           .count = input.size / size};
        test.bound = st5_bound(test.context, size);
        test.packed = new_buffer(test.count * test.bound);
        test.items = (st5_item *)new_buffer(test.count * sizeof *test.items);
        time_in_memory(&test, size == MIB ? one_call : NULL);
        st5_destroy(test.context);
        if (has_gpu())
            time_in_cl_mem(&test);
        free(test.packed);
        free(test.items);
    }
}

/* Checks each piece against `expected`, unless that is NULL. */
static void read_in_pieces(st5_context *context, const blob *archive, size_t size,
                           const blob *expected)
{
    st5_reader *reader;
    u8 piece[4 * KIB];
    expect_ok(context, st5_reader_open(context, archive->bytes, archive->size, &reader));
    for (size_t got, done = 0; done < size; done += sizeof piece) {
        expect_ok(context, st5_reader_read(reader, piece, sizeof piece, &got));
        if (expected)
            expect_same("a reader", piece, got, expected->bytes + done % expected->size,
                        sizeof piece);
    }
    st5_reader_close(reader);
}

static void time_reader(const char *devices, u32 level, size_t frame_size, u32 frames)
{
    const size_t size = frame_size * frames;
    blob input = load_input(frame_size);
    blob frame = make_archive(devices, ST5_COMPRESS, level, &input);
    blob archive = repeat_bytes(frame.bytes, frame.size, frame.size * frames);
    st5_context *context = new_context(devices);
    u8 *restored = new_buffer(size);
    row whole = new_row(device_name(devices), size, "decompress-level-%u-%s", level, devices);
    row pieces = new_row(whole.device, size, "reader-4K-level-%u-%s", level, devices);
    read_in_pieces(context, &archive, size, &input);
    for (u32 run = 0; run < 4; run++) {
        const double start = seconds_now();
        if (run < 2)
            expect_ok(context,
                      st5_decompress(context, archive.bytes, archive.size, restored, size, NULL));
        else
            read_in_pieces(context, &archive, size, NULL);
        keep_best(run < 2 ? &whole : &pieces, start);
    }
    expect_same(whole.name, restored + size - frame_size, frame_size, input.bytes, frame_size);
    print_row(&whole, NULL);
    print_row(&pieces, &whole);
    free(restored);
    free_blob(&input);
    free_blob(&frame);
    free_blob(&archive);
    st5_destroy(context);
}

void bench_reader(void)
{
    time_reader("host", ST5_DEFAULT_LEVEL, min_u64(base_size(), 128 * MIB), has_gpu() ? 4 : 1);
    if (has_gpu())
        time_reader("gpu", 7, base_size() / 4, 16);
}
