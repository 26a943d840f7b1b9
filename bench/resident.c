/* Data that is already on the device: one batch through the driver, with every kernel and fill. */
#include "bench.h"
#include "schedule/plan.h"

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

static void check_batch(const char *name, batch *batch, const blob *archive)
{
    const u32 stride = batch->plan.extent.stride;
    const u8 *next = archive->bytes + FRAME_HEADER_BYTES;
    u8 *body = new_buffer(stride);
    for (u32 s = 0; s < batch->plan.extent.count; s++) {
        const segment *made = &batch->segments[s];
        segment_header header;
        queue_read(batch->queue, result_span(batch, s).buffer, (size_t)s * stride, body,
                   made->body_size);
        if (!queue_finish(batch->queue) || !parse_segment_header(next, &header, &(failure){0}))
            die("%s cannot be checked", name);
        next += SEGMENT_HEADER_BYTES;
        expect_same(name, next, header.side_size, made->side.bytes, made->side_size);
        expect_same(name, next + header.side_size, header.body_size, body, made->body_size);
        next += header.side_size + header.body_size;
    }
    free(body);
}

static queue *open_queue(st5_context *context, const batch_plan *segment)
{
    failure failure = {0};
    worker_plan plan;
    const u64 chosen = chosen_devices(context, &failure);
    device *device = chosen ? start_device(context, (u32)__builtin_ctzll(chosen), &failure) : NULL;
    queue *queue = device && plan_device(context, device, &(workload){.segment = *segment},
                                         UINT64_MAX, &plan, &failure)
                       ? create_device_queue(device, plan.program, &failure)
                       : NULL;
    if (!queue)
        die("%s", failure.detail);
    queue->traits.threads = cpu_count();
    queue->is_cancelled = &context->is_cancelled;
    return queue;
}

/* With the context's options. */
static row time_batch(const resident *bench, st5_operation operation, const blob *archive,
                      const char *name)
{
    encoding encoding;
    (void)choose_encoding(&bench->context->settings, operation == ST5_COMPRESS, &encoding,
                          &(failure){0});
    const segment_header header = {.recipe = encoding.usual,
                                   .block_size = encoding.frame.block_size,
                                   .length = encoding.frame.segment_size};
    batch_plan plan = plan_for(&header, false);
    batch batch = {.queue = open_queue(bench->context, &plan)};
    plan.extent.count = (u32)(bench->input.size / header.length);
    row row = new_row(device_name(has_gpu() ? "gpu" : "cpu"), bench->input.size, "%s", name);
    for (u32 run = 0; run < 4 && begin_batch(&batch, &plan, &encoding, UINT64_MAX); run++) {
        while (add_to_batch(&batch, &header) + 1 < plan.extent.count) {
        }
        if (run == 0)
            queue_write(batch.queue, batch.content, 0, bench->input.bytes, bench->input.size);
        (void)queue_finish(batch.queue);
        batch.queue->kernel_seconds = run == 3 ? bench->kernel_seconds : NULL;
        const double start = seconds_now();
        (void)encode_batch(&batch);
        keep_best(&row, start);
    }
    if (has_failed(&batch.queue->failure))
        die("%s", batch.queue->failure.detail);
    check_batch(name, &batch, archive);
    row.memory_bytes = batch_memory(&batch.queue->traits, &plan).device;
    row.archive_bytes = operation == ST5_COMPRESS ? archive->size : 0;
    free_batch(&batch);
    return row;
}

row time_cub(const blob *input)
{
    const size_t size = input->size;
    row best = new_row(device_name("gpu"), size, "cub-device");
    cub_transform_fn *transform = has_gpu() ? peer_function("CUB", "cub_transform") : NULL;
    if (!transform)
        return best;
    st5_context *context = new_context("gpu");
    u8 *out = new_buffer(size);
    u8 *expected = new_buffer(size);
    size_t best_block = 0;
    for (size_t block = DEFAULT_BLOCK; block <= min_u64(size, ST5_MAX_BLOCK_SIZE); block *= 2) {
        const double seconds = transform(input->bytes, NULL, size, block);
        if (seconds > 0 && (best_block == 0 || seconds < best.seconds)) {
            best.seconds = seconds;
            best_block = block;
        }
    }
    if (!best_block || transform(input->bytes, out, size, best_block) <= 0)
        die("CUB failed");
    for (size_t start = 0; start < size; start += best_block)
        expect_ok(context, st5_transform_block(context, input->bytes + start,
                                               min_u64(best_block, size - start), expected + start,
                                               size - start, NULL));
    expect_same("cub-device", out, size, expected, size);
    st5_destroy(context);
    free(out);
    free(expected);
    (void)printf("# cub-device is fastest with blocks of %zu MiB\n", best_block >> 20);
    print_row(&best, NULL);
    return best;
}

static row time_compression(const resident *bench, const char *name)
{
    st5_context *host = new_context("host");
    host->settings = bench->context->settings;
    blob archive = encode_blob(host, ST5_COMPRESS, &bench->input);
    st5_destroy(host);
    const row row = time_batch(bench, ST5_COMPRESS, &archive, name);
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
    const row cub = time_cub(&bench.input);
    blob archive = make_archive("host", ST5_TRANSFORM, ST5_DEFAULT_LEVEL, &bench.input);
    for (size_t i = 0; i < COUNT_OF(cases) && (has_gpu() || !cases[i].shape); i++) {
        bench.context->shape = cases[i].shape;
        bench.context->gather = cases[i].gather;
        const row row = time_batch(&bench, ST5_TRANSFORM, &archive, cases[i].name);
        print_row(&row, &cub);
    }
    free_blob(&archive);
    bench.context->shape = ST5_SHAPE_AUTO;
    bench.context->gather = ST5_GATHER_AUTO;
    const row filtered = time_compression(&bench, "compress-device-filters");
    expect_ok(bench.context, st5_set_option(bench.context, ST5_OPTION_FILTER, ST5_FILTER_NONE));
    const row text = time_compression(&bench, "compress-device");
    print_row(&text, NULL);
    print_row(&filtered, &text);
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
        kernel_tuning *tuning = &bench.context->tuning.kernels;
        bench.context->shape = strstr(word, "portable") ? ST5_SHAPE_PORTABLE : 0;
        bench.context->gather = strstr(word, "buffer")  ? ST5_GATHER_BUFFER
                                : strstr(word, "image") ? ST5_GATHER_IMAGE
                                                        : 0;
        char *next = strchr(word, ',');
        tuning->item_tuples = (u32)strtoul(next + 1, &next, 10);
        tuning->interleaved_blocks = (u32)strtoul(next + (*next == ','), &next, 10);
        tuning->match_any = (u32)strtoul(next + (*next == ','), &next, 10);
        double seconds[KERNEL_COUNT] = {0};
        bench.kernel_seconds = seconds;
        const row row = time_batch(&bench, ST5_TRANSFORM, &archive, word);
        print_row(&row, NULL);
        (void)fputs("# ms:", stdout);
        for (u32 kernel = 0; kernel < KERNEL_COUNT; kernel++)
            if (seconds[kernel] > 0)
                (void)printf(" %s %.2f", kernel_names[kernel], 1e3 * seconds[kernel]);
        (void)putchar('\n');
    }
}
