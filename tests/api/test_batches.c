/* Many buffers in one call, in host memory and on a device. */
#include "schedule/devices.h"
#include "schedule/worker.h"
#include "support/archives.h"
#include "support/faults.h"

#define BLOCK ((size_t)300)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)

static const size_t sizes[] = {5000, 0,     1, 240,    241, 1024, 1025, 3 * SEGMENT + 7,
                               4096, 70000, 2, SEGMENT};
#define ITEMS COUNT_OF(sizes)

static bytes contents[ITEMS];
static bytes archives[2][ITEMS]; /* transformed, compressed */

static void set_up(void)
{
    st5_context *host = open_host(BLOCK);
    for (size_t i = 0; i < ITEMS; i++) {
        contents[i] = make_data(i % 4 == 0 ? NOISE : PROSE, sizes[i]);
        archives[0][i] = encode(host, ST5_TRANSFORM, contents[i]);
        archives[1][i] = encode(host, ST5_COMPRESS, contents[i]);
    }
    st5_destroy(host);
}

static void tear_down(void)
{
    for (size_t i = 0; i < ITEMS; i++) {
        free(contents[i].data);
        free(archives[0][i].data);
        free(archives[1][i].data);
    }
}

static void fill_items(st5_item *items, const bytes *from, const bytes *to)
{
    for (size_t i = 0; i < ITEMS; i++)
        items[i] =
            (st5_item){from[i].data,    from[i].size, new_bytes(to[i].size).data, to[i].size, 1,
                       ST5_ERROR_DEVICE};
}

/* Frees the outputs, and returns how many items failed. */
static u32 check_items(st5_item *items, const bytes *expected)
{
    u32 failed = 0;
    for (size_t i = 0; i < ITEMS; i++) {
        failed += items[i].status != ST5_OK;
        ck_assert_msg(items[i].status != ST5_OK
                          ? items[i].written == 0
                          : are_equal((bytes){items[i].out, items[i].written}, expected[i]),
                      "item %zu", i);
        free(items[i].out);
    }
    return failed;
}

START_TEST(each_item_gets_what_a_single_call_writes)
{
    st5_context *context = open_route(routes[_i], BLOCK);
    st5_item items[ITEMS];
    for (u32 compresses = 0; compresses < 2; compresses++) {
        fill_items(items, contents, archives[compresses]);
        EXPECT_OK(context, st5_batch(context, ST5_TRANSFORM + compresses, items, ITEMS));
        ck_assert_uint_eq(check_items(items, archives[compresses]), 0);
        fill_items(items, archives[compresses], contents);
        EXPECT_OK(context, st5_batch(context, ST5_DECOMPRESS, items, ITEMS));
        ck_assert_uint_eq(check_items(items, contents), 0);
    }
    EXPECT_OK(context, st5_batch(context, ST5_COMPRESS, NULL, 0));
    EXPECT_STATUS(context, st5_batch(context, ST5_COMPRESS, NULL, 1), ST5_ERROR_ARGUMENT);
    st5_destroy(context);
}
END_TEST

START_TEST(a_bad_item_fails_alone)
{
    st5_context *context = _i ? open_opencl(BLOCK) : open_host(BLOCK);
    st5_item items[ITEMS];
    fill_items(items, contents, archives[1]);
    items[3].in = NULL;
    items[7].capacity /= 2;
    EXPECT_STATUS(context, st5_batch(context, ST5_COMPRESS, items, ITEMS), ST5_ERROR_ARGUMENT);
    ck_assert_str_eq(st5_error_detail(context), "item 3: a buffer is NULL");
    ck_assert_int_eq(items[7].status, ST5_ERROR_CAPACITY);
    ck_assert_uint_eq(check_items(items, archives[1]), 2);

    archives[1][5].data[FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES + 1] ^= 1;
    archives[1][7].data[segment_position(archives[1][7], 2) - 9] ^= 1;
    fill_items(items, archives[1], contents);
    items[9].size--;
    EXPECT_STATUS(context, st5_batch(context, ST5_DECOMPRESS, items, ITEMS), ST5_ERROR_CORRUPT);
    ck_assert(items[7].status == ST5_ERROR_CORRUPT && items[9].status == ST5_ERROR_TRUNCATED);
    ck_assert_uint_eq(check_items(items, contents), 3);
    st5_destroy(context);
}
END_TEST

