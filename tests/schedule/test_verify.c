/* ST5_OPTION_VERIFY, with a driver that passes its known-answer test and goes wrong later. */
#include "schedule/devices.h"
#include "schedule/worker.h"
#include "support/archives.h"
#include "support/faults.h"

#define BLOCK ((size_t)400)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)

static atomic_int good_reads = -1; /* the read of a body that finds 0 gets a wrong byte */
static atomic_uint warnings;

static cl_int read_badly(cl_command_queue queue, cl_mem from, cl_bool blocks, size_t offset,
                         size_t size, void *to, cl_uint count, const cl_event *waits,
                         cl_event *event)
{
    const bool is_bad = size >= SEGMENT && good_reads-- == 0;
    const cl_int result = (real_opencl.clEnqueueReadBuffer)(queue, from, blocks || is_bad, offset,
                                                            size, to, count, waits, event);
    if (is_bad)
        ((u8 *)to)[1000] ^= 1;
    return result;
}

static void count_warning(void *user, st5_log_level level, const char *line)
{
    (void)user;
    warnings += level == ST5_LOG_WARNING && strstr(line, "verification failed");
}

/* The gather makes "auto" take OpenCL for a small job. */
static st5_context *open_unreliable(const char *devices, bool is_tested, st5_verify verify)
{
    ck_assert(is_tested || setenv("ST5_UNTESTED", "1", 1) == 0);
    intercept_opencl();
    opencl_table.clEnqueueReadBuffer = read_badly;
    st5_context *context = open_route((route){devices, .gather = ST5_GATHER_BUFFER}, BLOCK);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_VERIFY, verify));
    st5_set_log(context, count_warning, NULL);
    return context;
}

