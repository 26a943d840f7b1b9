/* An untested driver, played by a real one, that is right or that leaves out one kernel's work. */
#include "schedule/devices.h"
#include "support/faults.h"

#include <stdio.h>

#define PATIENCE_ARGUMENT 6U /* of sort_bwt_blocks */

static char skipped_kernel[64];
static atomic_uint launches;
static atomic_uint builds;
static atomic_uint warnings;
static atomic_uint impatient_sorts;
static cl_mem watched; /* a buffer of the caller's */
static _Atomic(cl_command_queue) first_user;
static atomic_bool has_second_user;
static atomic_uint launches_of[KERNEL_COUNT];

static void note_user(cl_command_queue queue)
{
    cl_command_queue first = NULL;
    if (!atomic_compare_exchange_strong(&first_user, &first, queue) && first != queue)
        has_second_user = true;
}

static cl_int watch_copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t offset,
                         size_t to_offset, size_t size, cl_uint wait_count, const cl_event *waits,
                         cl_event *event)
{
    if (from == watched || to == watched)
        note_user(queue);
    return (real_opencl.clEnqueueCopyBuffer)(queue, from, to, offset, to_offset, size, wait_count,
                                             waits, event);
}

static cl_int give_unknown_version(cl_device_id id, cl_device_info key, size_t capacity, void *to,
                                   size_t *size)
{
    if (key != CL_DRIVER_VERSION)
        return (real_opencl.clGetDeviceInfo)(id, key, capacity, to, size);
    (void)snprintf(to, capacity, "3.14");
    return CL_SUCCESS;
}

static cl_int count_build(cl_program handle, cl_uint count, const cl_device_id *ids,
                          const char *options, void (*notify)(cl_program, void *), void *user)
{
    builds++;
    return (real_opencl.clBuildProgram)(handle, count, ids, options, notify, user);
}

static cl_int launch_or_skip(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *items, const size_t *group_items,
                             cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    char name[64] = "";
    (void)clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    launches++;
    for (u32 id = 0; id < KERNEL_COUNT; id++)
        launches_of[id] += strcmp(name, kernel_names[id]) == 0;
    if (strcmp(name, "copy_spans") == 0)
        note_user(queue);
    return strcmp(name, skipped_kernel) == 0
               ? CL_SUCCESS
               : (real_opencl.clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items,
                                                      group_items, wait_count, waits, event);
}

static void count_warning(void *user, st5_log_level level, const char *line)
{
    (void)user;
    warnings += level == ST5_LOG_WARNING && strstr(line, "gives wrong results");
}

static st5_context *open_untested(const char *devices, st5_gather gather, const char *skipped)
{
    intercept_opencl();
    opencl_table.clGetDeviceInfo = give_unknown_version;
    opencl_table.clBuildProgram = count_build;
    opencl_table.clEnqueueNDRangeKernel = launch_or_skip;
    (void)snprintf(skipped_kernel, sizeof skipped_kernel, "%s", skipped);
    st5_context *context = open_route((route){devices, ST5_SHAPE_AUTO, gather, false}, MIB);
    st5_set_log(context, count_warning, NULL);
    return context;
}

START_TEST(a_right_driver_is_tried_once_on_the_program_that_it_runs)
{
    const st5_operation operation = _i ? ST5_COMPRESS : ST5_TRANSFORM;
    st5_context *context = open_untested("cpu", ST5_GATHER_AUTO, "");
    st5_context *host = open_host(MIB);
    const bytes content = make_data(PROSE, 300000);
    const bytes archive = encode(host, operation, content);
    u32 counts[2];
    for (u32 round = 0; round < 2; round++) {
        expect_equal(encode(context, operation, content), archive);
        expect_decodes_to(context, archive, content);
        counts[round] = atomic_exchange(&launches, 0);
    }
    ck_assert(st5_used_untested_driver(context) && !st5_used_untested_driver(host));
    ck_assert_uint_gt(counts[0], counts[1]);
    ck_assert_uint_eq(builds, 2);
    st5_destroy(context);
    st5_destroy(host);
    ck_assert_int_eq(live_objects, 0);
    free(content.data);
    free(archive.data);
}
END_TEST