START_TEST(an_item_past_the_memory_limit_fails_alone)
{
    st5_context *context = open_host(BLOCK);
    st5_item items[ITEMS];
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY,
                                      st5_memory_needed(context, ST5_COMPRESS, 5000)));
    fill_items(items, contents, archives[1]);
    EXPECT_STATUS(context, st5_batch(context, ST5_COMPRESS, items, ITEMS), ST5_ERROR_LIMIT);
    ck_assert_uint_eq(check_items(items, archives[1]), 3);
    st5_destroy(context);
}
END_TEST

START_TEST(each_failure_in_a_batch_is_clean)
{
    st5_context *context = open_host(BLOCK);
    const bool decodes = _i;
    u32 failures = 0;
    for (long call = 0, left = -1; left < 0; call++) {
        st5_item items[ITEMS];
        free_workers(context, 0);
        fill_items(items, decodes ? archives[1] : contents, decodes ? contents : archives[1]);
        calls_left = call;
        const st5_status status = st5_batch(context, ST5_COMPRESS + decodes, items, ITEMS);
        left = atomic_exchange(&calls_left, -1);
        const u32 failed = check_items(items, decodes ? contents : archives[1]);
        ck_assert_int_eq(status, failed ? ST5_ERROR_MEMORY : ST5_OK);
        failures += failed > 0;
    }
    ck_assert_uint_gt(failures, 1);
    st5_destroy(context);
}
END_TEST

/* The test reaches a buffer that the host may not, as the library must: by copies. */
static cl_mem hidden_buffer(const device *device, bytes content, size_t room)
{
    cl_mem hidden = clCreateBuffer(device->context, CL_MEM_HOST_NO_ACCESS, room + 3, NULL, NULL);
    cl_mem open = content.size ? clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, content.size,
                                                content.data, NULL)
                               : NULL;
    ck_assert(!open || (clEnqueueCopyBuffer(device->queue, open, hidden, 0, 3, content.size, 0,
                                            NULL, NULL) == 0 &&
                        clReleaseMemObject(open) == 0));
    return hidden;
}

static bytes reveal(const device *device, cl_mem hidden, size_t size)
{
    const bytes content = new_bytes(size);
    cl_mem open = clCreateBuffer(device->context, 0, size + 1, NULL, NULL);
    ck_assert(size == 0 ||
              (clEnqueueCopyBuffer(device->queue, hidden, open, 3, 0, size, 0, NULL, NULL) == 0 &&
               clEnqueueReadBuffer(device->queue, open, CL_TRUE, 0, size, content.data, 0, NULL,
                                   NULL) == 0));
    ck_assert(clReleaseMemObject(open) == 0);
    return content;
}

static atomic_size_t bytes_read_back;
static atomic_uint reads_asked;
static __typeof__(opencl_table.clEnqueueReadBuffer) read_buffer;

static cl_int count_read(cl_command_queue queue, cl_mem from, cl_bool blocks, size_t offset,
                         size_t size, void *to, cl_uint waits, const cl_event *events,
                         cl_event *event)
{
    reads_asked++;
    bytes_read_back += size;
    return read_buffer(queue, from, blocks, offset, size, to, waits, events, event);
}

static atomic_size_t copies_asked;
static __typeof__(opencl_table.clEnqueueCopyBuffer) copy_buffer;

static cl_int count_copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t offset,
                         size_t to_offset, size_t size, cl_uint waits, const cl_event *events,
                         cl_event *event)
{
    copies_asked++;
    return copy_buffer(queue, from, to, offset, to_offset, size, waits, events, event);
}

