/* Data that is already on the device: one batch through the driver, with every kernel and fill. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

typedef double cub_transform_fn(const u8 *in, u8 *out, size_t size, size_t block_size);

typedef struct resident {
    st5_context *context;
    blob input;
    double *kernel_seconds; /* if set, the last run times each kernel */
} resident;

static resident open_resident(void)
{
    return (resident){new_context(has_gpu() ? "gpu" : "cpu"),
                      load_input(round_up(base_size(), segment_size_for(DEFAULT_BLOCK))), NULL};
}

static void check_batch(const char *name, engine *engine, const blob *archive)
{
    const u8 *next = archive->bytes + FRAME_HEADER_BYTES;
    for (u32 s = 0; s < engine->batch.shape.count; s++) {
        const encoded_segment *made = &engine->encoded[s];
        segment_header header;
        failure failure = {0};
        const u8 *body = queue_view(engine->batch.queue, made->body_buffer, made->body_offset,
                                    made->header.body_size);
        if (!body || !parse_segment_header(next, &header, &failure))
            die("%s cannot be checked", name);
        next += SEGMENT_HEADER_BYTES;
        expect_same(name, next, header.side_size, made->side.bytes, made->header.side_size);
        expect_same(name, next + header.side_size, header.body_size, body, made->header.body_size);
        next += header.side_size + header.body_size;
    }
}

static row time_batch(const resident *bench, kernel_request request, const blob *archive,
                      const char *name)
{
    const u32 stride = segment_size_for(DEFAULT_BLOCK);
    const u32 count = (u32)(bench->input.size / stride);
    failure failure = {0};
    const u64 chosen = chosen_devices(bench->context, &failure);
    device *device =
        chosen ? start_device(bench->context, (u32)__builtin_ctzll(chosen), &failure) : NULL;
    const program *program = device ? device_program(device, &request, &failure) : NULL;
    if (!program)
        die("%s", failure.detail);
    engine engine = {
        .plan = {.device = device,
                 .program = program,
                 .traits = program->traits,
                 .shape = {strstr(request.parts, "CODER") ? ST5_COMPRESS : ST5_TRANSFORM,
                           DEFAULT_BLOCK, stride, count}}};
    engine.plan.traits.workers = cpu_count();
    row row = new_row(device->facts.name, bench->input.size, "%s", name);
    for (u32 run = 0; run < 4 && start_engine(&engine, count, stride, &failure); run++) {
        for (u32 s = 0; s < count; s++)
            engine.encoded[s].header.length = stride;
        if (run == 0)
            queue_write(engine.batch.queue, TEXT, 0, bench->input.bytes, bench->input.size);
        (void)queue_finish(engine.batch.queue);
        engine.batch.queue->kernel_seconds = run == 3 ? bench->kernel_seconds : NULL;
        const double start = seconds_now();
        if (!encode_batch(&engine.batch, engine.encoded))
            die("%s", engine.batch.queue->failure.detail);
        const double seconds = seconds_now() - start;
        row.seconds = run == 0 || seconds < row.seconds ? seconds : row.seconds;
    }
    if (has_failed(&failure))
        die("%s", failure.detail);
    check_batch(name, &engine, archive);
    for (u32 buffer = 0; buffer < BUFFER_COUNT; buffer++)
        row.memory_bytes += engine.batch.queue->sizes[buffer];
    row.archive_bytes = strstr(request.parts, "CODER") ? archive->size : 0;
    stop_engine(&engine);
    return row;
}

static row time_cub(const resident *bench)
{
    const size_t size = bench->input.size;
    row best = new_row(device_name("gpu"), size, "cub-device");
    cub_transform_fn *transform = has_gpu() ? peer_function("CUB", "cub_transform") : NULL;
    if (!transform)
        return best;
    u8 *out = new_buffer(size);
    u8 *expected = new_buffer(size);
    size_t best_block = 0;
    for (size_t block = DEFAULT_BLOCK; block <= min_u64(size, ST5_MAX_BLOCK_SIZE); block *= 2) {
        const double seconds = transform(bench->input.bytes, NULL, size, block);
        if (seconds > 0 && (best_block == 0 || seconds < best.seconds)) {
            best.seconds = seconds;
            best_block = block;
        }
    }
    if (!best_block || transform(bench->input.bytes, out, size, best_block) <= 0)
        die("CUB failed");
    for (size_t start = 0; start < size; start += best_block)
        expect_ok(bench->context, st5_transform_block(bench->context, bench->input.bytes + start,
                                                      min_u64(best_block, size - start),
                                                      expected + start, size - start, NULL));
    expect_same("cub-device", out, size, expected, size);
    free_engines(bench->context, 0);
    free(out);
    free(expected);
    (void)printf("# cub-device is fastest with blocks of %zu MiB\n", best_block >> 20);
    print_row(&best, NULL);
    return best;
}