START_TEST(a_named_device_that_miscomputes_is_an_error)
{
    static const struct {
        const char *kernel;
        st5_operation operation;
    } faults[] = {{"sort_blocks", ST5_TRANSFORM},
                  {"pack_chunks", ST5_COMPRESS},
                  {"invert_blocks", ST5_DECOMPRESS}};
    st5_context *context = open_untested("cpu", ST5_GATHER_AUTO, faults[_i].kernel);
    st5_context *host = open_host(MIB);
    const bytes content = make_data(PROSE, 300000);
    const bytes archive = encode(host, ST5_COMPRESS, content);
    const bytes in = faults[_i].operation == ST5_DECOMPRESS ? archive : content;
    const bytes out = new_bytes(2 * content.size);
    __typeof__(st5_compress) *const calls[] = {NULL, st5_transform, st5_compress, st5_decompress};
    for (u32 round = 0; round < 2; round++) {
        launches = 0;
        EXPECT_STATUS(
            context,
            calls[faults[_i].operation](context, in.data, in.size, out.data, out.size, NULL),
            ST5_ERROR_DEVICE);
        ck_assert_ptr_nonnull(strstr(st5_error_detail(context), "gives wrong results"));
        ck_assert_int_eq(launches == 0, round);
    }
    st5_destroy(context);
    st5_destroy(host);
    free(content.data);
    free(archive.data);
    free(out.data);
}
END_TEST

START_TEST(the_hash_of_device_buffers_is_tried_too)
{
    st5_context *context = open_untested("cpu", ST5_GATHER_AUTO, _i ? "sum_stripes" : "");
    const u32 number = (u32)__builtin_ctzll(devices_of_kind(false));
    const device *device = start_device(context, number, &context->failure);
    const bytes content = make_data(PROSE, 20000);
    cl_mem buffer =
        clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, content.size, content.data, NULL);
    EXPECT_OK(context, st5_cl_attach(context, device->queue));
    EXPECT_STATUS(context,
                  st5_cl_transform(context, (st5_cl_span){buffer, 0, 5000},
                                   (st5_cl_span){buffer, 5000, 15000}, NULL),
                  _i ? ST5_ERROR_DEVICE : ST5_OK);
    ck_assert_int_eq(clReleaseMemObject(buffer), CL_SUCCESS);
    st5_destroy(context);
    free(content.data);
}
END_TEST

/* The second time, the launch that makes many short copies does nothing. */
START_TEST(one_queue_makes_all_copies_of_the_callers_buffer)
{
    const size_t size = 5 * MIB;
    st5_context *context = open_untested("cpu", ST5_GATHER_AUTO, _i ? "copy_spans" : "");
    st5_context *host = open_host(64 * KIB);
    opencl_table.clEnqueueCopyBuffer = watch_copy;
    const u32 number = (u32)__builtin_ctzll(devices_of_kind(false));
    const device *device = start_device(context, number, &context->failure);
    const bytes content = make_data(PROSE, size);
    EXPECT_OK(host, st5_set_option(host, ST5_OPTION_SEGMENT_SIZE, 128 * KIB));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SEGMENT_SIZE, 128 * KIB));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_BLOCK_SIZE, 64 * KIB));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 4));
    const bytes archive = encode(host, ST5_TRANSFORM, content);
    const bytes made = new_bytes(archive.size);
    watched = clCreateBuffer(device->context, 0, size + archive.size, NULL, NULL);
    ck_assert(!clEnqueueWriteBuffer(device->queue, watched, CL_TRUE, 0, size, content.data, 0, NULL,
                                    NULL));
    cl_command_queue queue = clCreateCommandQueue(device->context, device->facts.id, 0, NULL);
    EXPECT_OK(context, st5_cl_attach(context, queue));
    EXPECT_OK(context, st5_cl_transform(context, (st5_cl_span){watched, 0, size},
                                        (st5_cl_span){watched, size, archive.size}, NULL));
    ck_assert(!clEnqueueReadBuffer(device->queue, watched, CL_TRUE, size, made.size, made.data, 0,
                                   NULL, NULL));
    expect_equal(made, archive);
    ck_assert(first_user && !has_second_user);
    ck_assert_uint_gt(launches_of[KERNEL_copy_spans], 0);
    ck_assert(!clReleaseMemObject(watched) && !clReleaseCommandQueue(queue));
    st5_destroy(context);
    st5_destroy(host);
    ck_assert_int_eq(live_objects, 0);
    free(content.data);
    free(archive.data);
}
END_TEST