static const device *attach(st5_context *context, st5_context *owner)
{
    const device *device = start_device(
        owner, (u32)__builtin_ctzll(chosen_devices(owner, &owner->failure)), &owner->failure);
    EXPECT_OK(context, st5_cl_attach(context, device->queue));
    return device;
}

START_TEST(device_items_need_no_access_from_the_host)
{
    st5_context *owner = open_opencl(BLOCK);
    st5_context *context =
        open_route((route){"host", _i ? ST5_SHAPE_PORTABLE : ST5_SHAPE_AUTO, 0, false}, BLOCK);
    const device *device = attach(context, owner);
    for (u32 decodes = 0; decodes < 2; decodes++) {
        const bytes *from = decodes ? archives[1] : contents;
        const bytes *to = decodes ? contents : archives[1];
        st5_cl_item items[ITEMS];
        archives[1][0].data[200] ^= decodes;
        for (size_t i = 0; i < ITEMS; i++)
            items[i] = (st5_cl_item){
                .in = {hidden_buffer(device, from[i], from[i].size), 3, from[i].size},
                .out = {hidden_buffer(device, (bytes){0}, to[i].size), 3, to[i].size}};
        EXPECT_STATUS(context, st5_cl_batch(context, ST5_COMPRESS + decodes, items, ITEMS),
                      decodes ? ST5_ERROR_CORRUPT : ST5_OK);
        for (size_t i = 0; i < ITEMS; i++) {
            if (i > 0 || !decodes)
                expect_equal(reveal(device, items[i].out.buffer, items[i].written), to[i]);
            ck_assert(clReleaseMemObject(items[i].in.buffer) == 0 &&
                      clReleaseMemObject(items[i].out.buffer) == 0);
        }
    }
    st5_destroy(context);
    st5_destroy(owner);
}
END_TEST

/* More than one launch of copies holds, and more heads than one trip of the device_io. */
#define CROWD 1300U

/* Items of many lengths, side by side, with a byte between them that must stay as it is. */
typedef struct crowd {
    bytes all;
    st5_cl_span spans[CROWD];
} crowd;

static void make_crowds(crowd crowds[2], size_t count)
{
    st5_context *host = open_host(4 * KIB);
    const bytes pool[] = {make_data(PROSE, 4 * KIB), make_data(NOISE, 4 * KIB)};
    for (u32 packed = 0; packed < 2; packed++)
        crowds[packed].all = (bytes){new_bytes(count * 2 * KIB).data, 0};
    for (size_t i = 0; i < count; i++) {
        const bytes content = {pool[i % 3 > 0].data + i, i % 50 == 7 ? 0 : 1700 - i % 701};
        const bytes forms[] = {content, encode(host, ST5_COMPRESS, content)};
        for (u32 packed = 0; packed < 2; packed++) {
            bytes *all = &crowds[packed].all;
            crowds[packed].spans[i] = (st5_cl_span){NULL, all->size, forms[packed].size};
            memcpy(all->data + all->size, forms[packed].data, forms[packed].size);
            all->size += forms[packed].size;
            all->data[all->size++] = 0;
        }
        free(forms[1].data);
    }
    free(pool[0].data);
    free(pool[1].data);
    st5_destroy(host);
}