/* A body is fetched twice: to be verified, and to be written. */
START_TEST(a_wrong_segment_is_never_written)
{
    st5_context *context = open_unreliable("cpu", _i & 2, ST5_VERIFY_UNTESTED + _i / 2);
    const bytes content = make_data(PROSE, SEGMENT);
    const bytes column = new_bytes(SEGMENT);
    const int out = file_with((bytes){0});
    free(encode(context, ST5_TRANSFORM, content).data);
    good_reads = _i & 1;
    EXPECT_STATUS(context, st5_transform_fd(context, file_with(content), out), ST5_ERROR_DEVICE);
    ck_assert_ptr_nonnull(strstr(st5_error_detail(context), "verification failed"));
    expect_equal(drain_file(out), (bytes){0});
    for (int is_right = 0; is_right < 2; is_right++) {
        good_reads = is_right ? -1 : _i & 1;
        EXPECT_STATUS(
            context,
            st5_transform_block(context, content.data, SEGMENT, column.data, SEGMENT, NULL),
            is_right ? ST5_OK : ST5_ERROR_DEVICE);
    }
    free(column.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(under_auto_the_wrong_work_is_done_again)
{
    st5_context *context = open_unreliable("auto", false, ST5_VERIFY_UNTESTED);
    const bytes content = make_data(PROSE, 9 * SEGMENT);
    const bytes archive = encode(context, ST5_TRANSFORM, content);
    ck_assert_uint_eq(warnings, 0);
    good_reads = 0;
    expect_equal(encode(context, ST5_TRANSFORM, content), archive);
    ck_assert_uint_eq(warnings, 1);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

static void change_content(void *content, st5_log_level level, const char *line)
{
    (void)line;
    if (level == ST5_LOG_WARNING)
        memset(content, 'a', SEGMENT / 2);
}

/* The second fetch fails, by when the segment has its place. A device may also have been wrong. */
START_TEST(work_that_is_done_again_must_fit_its_place)
{
    st5_context *context = open_unreliable("auto", false, ST5_VERIFY_UNTESTED);
    const bytes content = make_data(PROSE, SEGMENT);
    const bytes archive = encode(context, ST5_TRANSFORM, content);
    for (int changes = 0; changes < 2; changes++) {
        st5_set_log(context, changes ? change_content : NULL, content.data);
        good_reads = 1;
        EXPECT_STATUS(
            context,
            st5_transform(context, content.data, SEGMENT, archive.data, archive.size, NULL),
            changes ? ST5_ERROR_DEVICE : ST5_OK);
        if (!changes)
            expect_decodes_to(context, archive, content);
    }
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

static void verify_from_now_on(void *context, st5_log_level level, const char *line)
{
    (void)line;
    if (level == ST5_LOG_WARNING)
        ((st5_context *)context)->verify = ST5_VERIFY_ALWAYS;
}

static cl_int fail_to_read(cl_command_queue queue, cl_mem from, cl_bool blocks, size_t offset,
                           size_t size, void *to, cl_uint count, const cl_event *waits,
                           cl_event *event)
{
    return size >= SEGMENT ? CL_INVALID_COMMAND_QUEUE
                           : (real_opencl.clEnqueueReadBuffer)(queue, from, blocks, offset, size,
                                                               to, count, waits, event);
}

/* As when an untested device takes over from a tested one: only then is a bare block hashed. */
START_TEST(a_bare_block_may_be_verified_only_when_it_is_done_again)
{
    st5_context *context = open_unreliable("auto", true, ST5_VERIFY_NEVER);
    const bytes content = make_data(PROSE, SEGMENT);
    const bytes columns[] = {new_bytes(SEGMENT), new_bytes(SEGMENT)};
    size_t indices[2];
    st5_set_log(context, verify_from_now_on, context);
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(context, st5_transform_block(context, content.data, SEGMENT, columns[i].data,
                                               SEGMENT, &indices[i]));
        opencl_table.clEnqueueReadBuffer = fail_to_read;
    }
    ck_assert(context->verify == ST5_VERIFY_ALWAYS && indices[0] == indices[1]);
    expect_equal(columns[1], columns[0]);
    free(columns[0].data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

/* PoCL is planned for as a GPU would be. */
START_TEST(half_of_a_gpus_workers_can_check_on_all_threads)
{
    enum { THREADS = 4 };
    st5_context *context = open_unreliable("cpu", false, ST5_VERIFY_UNTESTED);
    st5_context *host = open_host(BLOCK);
    const u32 number = (u32)__builtin_ctzll(devices_of_kind(false));
    start_device(context, number, &context->failure)->facts.is_gpu = true;
    context->tuning.gpu_workers = THREADS;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, THREADS));
    const bytes content = make_data(PROSE, 9 * SEGMENT);
    const bytes archive = encode(host, ST5_TRANSFORM, content);
    expect_equal(encode(context, ST5_TRANSFORM, content), archive);
    u32 checkers = 0;
    for (u32 i = 0; i < THREADS; i++) {
        const queue *checker = context->workers[i]->checker.queue;
        ck_assert(!checker || checker->traits.threads * (THREADS / 2) == THREADS);
        checkers += checker != NULL;
    }
    ck_assert_uint_gt(checkers, 0);
    free(archive.data);
    free(content.data);
    st5_destroy(host);
    st5_destroy(context);
}
END_TEST

START_TEST(the_host_verifies_itself_only_if_asked_and_within_the_stated_need)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(_i ? PROSE : NOISE, 5 * SEGMENT + 3);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    const u64 plain = st5_memory_needed(context, ST5_COMPRESS, content.size);
    for (st5_verify verify = ST5_VERIFY_UNTESTED; verify <= ST5_VERIFY_ALWAYS; verify++) {
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_VERIFY, verify));
        const u64 need = st5_memory_needed(context, ST5_COMPRESS, content.size);
        ck_assert(verify == ST5_VERIFY_ALWAYS ? need > plain : need == plain);
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, need));
        expect_equal(encode(context, ST5_COMPRESS, content), archive);
    }
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

Suite *verify_suite(void)
{
    Suite *suite = suite_create("verify");
    TCase *tests = add_case(suite, "verify");
    tcase_add_loop_test(tests, a_wrong_segment_is_never_written, 0, 4);
    tcase_add_test(tests, under_auto_the_wrong_work_is_done_again);
    tcase_add_test(tests, work_that_is_done_again_must_fit_its_place);
    tcase_add_test(tests, a_bare_block_may_be_verified_only_when_it_is_done_again);
    tcase_add_test(tests, half_of_a_gpus_workers_can_check_on_all_threads);
    tcase_add_loop_test(tests, the_host_verifies_itself_only_if_asked_and_within_the_stated_need, 0,
                        2);
    return suite;
}
