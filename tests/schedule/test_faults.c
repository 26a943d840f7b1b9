/* Fails each allocation and OpenCL call in turn. */
#include "schedule/worker.h"
#include "support/faults.h"

static u32 warnings;

static void count_warning(void *user, st5_log_level level, const char *line)
{
    (void)user, (void)line;
    warnings += level == ST5_LOG_WARNING;
}

typedef struct trial {
    route route;
    st5_operation operation;
    bool streams;
} trial;

/* Under "auto", asking for a gather or a shape makes even a small job start OpenCL. */
static const trial trials[] = {{{.devices = "host"}, ST5_COMPRESS, true},
                               {{.devices = "host"}, ST5_DECOMPRESS, true},
                               {{.devices = "all"}, ST5_COMPRESS, false},
                               {{.devices = "all"}, ST5_DECOMPRESS, false},
                               {{"all", 0, ST5_GATHER_IMAGE, false}, ST5_TRANSFORM, false},
                               {{"auto", 0, ST5_GATHER_BUFFER, false}, ST5_TRANSFORM, false},
                               {{"auto", 0, ST5_GATHER_BUFFER, false}, ST5_TRANSFORM, true},
                               {{"auto", ST5_SHAPE_PORTABLE, 0, false}, ST5_DECOMPRESS, true}};

static st5_status attempt(st5_context *context, trial trial, bytes in, bytes *out)
{
    __typeof__(st5_compress) *const calls[] = {NULL, st5_transform, st5_compress, st5_decompress};
    if (!trial.streams)
        return calls[trial.operation](context, in.data, in.size, out->data, out->size, &out->size);
    out->size = 0;
    const st5_status begun = st5_stream_begin(context, trial.operation, collect, out);
    if (begun != ST5_OK)
        return begun;
    (void)st5_stream_write(context, in.data, in.size);
    return st5_stream_end(context);
}

START_TEST(each_failure_gives_a_clean_error_or_the_right_bytes)
{
    const trial trial = trials[_i];
    intercept_opencl();
    const bool decodes = trial.operation == ST5_DECOMPRESS;
    st5_context *context = open_host(20);
    const bytes content = make_data(TWO_SYMBOLS, 12000);
    const bytes archive = encode(context, decodes ? ST5_COMPRESS : trial.operation, content);
    const bytes expected = decodes ? content : archive;
    u32 failures = 0;
    u32 rescues = 0;
    for (long call = 0, left = -1; left < 0; call++) {
        /* A device takes long to start, so only the earliest calls get a fresh one. */
        if (call < 12) {
            st5_destroy(context);
            context = open_route(trial.route, 20);
            st5_set_log(context, count_warning, NULL);
            EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, trial.streams ? 2 : 1));
        }
        free_workers(context, 0);
        bytes out = new_bytes(expected.size);
        warnings = 0;
        calls_left = call < 12 ? call : call - 12;
        const st5_status status = attempt(context, trial, decodes ? archive : content, &out);
        left = atomic_exchange(&calls_left, -1);
        ck_assert_msg(status == ST5_OK
                          ? are_equal(out, expected)
                          : status == ST5_ERROR_MEMORY ||
                                (status == ST5_ERROR_DEVICE && context->choice != CHOOSE_AUTO),
                      "call %ld gave %d: %s", call, status, st5_error_detail(context));
        failures += status != ST5_OK;
        rescues += status == ST5_OK && warnings > 0;
        free(out.data);
    }
    /* The host makes up for most allocations that fail, with fewer workers or smaller batches. */
    ck_assert_uint_gt(context->choice == CHOOSE_AUTO ? rescues : failures,
                      context->choice == CHOOSE_HOST ? 4 : 10);
    st5_destroy(context);
    ck_assert_int_eq(live_objects, 0);
    free(content.data);
    free(archive.data);
}
END_TEST

START_TEST(a_device_short_of_memory_gets_smaller_batches)
{
    intercept_opencl();
    st5_context *context = open_opencl(1000);
    const bytes content = make_data(PROSE, 8 * MIB);
    /* Few lanes, so that their batches are large on any machine. */
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    const bytes archive = encode(context, ST5_COMPRESS, content);
    const u32 planned = context->workers[0]->plan.batch.extent.count;
    /* A GPU's batches must be halved several times, and a CPU's once. */
    largest_buffer = min_u64(3 * MIB, context->workers[0]->plan.memory.largest_buffer / 4 * 3);
    free_workers(context, 0);
    expect_equal(encode(context, ST5_COMPRESS, content), archive);
    ck_assert_uint_lt(context->workers[0]->plan.batch.extent.count, planned);
    expect_decodes_to(context, archive, content);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

Suite *faults_suite(void)
{
    Suite *suite = suite_create("faults");
    TCase *tests = add_case(suite, "faults");
    tcase_add_loop_test(tests, each_failure_gives_a_clean_error_or_the_right_bytes, 0,
                        COUNT_OF(trials));
    tcase_add_test(tests, a_device_short_of_memory_gets_smaller_batches);
    return suite;
}
