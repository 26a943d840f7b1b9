/* The calls of st5_cuda.h: on NVIDIA's driver where there is one, and else on mock_cuda.c. */
#include "backend/cuda/gpu.h"
#include "st5_cuda.h"
#include "support/faults.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#define CUDA_OK(call) ck_assert_int_eq(call, 0)

static void *driver;
static bool is_mock;
static void *primary;
static void *own_stream;
static cuda_result (*cuMemAlloc)(void **address, size_t size);
static cuda_result (*cuMemFree)(void *address);
static cuda_result (*cuCtxGetCurrent)(void **context);

/* `mock_words` asks for the stand-in, in those modes, even beside a GPU. */
static void start_cuda(const char *mock_words)
{
    char path[4096];
    is_mock = mock_words || access("/dev/nvidiactl", F_OK) != 0;
    const char *program = getenv("ST5");
    ck_assert(program && strrchr(program, '/'));
    (void)snprintf(path, sizeof path, "%.*s/mock/libcuda.so.1",
                   (int)(strrchr(program, '/') - program), program);
    if (mock_words)
        ck_assert(setenv("MOCK_CUDA", mock_words, 1) == 0);
    driver = dlopen(is_mock ? path : "libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    ck_assert_msg(driver, "%s", dlerror());
    cuMemAlloc = dlsym(driver, "cuMemAlloc_v2");
    cuMemFree = dlsym(driver, "cuMemFree_v2");
    cuCtxGetCurrent = dlsym(driver, "cuCtxGetCurrent");
    ck_assert(load_cuda(&(failure){0}));
    CUDA_OK(cuda.cuDevicePrimaryCtxRetain(&primary, 0));
    CUDA_OK(cuda.cuCtxPushCurrent_v2(primary));
    CUDA_OK(cuda.cuStreamCreate(&own_stream, CUDA_NON_BLOCKING));
}

static st5_context *attach(size_t block_size)
{
    st5_context *context = open_host(block_size);
    EXPECT_OK(context, st5_cuda_attach(context, 0, own_stream));
    return context;
}

static st5_cuda_span on_gpu(size_t size)
{
    st5_cuda_span span = {.size = size};
    CUDA_OK(cuMemAlloc(&span.bytes, size + 1));
    return span;
}

/* The copy is only queued. */
static st5_cuda_span copy_to_gpu(bytes content)
{
    const st5_cuda_span span = on_gpu(content.size);
    CUDA_OK(cuda.cuMemcpyAsync((uintptr_t)span.bytes, (uintptr_t)content.data, content.size,
                               own_stream));
    return span;
}

static void expect_on_gpu(st5_cuda_span span, size_t size, bytes expected)
{
    const bytes found = new_bytes(size);
    CUDA_OK(cuda.cuMemcpyAsync((uintptr_t)found.data, (uintptr_t)span.bytes, size, own_stream));
    CUDA_OK(cuda.cuStreamSynchronize(own_stream));
    expect_equal(found, expected);
}

static void expect_round_trip(st5_context *context, size_t block_size, size_t size)
{
    st5_context *host = open_host(block_size);
    const bytes content = make_data(PROSE, size);
    const bytes archive = encode(host, ST5_COMPRESS, content);
    const st5_cuda_span spans[] = {copy_to_gpu(content), on_gpu(archive.size), on_gpu(size)};
    size_t written;
    st5_info info;
    EXPECT_OK(context, st5_cuda_compress(context, spans[0], spans[1], &written));
    expect_on_gpu(spans[1], written, archive);
    EXPECT_OK(context, st5_cuda_inspect(context, spans[1], &info, sizeof info));
    ck_assert(info.content_size == size && info.archive_size == archive.size);
    EXPECT_OK(context, st5_cuda_decompress(context, spans[1], spans[2], &written));
    expect_on_gpu(spans[2], written, content);
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        CUDA_OK(cuMemFree(spans[i].bytes));
    st5_destroy(host);
    free(content.data);
    free(archive.data);
}

static size_t free_memory(void)
{
    size_t free_bytes;
    size_t total;
    CUDA_OK(cuda.cuMemGetInfo_v2(&free_bytes, &total));
    return free_bytes;
}

static size_t open_descriptors(void)
{
    glob_t found;
    ck_assert_int_eq(glob("/proc/self/fd/*", 0, NULL, &found), 0);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

START_TEST(every_way_to_reach_the_memory_gives_the_hosts_bytes)
{
    static const char *const modes[] = {NULL, NULL, "unshared", "blind", "pci", "", NULL};
    start_cuda(modes[_i]);
    st5_context *context = attach(MIB);
    cuda_gpu *gpu = context->attached->cuda;
    ck_assert_int_eq(gpu->can_share, _i < 2 || _i >= 4);
    gpu->can_share &= _i != 1;
    if (_i == 6) {
        gpu->is_tested = false;
        cuda.cuMemcpyBatchAsync = (copy_list_fn *)(void (*)(void))abort;
    }
    if (_i == 5)
        ck_assert(setenv("MOCK_CUDA", "spent", 1) == 0);
    expect_round_trip(context, MIB, is_mock ? 3 * MIB + 5 : 100 * MIB + 5);
    expect_round_trip(context, MIB, 1000);
    expect_round_trip(context, MIB, 0);
    st5_destroy(context);
    ck_assert_uint_eq(gpu->held_bytes, 0);
}
END_TEST

START_TEST(shared_buffers_are_bounded_reused_and_given_back)
{
    const size_t limit = 56 * MIB;
    const size_t size = 64 * MIB;
    start_cuda(NULL);
    size_t descriptors[2];
    size_t free_bytes[2];
    for (u32 round = 0; round < 2; round++) {
        st5_context *context = attach(256 * KIB);
        const cuda_gpu *gpu = context->attached->cuda;
        const st5_cuda_span spans[] = {on_gpu(size), on_gpu(size + MIB)};
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, limit));
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SEGMENT_SIZE, 512 * KIB));
        EXPECT_OK(context, st5_cuda_compress(context, spans[0], spans[1], NULL));
        ck_assert(gpu->held_bytes > 0 && gpu->held_bytes <= limit);
        const _Atomic u32 *imports = dlsym(driver, "mock_cuda_imports");
        const u32 before = imports ? *imports : 0;
        EXPECT_OK(context, st5_cuda_attach(context, 0, NULL));
        EXPECT_OK(context, st5_cuda_compress(context, spans[0], spans[1], NULL));
        ck_assert(!imports || *imports == before);
        st5_destroy(context);
        ck_assert(cuMemFree(spans[0].bytes) == 0 && cuMemFree(spans[1].bytes) == 0);
        descriptors[round] = open_descriptors();
        free_bytes[round] = free_memory();
    }
    ck_assert_uint_eq(descriptors[1], descriptors[0]);
    /* Other processes may be using a real GPU. */
    ck_assert(!is_mock || free_bytes[1] == free_bytes[0]);
}
END_TEST