static row time_compression(const resident *bench, const char *name)
{
    blob archive = make_archive("host", ST5_COMPRESS, ST5_DEFAULT_LEVEL, &bench->input);
    const row row =
        time_batch(bench, (kernel_request){.parts = "-DWITH_SORT -DWITH_CODER"}, &archive, name);
    free_blob(&archive);
    return row;
}

static void bench_odd_inputs(const resident *bench, const row *text)
{
    static const struct {
        const char *name;
        size_t period; /* of random bytes; 0 is zeros */
    } inputs[] = {{"compress-device-zeros", 0},
                  {"compress-device-period-3", 3},
                  {"compress-device-long-repeat", 100003},
                  {"compress-device-random", 16 * MIB}};
    u8 *bytes = bench->input.bytes;
    const size_t size = bench->input.size;
    for (size_t k = 0; k < COUNT_OF(inputs); k++) {
        bytes[0] = 0;
        for (size_t i = 0; i < inputs[k].period; i++)
            bytes[i] = (u8)hash_bytes(&i, sizeof i);
        for (size_t done = max_u64(1, inputs[k].period); done < size; done *= 2)
            memcpy(bytes + done, bytes, min_u64(done, size - done));
        const row row = time_compression(bench, inputs[k].name);
        print_row(&row, text);
    }
}

void bench_kernels(void)
{
    static const struct {
        const char *name;
        st5_shape shape;
        st5_gather gather;
    } cases[] = {{"transform-device", ST5_SHAPE_AUTO, ST5_GATHER_AUTO},
                 {"transform-device-buffer", ST5_SHAPE_AUTO, ST5_GATHER_BUFFER},
                 {"transform-device-image", ST5_SHAPE_AUTO, ST5_GATHER_IMAGE},
                 {"transform-device-portable", ST5_SHAPE_PORTABLE, ST5_GATHER_AUTO}};
    const resident bench = open_resident();
    const row cub = time_cub(&bench);
    blob archive = make_archive("host", ST5_TRANSFORM, ST5_DEFAULT_LEVEL, &bench.input);
    for (size_t i = 0; i < COUNT_OF(cases) && (has_gpu() || !cases[i].shape); i++) {
        const kernel_request request = {"-DWITH_SORT", false, cases[i].shape, cases[i].gather, {0}};
        const row row = time_batch(&bench, request, &archive, cases[i].name);
        print_row(&row, &cub);
    }
    free_blob(&archive);
    const row text = time_compression(&bench, "compress-device");
    print_row(&text, NULL);
    bench_odd_inputs(&bench, &text);
}

/* TUNINGS lists what to try, as in "carry,16,8,0 buffer,12,8,1 portable,12,1,0": a mode, and the
 * fields of kernel_tuning. */
void bench_tuning(void)
{
    resident bench = open_resident();
    const blob archive = make_archive("host", ST5_TRANSFORM, ST5_DEFAULT_LEVEL, &bench.input);
    char *list = getenv("TUNINGS");
    for (char *word; (word = strsep(&list, " ")) && strchr(word, ',');) {
        kernel_request request = {"-DWITH_SORT",
                                  false,
                                  strstr(word, "portable") ? ST5_SHAPE_PORTABLE : 0,
                                  strstr(word, "buffer") ? ST5_GATHER_BUFFER : 0,
                                  {0}};
        char *next = strchr(word, ',');
        request.tuning.item_tuples = (u32)strtoul(next + 1, &next, 10);
        request.tuning.interleaved_blocks = (u32)strtoul(next + (*next == ','), &next, 10);
        request.tuning.match_any = (u32)strtoul(next + (*next == ','), &next, 10);
        double seconds[KERNEL_COUNT] = {0};
        bench.kernel_seconds = seconds;
        const row row = time_batch(&bench, request, &archive, word);
        print_row(&row, NULL);
        (void)fputs("# ms:", stdout);
        for (u32 kernel = 0; kernel < KERNEL_COUNT; kernel++)
            if (seconds[kernel] > 0)
                (void)printf(" %s %.2f", kernel_names[kernel], 1e3 * seconds[kernel]);
        (void)putchar('\n');
    }
}