/* Checks the whole output if the call succeeds. `calls` is how many go well, or -1. */
static st5_status run_crowd(st5_context *context, const crowd crowds[2], size_t count, bool decodes,
                            const cl_mem_flags flags[2], long *calls)
{
    const device *device = context->attached;
    const crowd *from = &crowds[decodes];
    const crowd *to = &crowds[!decodes];
    const bytes found = {calloc(to->all.size, 1), to->all.size};
    st5_cl_item *items = calloc(count, sizeof *items);
    cl_mem in = clCreateBuffer(device->context, flags[0] | CL_MEM_COPY_HOST_PTR, from->all.size,
                               from->all.data, NULL);
    cl_mem out = clCreateBuffer(device->context, flags[1] | CL_MEM_COPY_HOST_PTR, found.size,
                                found.data, NULL);
    for (size_t i = 0; i < count; i++) {
        items[i] = (st5_cl_item){.in = from->spans[i], .out = to->spans[i]};
        items[i].in.buffer = in;
        items[i].out.buffer = out;
    }
    calls_left = *calls;
    const st5_status status = st5_cl_batch(context, ST5_COMPRESS + decodes, items, count);
    *calls = atomic_exchange(&calls_left, -1);
    ck_assert_int_eq(
        clEnqueueReadBuffer(device->queue, out, CL_TRUE, 0, found.size, found.data, 0, NULL, NULL),
        0);
    ck_assert(status != ST5_OK || are_equal(found, to->all));
    ck_assert(clReleaseMemObject(in) == 0 && clReleaseMemObject(out) == 0);
    free(found.data);
    free(items);
    return status;
}

START_TEST(items_that_share_a_buffer_share_their_copies)
{
    /* The second pair forbids kernels what the call needs, so the driver must copy. */
    static const cl_mem_flags flags[][2] = {{CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY},
                                            {CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY}};
    static crowd crowds[2];
    st5_context *owner = open_opencl(BLOCK);
    st5_context *context = open_host(4 * KIB);
    const bool shares = attach(context, owner)->facts.is_tested && _i == 0;
    make_crowds(crowds, CROWD);
    copy_buffer = opencl_table.clEnqueueCopyBuffer;
    opencl_table.clEnqueueCopyBuffer = count_copy;
    for (u32 decodes = 0; decodes < 2; decodes++) {
        copies_asked = 0;
        EXPECT_OK(context, run_crowd(context, crowds, CROWD, decodes, flags[_i], &(long){-1}));
        ck_assert(shares ? copies_asked < CROWD / 10 : copies_asked > CROWD);
    }
    free(crowds[0].all.data);
    free(crowds[1].all.data);
    st5_destroy(context);
    st5_destroy(owner);
}
END_TEST

START_TEST(each_failure_of_shared_copies_is_clean)
{
    static crowd crowds[2];
    intercept_opencl();
    st5_context *owner = open_opencl(BLOCK);
    st5_context *context = open_host(4 * KIB);
    (void)attach(context, owner);
    make_crowds(crowds, 6);
    u32 failures = 0;
    for (long call = 0, left = -1; left < 0; call++) {
        left = call;
        const st5_status status = run_crowd(context, crowds, 6, _i, (cl_mem_flags[2]){0}, &left);
        ck_assert_msg(status == ST5_OK || status == ST5_ERROR_MEMORY || status == ST5_ERROR_DEVICE,
                      "call %ld gave %d: %s", call, status, st5_error_detail(context));
        failures += status != ST5_OK;
    }
    ck_assert_uint_gt(failures, 10);
    free(crowds[0].all.data);
    free(crowds[1].all.data);
    st5_destroy(context);
    st5_destroy(owner);
}
END_TEST

/* Stored segments need no reads but of their records and their hashes. */
START_TEST(the_records_of_a_long_frame_come_in_a_few_reads)
{
    st5_context *owner = open_opencl(BLOCK);
    st5_context *context = open_host(BLOCK);
    const device *device = attach(context, owner);
    const bytes content = make_data(NOISE, 100 * KIB);
    const bytes archive = store(2, content, KIB);
    const st5_cl_span in = {hidden_buffer(device, archive, archive.size), 3, archive.size};
    const st5_cl_span out = {hidden_buffer(device, (bytes){0}, content.size), 3, content.size};
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    read_buffer = opencl_table.clEnqueueReadBuffer;
    opencl_table.clEnqueueReadBuffer = count_read;
    EXPECT_OK(context, st5_cl_decompress(context, in, out, NULL));
    ck_assert_uint_lt(reads_asked, 30);
    expect_equal(reveal(device, out.buffer, content.size), content);
    ck_assert(clReleaseMemObject(in.buffer) == 0 && clReleaseMemObject(out.buffer) == 0);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
    st5_destroy(owner);
}
END_TEST