START_TEST(either_side_may_be_on_the_host_and_the_thread_needs_no_context)
{
    start_cuda(NULL);
    st5_context *host = open_host(MIB);
    const bytes content = make_data(PROSE, 3 * MIB);
    const bytes archive = encode(host, ST5_COMPRESS, content);
    const st5_cuda_span tensors[] = {copy_to_gpu(content), on_gpu(content.size)};
    const bytes made = new_bytes(archive.size);
    const st5_cuda_span on_host = {made.data, made.size, true};
    void *current;
    CUDA_OK(cuda.cuCtxPopCurrent_v2(&current));
    st5_context *context = attach(MIB);
    EXPECT_OK(context, st5_cuda_compress(context, tensors[0], on_host, NULL));
    EXPECT_OK(context, st5_cuda_decompress(context, on_host, tensors[1], NULL));
    ck_assert(cuCtxGetCurrent(&current) == 0 && !current);
    CUDA_OK(cuda.cuCtxPushCurrent_v2(primary));
    expect_equal(made, archive);
    expect_on_gpu(tensors[1], content.size, content);
    st5_destroy(context);
    st5_destroy(host);
    free(content.data);
    free(archive.data);
}
END_TEST

START_TEST(a_bare_block_is_the_hosts)
{
    start_cuda(NULL);
    st5_context *context = attach(MIB);
    const bytes content = make_data(PROSE, 100000);
    const bytes column = new_bytes(content.size);
    const st5_cuda_span spans[] = {copy_to_gpu(content), on_gpu(content.size),
                                   on_gpu(content.size)};
    size_t indexes[2];
    EXPECT_OK(context, st5_cuda_transform_block(context, spans[0], spans[1], &indexes[0]));
    EXPECT_OK(context, st5_cuda_inverse_block(context, spans[1], spans[2], indexes[0]));
    EXPECT_OK(context, st5_set_devices(context, "host"));
    EXPECT_OK(context, st5_transform_block(context, content.data, content.size, column.data,
                                           column.size, &indexes[1]));
    ck_assert_uint_eq(indexes[0], indexes[1]);
    expect_on_gpu(spans[1], column.size, column);
    expect_on_gpu(spans[2], content.size, content);
    st5_destroy(context);
    free(content.data);
    free(column.data);
}
END_TEST

