/* The host and a device on one job: side by side, and when the device fails. */
#include "schedule/devices.h"
#include "schedule/worker.h"
#include "support/archives.h"
#include "support/faults.h"

#include <unistd.h>

#define BLOCK ((size_t)200)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)

static atomic_uint launches;
static u32 last_good_launch = UINT32_MAX;
static atomic_bool has_device_workers;
static u32 warnings;
static __typeof__(opencl_table.clEnqueueNDRangeKernel) real_launch;

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offsets, const size_t *items, const size_t *group, cl_uint waits,
                     const cl_event *events, cl_event *event)
{
    if (launches++ > last_good_launch)
        return CL_INVALID_COMMAND_QUEUE;
    return real_launch(queue, kernel, dimensions, offsets, items, group, waits, events, event);
}

static void watch_log(void *user, st5_log_level level, const char *line)
{
    (void)user;
    warnings += level == ST5_LOG_WARNING;
    if (strstr(line, "; workers") && !strstr(line, " on host"))
        has_device_workers = true;
}

/* Under "auto", with a GPU even where the machine has none, that even small jobs use. */
static st5_context *open_with_gpu(void)
{
    const device_facts *facts;
    ck_assert_uint_gt(discover_devices(&facts, &(failure){0}), 0);
    if (!devices_of_kind(true))
        ((device_facts *)facts)->is_gpu = true;
    real_launch = opencl_table.clEnqueueNDRangeKernel;
    opencl_table.clEnqueueNDRangeKernel = launch;
    st5_context *context = open_route((route){.devices = "auto"}, BLOCK);
    context->tuning = (pipeline_tuning){.small_job_bytes = 1, .gpu_batch_bytes = 3 * SEGMENT};
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 3));
    st5_set_log(context, watch_log, NULL);
    return context;
}

START_TEST(the_host_finishes_what_a_failed_device_had)
{
    st5_context *host = open_host(BLOCK);
    const bytes content = make_data(PROSE, 30 * SEGMENT);
    const bytes archive = encode(host, ST5_TRANSFORM, content);
    st5_context *context = open_with_gpu();
    const int out = file_with((bytes){0});
    last_good_launch = 20;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_WRITE_AHEAD, _i & 1));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SHAPE, ST5_SHAPE_PORTABLE));
    EXPECT_OK(context, (_i & 2 ? st5_decompress_fd : st5_transform_fd)(
                           context, file_with(_i & 2 ? archive : content), out));
    expect_equal(drain_file(out), _i & 2 ? content : archive);
    /* Each device is tried once, and fails. */
    ck_assert_uint_eq(warnings,
                      __builtin_popcountll(devices_of_kind(true) | devices_of_kind(false)));
    ck_assert_uint_gt(launches, last_good_launch);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
    st5_destroy(host);
}
END_TEST

static int hold_back_the_host(void *user, uint64_t read, uint64_t written)
{
    (void)user, (void)read, (void)written;
    return launches == 0 && usleep(20000) != 0;
}

/* To a file in order or not, through a stream, or through a reader. */
static bytes restore_by(int way, st5_context *context, bytes archive, size_t size)
{
    bytes out = {0};
    st5_reader *reader;
    if (way < 2) {
        const int file = file_with((bytes){0});
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_WRITE_AHEAD, way));
        EXPECT_OK(context, st5_decompress_fd(context, file_with(archive), file));
        out = drain_file(file);
    } else if (way == 2) {
        EXPECT_OK(context, st5_stream_begin(context, ST5_DECOMPRESS, collect, &out));
        EXPECT_OK(context, st5_stream_write(context, archive.data, archive.size));
        EXPECT_OK(context, st5_stream_end(context));
    } else {
        out = new_bytes(size);
        EXPECT_OK(context, st5_reader_open(context, archive.data, archive.size, &reader));
        EXPECT_OK(context, st5_reader_read(reader, out.data, size, &out.size));
        st5_reader_close(reader);
    }
    return out;
}

START_TEST(the_host_and_a_gpu_decode_together)
{
    st5_context *host = open_host(BLOCK);
    const bytes content = make_data(PROSE, 300 * SEGMENT);
    const bytes archive = encode(host, ST5_TRANSFORM, content);
    st5_context *context = open_with_gpu();
    /* Builds the kernels first, so that the device joins in time. */
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SHAPE, ST5_SHAPE_PORTABLE));
    EXPECT_OK(context,
              st5_decompress_range(context, archive.data, archive.size, 0, 1, &(u8){0}, 1, NULL));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SHAPE, ST5_SHAPE_AUTO));
    launches = 0;
    has_device_workers = false;
    st5_set_progress(context, hold_back_the_host, NULL);
    expect_equal(restore_by(_i, context, archive, content.size), content);
    ck_assert(has_device_workers && launches > 0 && warnings == 0 &&
              !context->workers[0]->plan.device);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
    st5_destroy(host);
}
END_TEST