START_TEST(content_on_the_device_stays_there)
{
    st5_context *owner = open_opencl(MIB);
    st5_context *context = open_host(MIB);
    const device *device = attach(context, owner);
    const bytes content = make_data(PROSE, 2 * MIB + 65);
    const bytes archive = encode(owner, ST5_COMPRESS, content);
    const st5_cl_span spans[] = {
        {hidden_buffer(device, content, content.size), 3, content.size},
        {hidden_buffer(device, (bytes){0}, archive.size), 3, archive.size},
        {hidden_buffer(device, (bytes){0}, content.size), 3, content.size}};
    read_buffer = opencl_table.clEnqueueReadBuffer;
    opencl_table.clEnqueueReadBuffer = count_read;
    EXPECT_OK(context, st5_cl_compress(context, spans[0], spans[1], NULL));
    EXPECT_OK(context, st5_cl_decompress(context, spans[1], spans[2], NULL));
    ck_assert_uint_lt(bytes_read_back, content.size / 16); /* samples, and side information */
    expect_equal(reveal(device, spans[1].buffer, archive.size), archive);
    expect_equal(reveal(device, spans[2].buffer, content.size), content);
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        ck_assert_int_eq(clReleaseMemObject(spans[i].buffer), 0);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
    st5_destroy(owner);
}
END_TEST

START_TEST(each_failure_on_device_buffers_is_clean)
{
    intercept_opencl();
    st5_context *owner = open_opencl(BLOCK);
    st5_context *context = open_host(BLOCK);
    const device *device = attach(context, owner);
    const bytes from = _i ? archives[0][5] : contents[5];
    const bytes to = _i ? contents[5] : archives[0][5];
    st5_cl_item item = {.in = {hidden_buffer(device, from, from.size), 3, from.size}};
    u32 failures = 0;
    for (long call = 0, left = -1; left < 0; call++) {
        item.out = (st5_cl_span){hidden_buffer(device, (bytes){0}, to.size), 3, to.size};
        calls_left = call;
        const st5_status status =
            st5_cl_batch(context, _i ? ST5_DECOMPRESS : ST5_TRANSFORM, &item, 1);
        left = atomic_exchange(&calls_left, -1);
        ck_assert(status == item.status &&
                  (status == ST5_OK || status == ST5_ERROR_MEMORY || status == ST5_ERROR_DEVICE));
        if (status == ST5_OK)
            expect_equal(reveal(device, item.out.buffer, item.written), to);
        failures += status != ST5_OK;
        ck_assert_int_eq(clReleaseMemObject(item.out.buffer), 0);
    }
    ck_assert(failures > 10 && clReleaseMemObject(item.in.buffer) == 0);
    st5_destroy(context);
    st5_destroy(owner);
}
END_TEST

Suite *batches_suite(void)
{
    Suite *suite = suite_create("batches");
    TCase *tests = add_case(suite, "batches");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, each_item_gets_what_a_single_call_writes, 1, carry_route_count);
    tcase_add_loop_test(tests, a_bad_item_fails_alone, 0, 2);
    tcase_add_test(tests, an_item_past_the_memory_limit_fails_alone);
    tcase_add_loop_test(tests, each_failure_in_a_batch_is_clean, 0, 2);
    tcase_add_loop_test(tests, device_items_need_no_access_from_the_host, 0, 2);
    tcase_add_loop_test(tests, each_failure_of_shared_copies_is_clean, 0, 2);
    tcase_add_test(tests, content_on_the_device_stays_there);
    tcase_add_test(tests, the_records_of_a_long_frame_come_in_a_few_reads);
    tcase_add_loop_test(tests, each_failure_on_device_buffers_is_clean, 0, 2);
    /* Apart, since `make test-drivers` runs it too. */
    tests = add_case(suite, "copies");
    tcase_add_loop_test(tests, items_that_share_a_buffer_share_their_copies, 0, 2);
    return suite;
}