START_TEST(a_damaged_item_spares_the_rest_of_its_batch)
{
    enum { ITEMS = 40, DAMAGED = 17 };
    start_cuda(_i ? "unshared" : NULL);
    st5_context *context = attach(MIB);
    st5_context *host = open_host(MIB);
    st5_cuda_item items[ITEMS];
    bytes contents[ITEMS];
    for (u32 i = 0; i < ITEMS; i++) {
        contents[i] = make_data(i % 3 ? PROSE : NOISE, i * i * 61);
        items[i] = (st5_cuda_item){.in = copy_to_gpu(contents[i]),
                                   .out = on_gpu(st5_bound(context, contents[i].size))};
    }
    EXPECT_OK(context, st5_cuda_batch(context, ST5_COMPRESS, items, ITEMS));
    for (u32 i = 0; i < ITEMS; i++) {
        const bytes archive = encode(host, ST5_COMPRESS, contents[i]);
        expect_on_gpu(items[i].out, items[i].written, archive);
        free(archive.data);
        items[i] = (st5_cuda_item){.in = {items[i].out.bytes, items[i].written, 0},
                                   .out = on_gpu(contents[i].size)};
    }
    const st5_cuda_span spoiled = items[DAMAGED].in;
    CUDA_OK(cuda.cuMemcpyAsync((uintptr_t)spoiled.bytes + spoiled.size / 2, (uintptr_t) "damage", 6,
                               own_stream));
    EXPECT_STATUS(context, st5_cuda_batch(context, ST5_DECOMPRESS, items, ITEMS),
                  ST5_ERROR_CORRUPT);
    for (u32 i = 0; i < ITEMS; i++) {
        ck_assert_int_eq(items[i].status, i == DAMAGED ? ST5_ERROR_CORRUPT : ST5_OK);
        if (i != DAMAGED)
            expect_on_gpu(items[i].out, items[i].written, contents[i]);
        free(contents[i].data);
    }
    st5_destroy(context);
    st5_destroy(host);
}
END_TEST

/* Each input and each archive fills its allocation, and the next starts where it ends. */
START_TEST(allocations_that_touch_are_copied_apart)
{
    enum { ITEMS = 8, SIZE = 16384 };
    static const char *const modes[] = {NULL, "packed", "packed unshared"};
    start_cuda(modes[_i % 3]);
    st5_context *context = attach(MIB), *host = open_host(MIB);
    bytes content = make_data(NOISE, SIZE);
    bytes archive = encode(host, ST5_COMPRESS, content);
    if (_i >= 3) {
        content.size -= archive.size - SIZE;
        free(archive.data);
        archive = encode(host, ST5_COMPRESS, content);
        ck_assert_uint_eq(archive.size, SIZE);
    }
    st5_cuda_item items[ITEMS] = {0};
    for (u32 i = 0; i < 2 * ITEMS; i++) {
        st5_cuda_span *span = i < ITEMS ? &items[i].in : &items[i - ITEMS].out;
        span->size = i < ITEMS ? content.size : archive.size;
        CUDA_OK(cuMemAlloc(&span->bytes, span->size));
        CUDA_OK(cuda.cuMemcpyAsync((uintptr_t)span->bytes, (uintptr_t)content.data, content.size,
                                   own_stream));
    }
    EXPECT_OK(context, st5_cuda_batch(context, ST5_COMPRESS, items, ITEMS));
    for (u32 i = 0; i < ITEMS; i++)
        expect_on_gpu(items[i].out, items[i].written, archive);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
    st5_destroy(host);
}
END_TEST

static void expect_refusal(st5_context *context, st5_cuda_span in, st5_cuda_span out,
                           const char *words)
{
    EXPECT_STATUS(context, st5_cuda_compress(context, in, out, NULL), ST5_ERROR_ARGUMENT);
    ck_assert_msg(strstr(st5_error_detail(context), words), "%s", st5_error_detail(context));
}