/* A first call is the test and the job, and a second is the job alone. If this fails for a new
 * stage, trust.c lacks a case, or trust_sample.c content, that gives it work. */
START_TEST(the_test_reaches_every_kernel_that_a_job_runs)
{
    st5_context *context = open_untested("cpu", ST5_GATHER_AUTO, "");
    static const u32 levels[] = {ST5_MIN_LEVEL, ST5_DEFAULT_LEVEL, ST5_MAX_LEVEL};
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_LEVEL, levels[_i % 3]));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FORMAT, _i < 3 ? 3 : 2));
    const bytes content = make_data(PROSE, 300000);
    u32 first[KERNEL_COUNT];
    for (u32 round = 0; round < 2; round++) {
        const bytes archive = encode(context, ST5_COMPRESS, content);
        expect_decodes_to(context, archive, content);
        free(archive.data);
        for (u32 id = 0; id < KERNEL_COUNT; id++) {
            const u32 count = atomic_exchange(&launches_of[id], 0);
            ck_assert_msg(round == 0 || count == 0 || first[id] > count, "%s", kernel_names[id]);
            first[id] = count;
        }
    }
    st5_destroy(context);
    free(content.data);
}
END_TEST

/* A CPU's sort that is given no patience goes by names. */
static cl_int count_impatience(cl_kernel kernel, cl_uint number, size_t size, const void *value)
{
    char name[64] = "";
    (void)clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    impatient_sorts += strcmp(name, "sort_bwt_blocks") == 0 && number == PATIENCE_ARGUMENT &&
                       *(const u32 *)value == 0;
    return (real_opencl.clSetKernelArg)(kernel, number, size, value);
}

START_TEST(the_test_reaches_the_fallback_sorts_and_a_job_does_not)
{
    st5_context *context = open_untested(_i ? "cpu" : "all", ST5_GATHER_AUTO, "");
    atomic_uint *fallbacks = _i ? &impatient_sorts : &launches_of[KERNEL_update_ranks];
    opencl_table.clSetKernelArg = count_impatience;
    EXPECT_OK(context,
              st5_set_option(context, ST5_OPTION_SHAPE, _i ? ST5_SHAPE_CPU : ST5_SHAPE_PORTABLE));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ORDER, ST5_ORDER_FULL));
    const bytes content = make_data(PROSE, 1000);
    for (u32 round = 0; round < 2; round++) {
        free(encode(context, _i < 2 ? ST5_TRANSFORM : ST5_COMPRESS, content).data);
        ck_assert_int_eq(atomic_exchange(fallbacks, 0) > 0, round == 0);
    }
    st5_destroy(context);
    free(content.data);
}
END_TEST

/* Asking for a gather makes "auto" start OpenCL even for a small job. */
START_TEST(auto_warns_of_a_device_that_miscomputes_and_moves_on)
{
    st5_context *context = open_untested("auto", ST5_GATHER_BUFFER, "gather_buffer");
    st5_context *host = open_host(MIB);
    const bytes content = make_data(PROSE, 1000);
    const bytes archive = encode(host, ST5_TRANSFORM, content);
    expect_equal(encode(context, ST5_TRANSFORM, content), archive);
    ck_assert(warnings > 0 && !st5_used_untested_driver(context));
    st5_destroy(context);
    st5_destroy(host);
    free(content.data);
    free(archive.data);
}
END_TEST

Suite *trust_suite(void)
{
    Suite *suite = suite_create("trust");
    TCase *tests = add_case(suite, "trust");
    tcase_add_loop_test(tests, a_right_driver_is_tried_once_on_the_program_that_it_runs, 0, 2);
    tcase_add_loop_test(tests, a_named_device_that_miscomputes_is_an_error, 0, 3);
    tcase_add_loop_test(tests, the_hash_of_device_buffers_is_tried_too, 0, 2);
    tcase_add_loop_test(tests, one_queue_makes_all_copies_of_the_callers_buffer, 0, 2);
    tcase_add_loop_test(tests, the_test_reaches_every_kernel_that_a_job_runs, 0, 6);
    tcase_add_loop_test(tests, the_test_reaches_the_fallback_sorts_and_a_job_does_not, 0, 3);
    tcase_add_test(tests, auto_warns_of_a_device_that_miscomputes_and_moves_on);
    return suite;
}
