/* The calls of st5_opencl.h, and the full transform through them. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

typedef int64_t cubwt_allocate_fn(void **storage, int64_t most);
typedef int64_t cubwt_free_fn(void *storage);
typedef int64_t cubwt_sort_fn(void *storage, const u8 *text, u8 *column, int64_t size);
typedef double copy_seconds_fn(const u8 *in, u8 *out, size_t size);

st5_context *attach_gpu(void)
{
    static st5_context *owner;
    owner = owner ? owner : new_context("gpu");
    const device *device =
        start_device(owner, (u32)__builtin_ctzll(devices_of_kind(true)), &owner->failure);
    if (!device)
        die("%s", st5_error_detail(owner));
    st5_context *context = new_context("auto");
    expect_ok(context, st5_cl_attach(context, device->queue));
    return context;
}

st5_cl_span new_span(const st5_context *context, const void *bytes, size_t size)
{
    const st5_cl_span span = {clCreateBuffer(context->attached->context, 0, size, NULL, NULL), 0,
                              size};
    if (!span.buffer || (bytes && clEnqueueWriteBuffer(context->attached->queue, span.buffer,
                                                       CL_TRUE, 0, size, bytes, 0, NULL, NULL)))
        die("the device is out of memory");
    return span;
}

void expect_on_device(const st5_context *context, const char *what, st5_cl_span span,
                      const blob *expected)
{
    u8 *made = new_buffer(span.size);
    (void)clEnqueueReadBuffer(context->attached->queue, span.buffer, CL_TRUE, span.offset,
                              span.size, made, 0, NULL, NULL);
    expect_same(what, made, span.size, expected->bytes, expected->size);
    free(made);
}

static row time_on_device(st5_context *context, st5_operation operation, const blob *input,
                          const blob *archive, const char *name)
{
    __typeof__(st5_cl_compress) *const calls[] = {NULL, st5_cl_transform, st5_cl_compress,
                                                  st5_cl_decompress};
    const blob *from = operation == ST5_DECOMPRESS ? archive : input;
    const blob *to = operation == ST5_DECOMPRESS ? input : archive;
    const st5_cl_span in = new_span(context, from->bytes, from->size);
    st5_cl_span out = new_span(context, NULL, to->size);
    row row = new_row(device_name("gpu"), input->size, "%s", name);
    for (u32 run = 0; run < 4; run++) {
        const double start = seconds_now();
        expect_ok(context, calls[operation](context, in, out, &out.size));
        keep_best(&row, start);
    }
    expect_on_device(context, name, out, to);
    for (u32 i = 0; context->workers[i]; i++)
        row.memory_bytes += held_bytes(&context->workers[i]->batch);
    (void)clReleaseMemObject(in.buffer);
    (void)clReleaseMemObject(out.buffer);
    return row;
}

void time_device_calls(const blob *input, const blob archives[3], const row *cub)
{
    static const char *const names[] = {"transform-cl_mem", "compress-cl_mem",
                                        "decompress-cl_mem-level-7"};
    st5_context *context = attach_gpu();
    context->tuning = swept_tuning;
    for (u32 i = 0; i < 3; i++) {
        const row row = time_on_device(context, ST5_TRANSFORM + i, input, &archives[i], names[i]);
        print_row(&row, i == 0 ? cub : NULL);
    }
    st5_destroy(context);
}

/* On the first blocks, one at a time as it works, less the time of its copies. */
static row time_libcubwt(st5_context *context, const blob *input, size_t block_size)
{
    const size_t size = min_u64(input->size, 96 * MIB) / block_size * block_size;
    row row = new_row(device_name("gpu"), size, "libcubwt-%zuM", block_size >> 20);
    cubwt_allocate_fn *allocate_storage =
        peer_function("LIBBSC", "libcubwt_allocate_device_storage");
    copy_seconds_fn *copy_seconds =
        allocate_storage ? peer_function("CUB", "cuda_copy_seconds") : NULL;
    void *storage;
    if (!copy_seconds || size == 0 || allocate_storage(&storage, (int64_t)block_size) != 0)
        return row;
    cubwt_sort_fn *sort = peer_function("LIBBSC", "libcubwt_bwt");
    u8 *column = new_buffer(2 * block_size);
    const double copies = copy_seconds(input->bytes, column, block_size);
    int64_t index = 0;
    for (size_t start = 0; start < size; start += block_size) {
        struct row block = row;
        block.seconds = 0;
        for (u32 run = 0; run < 3; run++) {
            const double begun = seconds_now();
            index = sort(storage, input->bytes + start, column, (int64_t)block_size);
            keep_best(&block, begun);
        }
        row.seconds += block.seconds - copies;
    }
    size_t own_index;
    expect_ok(context, st5_transform_block(context, input->bytes + size - block_size, block_size,
                                           column + block_size, block_size, &own_index));
    expect_same(row.name, column, block_size, column + block_size,
                own_index == (size_t)index ? block_size : 0);
    ((cubwt_free_fn *)peer_function("LIBBSC", "libcubwt_free_device_storage"))(storage);
    free(column);
    print_row(&row, NULL);
    return row;
}

void bench_bwt(void)
{
    if (needs_gpu("bwt"))
        return;
    blob file = load_input(0);
    st5_context *context = attach_gpu();
    expect_ok(context, st5_set_option(context, ST5_OPTION_ORDER, ST5_ORDER_FULL));
    for (u32 level = 7; level <= ST5_MAX_LEVEL; level++) {
        expect_ok(context, st5_set_option(context, ST5_OPTION_LEVEL, level));
        const size_t block_size = 64 * KIB << level;
        blob literals = find_literals(&file, level);
        /* Whole blocks, repeated, so that none holds anything twice. */
        blob input = repeat_bytes(
            literals.bytes,
            max_u64(literals.size / block_size * block_size, min_u64(literals.size, block_size)),
            base_size());
        const row peer = time_libcubwt(context, &input, block_size);
        blob archive = encode_blob(context, ST5_TRANSFORM, &input);
        for (u32 inverts = 0; inverts < 2; inverts++) {
            char name[32];
            (void)snprintf(name, sizeof name, "bwt-%s-%zuM", inverts ? "inverse" : "forward",
                           block_size >> 20);
            const row row = time_on_device(context, inverts ? ST5_DECOMPRESS : ST5_TRANSFORM,
                                           &input, &archive, name);
            print_row(&row, inverts ? NULL : &peer);
        }
        free_blob(&archive);
        free_blob(&input);
        free_blob(&literals);
    }
}