START_TEST(a_span_that_is_not_where_it_says_is_refused)
{
    static u8 ordinary[1000];
    start_cuda(NULL);
    const st5_cuda_span in = on_gpu(1000);
    const st5_cuda_span out = on_gpu(2000);
    st5_context *context = open_host(MIB);
    expect_refusal(context, in, out, "no CUDA device is attached");
    EXPECT_STATUS(context, st5_cuda_attach(context, 99, NULL), ST5_ERROR_NO_DEVICE);
    EXPECT_STATUS(context, st5_cuda_attach(context, -1, NULL), ST5_ERROR_NO_DEVICE);
    EXPECT_OK(context, st5_cuda_attach(context, 0, own_stream));
    EXPECT_STATUS(context, st5_cl_compress(context, (st5_cl_span){0}, (st5_cl_span){0}, NULL),
                  ST5_ERROR_ARGUMENT);
    expect_refusal(context, (st5_cuda_span){ordinary, 1000, 0}, out, "into the host's memory");
    expect_refusal(context, in, (st5_cuda_span){ordinary, 1000, 0}, "into the host's memory");
    expect_refusal(context, (st5_cuda_span){in.bytes, 1000, 1}, out, "into a GPU's memory");
    expect_refusal(context, (st5_cuda_span){NULL, 1000, 0}, out, "NULL");
    expect_refusal(context, (st5_cuda_span){in.bytes, (size_t)1 << 44, 0}, out, "past the end");
    expect_refusal(context, (st5_cuda_span){in.bytes, SIZE_MAX, 0}, out, "past the end");
    expect_refusal(context, out, out, "overlap");
    EXPECT_STATUS(context, st5_cuda_compress(context, in, (st5_cuda_span){out.bytes, 10, 0}, NULL),
                  ST5_ERROR_CAPACITY);
    expect_round_trip(context, MIB, 1000);
    st5_destroy(context);
}
END_TEST

START_TEST(another_gpu_and_a_capture_are_refused)
{
    start_cuda("");
    st5_context *context = attach(MIB);
    void *other;
    CUDA_OK(cuda.cuDevicePrimaryCtxRetain(&other, 1));
    CUDA_OK(cuda.cuCtxPushCurrent_v2(other));
    const st5_cuda_span elsewhere = on_gpu(1000);
    CUDA_OK(cuda.cuCtxPopCurrent_v2(&other));
    expect_refusal(context, elsewhere, on_gpu(2000), "lies on GPU 1, but GPU 0 is attached");
    EXPECT_STATUS(context, st5_cuda_attach(context, 1, NULL), ST5_ERROR_NO_DEVICE);
    ck_assert_ptr_nonnull(strstr(st5_error_detail(context), "is not an OpenCL device"));
    expect_round_trip(context, MIB, 1000);
    ck_assert(setenv("MOCK_CUDA", "capturing", 1) == 0);
    expect_refusal(context, on_gpu(1000), on_gpu(2000), "captured");
    st5_destroy(context);
}
END_TEST

START_TEST(a_nearly_full_gpu_works_and_a_full_one_says_so)
{
    start_cuda(NULL);
    st5_context *context = attach(MIB);
    const size_t size = is_mock ? 3 * MIB : 200 * MIB;
    const st5_cuda_span spans[] = {on_gpu(size), on_gpu(size + MIB)};
    expect_round_trip(context, MIB, 1000);
    /* Frees the workers' buffers. */
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, 0));
    const st5_cuda_span most = on_gpu(free_memory() - 1536 * MIB);
    expect_round_trip(context, MIB, size);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, 0));
    const st5_cuda_span rest = on_gpu(free_memory() - (is_mock ? MIB : 16 * MIB));
    const st5_status status = st5_cuda_compress(context, spans[0], spans[1], NULL);
    ck_assert_msg(status == ST5_ERROR_MEMORY || status == ST5_ERROR_LIMIT, "%d: %s", status,
                  st5_error_detail(context));
    ck_assert_ptr_nonnull(strstr(st5_error_detail(context), "memory"));
    ck_assert(cuMemFree(most.bytes) == 0 && cuMemFree(rest.bytes) == 0);
    expect_round_trip(context, MIB, size);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, 0));
    const size_t before = free_memory();
    expect_round_trip(context, MIB, size);
    st5_destroy(context);
    ck_assert_uint_ge(free_memory() + (is_mock ? 0 : 64 * MIB), before);
}
END_TEST

Suite *cuda_suite(void)
{
    Suite *suite = suite_create("cuda");
    TCase *tests = add_case(suite, "ways");
    tcase_add_loop_test(tests, every_way_to_reach_the_memory_gives_the_hosts_bytes, 0, 7);
    tcase_add_loop_test(add_case(suite, "touch"), allocations_that_touch_are_copied_apart, 0, 6);
    tests = add_case(suite, "calls");
    tcase_add_test(tests, shared_buffers_are_bounded_reused_and_given_back);
    tcase_add_test(tests, either_side_may_be_on_the_host_and_the_thread_needs_no_context);
    tcase_add_test(tests, a_bare_block_is_the_hosts);
    tcase_add_loop_test(tests, a_damaged_item_spares_the_rest_of_its_batch, 0, 2);
    tcase_add_test(tests, a_span_that_is_not_where_it_says_is_refused);
    tcase_add_test(tests, another_gpu_and_a_capture_are_refused);
    /* It leaves no room for other users of the GPU. */
    tests = add_case(suite, "full");
    tcase_set_tags(tests, "large");
    tcase_add_test(tests, a_nearly_full_gpu_works_and_a_full_one_says_so);
    return suite;
}