static cl_context refuse_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *ids,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user, cl_int *result)
{
    (void)properties, (void)count, (void)ids, (void)notify, (void)user;
    *result = CL_OUT_OF_HOST_MEMORY;
    return NULL;
}

/* The warning shows that the GPU was wanted, and saves building its kernels. */
START_TEST(a_stored_first_segment_does_not_keep_the_gpu_out)
{
    st5_context *context = open_with_gpu();
    st5_context *host = open_host(64 * KIB);
    bytes content = make_data(NOISE, 2 * MIB);
    const bytes rest = make_data(PERIOD_5, 28 * MIB);
    append_bytes(&content, rest.data, rest.size);
    EXPECT_OK(host, st5_set_option(host, ST5_OPTION_FORMAT, 2));
    EXPECT_OK(host, st5_set_option(host, ST5_OPTION_SEGMENT_SIZE, 2 * MIB));
    const bytes archive = encode(host, ST5_COMPRESS, content);
    opencl_table.clCreateContext = refuse_context;
    context->tuning = (pipeline_tuning){0};
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    expect_decodes_to(context, archive, content);
    ck_assert_uint_gt(warnings, 0);
    free(content.data);
    free(rest.data);
    free(archive.data);
    st5_destroy(context);
    st5_destroy(host);
}
END_TEST

/* Noise is too quick on the host to repay a GPU, but a quarter of something else is not. */
START_TEST(a_gpu_is_started_only_for_what_is_slow_to_compress)
{
    st5_context *context = open_with_gpu();
    bytes content = make_data(NOISE, 12 * MIB);
    const bytes rest = make_data(_i ? PROSE : NOISE, 4 * MIB);
    append_bytes(&content, rest.data, rest.size);
    opencl_table.clCreateContext = refuse_context;
    context->tuning = (pipeline_tuning){0};
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_VERIFY, ST5_VERIFY_NEVER));
    free(encode(context, ST5_COMPRESS, content).data);
    ck_assert_int_eq(warnings > 0, _i);
    free(content.data);
    free(rest.data);
    st5_destroy(context);
}
END_TEST

START_TEST(an_integrated_gpu_shares_the_host_budget)
{
    st5_context *context = open_with_gpu();
    device *gpu =
        start_device(context, (u32)__builtin_ctzll(devices_of_kind(true)), &context->failure);
    const batch_plan segment = plan_for(
        &(segment_header){.recipe = ST5_ONLY_RECIPE, .block_size = 4 * MIB, .length = 16 * MIB},
        true);
    const workload work = {.segment = segment,
                           .usual = segment,
                           .size = 10 * GIB,
                           .most_tasks = MAX_BATCH_SEGMENTS,
                           .most_workers = MAX_WORKERS};
    worker_plan plan;
    context->tuning = (pipeline_tuning){0};
    gpu->facts.shares_host_memory = true;
    ck_assert(plan_device(context, gpu, &work, GIB, &plan, &context->failure));
    ck_assert(plan.host_bytes <= GIB &&
              plan.workers * batch_memory(&plan.traits, &plan.batch).device <= GIB);
    st5_destroy(context);
}
END_TEST

START_TEST(level_9_fits_a_card_of_4_gib)
{
    st5_context *context = open_with_gpu();
    device *gpu =
        start_device(context, (u32)__builtin_ctzll(devices_of_kind(true)), &context->failure);
    encoding best;
    ck_assert(choose_encoding(&(settings){.level = 9}, true, &best, &context->failure));
    const batch_plan segment = plan_for_input(&best, 10 * GIB, _i);
    const workload work = {.segment = segment,
                           .usual = segment,
                           .size = 10 * GIB,
                           .most_tasks = MAX_BATCH_SEGMENTS,
                           .most_workers = MAX_WORKERS};
    worker_plan plan;
    gpu->facts.shares_host_memory = false;
    gpu->facts.memory = 4 * GIB;
    gpu->facts.max_buffer = GIB;
    ck_assert_msg(plan_device(context, gpu, &work, 8 * GIB, &plan, &context->failure), "%s",
                  context->failure.detail);
    ck_assert_uint_le(plan.memory.device, 40 * batch_bytes(&plan.batch.extent));
    st5_destroy(context);
}
END_TEST

Suite *failover_suite(void)
{
    Suite *suite = suite_create("failover");
    TCase *tests = add_case(suite, "failover");
    tcase_add_loop_test(tests, the_host_finishes_what_a_failed_device_had, 0, 4);
    tcase_add_loop_test(tests, the_host_and_a_gpu_decode_together, 0, 4);
    tcase_add_test(tests, a_stored_first_segment_does_not_keep_the_gpu_out);
    tcase_add_loop_test(tests, a_gpu_is_started_only_for_what_is_slow_to_compress, 0, 2);
    tcase_add_test(tests, an_integrated_gpu_shares_the_host_budget);
    tcase_add_loop_test(tests, level_9_fits_a_card_of_4_gib, 0, 2);
    return suite;
}
