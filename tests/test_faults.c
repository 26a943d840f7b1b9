/* Fails each allocation and OpenCL call in turn. The linker sends the library's calls to the
 * wrappers here; tests.mk finds their names by the WRAP at the start of a line. */
#include "support.h"

#include <errno.h>
#include <stdatomic.h>

static atomic_long calls_left = -1; /* the call that finds 0 fails */
static atomic_long live_objects;    /* OpenCL's; LeakSanitizer counts the host's */
static size_t largest_buffer = SIZE_MAX;
static u32 warnings;

static bool is_due(void)
{
    return calls_left >= 0 && calls_left-- == 0;
}

static void *refuse(cl_int *result, cl_int error)
{
    if (result)
        *result = error;
    return NULL;
}

static cl_int adjust(long change, cl_int result)
{
    live_objects += change;
    return result;
}

static void *count(void *object)
{
    live_objects += object != NULL;
    return object;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
#define WRAP(name, type, parameters, value)                                                        \
    __typeof__(name) __real_##name, __wrap_##name;                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        __typeof__(name) *real = __real_##name;                                                    \
        return value;                                                                              \
    }
#define FAILS(call) is_due() ? CL_INVALID_OPERATION : (call)
#define CREATES(call) is_due() ? refuse(result, CL_OUT_OF_RESOURCES) : count(call)
#define WAITS cl_uint n, const cl_event *w, cl_event *e

/* clang-format off */
WRAP(calloc, void *, (size_t a, size_t b), is_due() ? NULL : real(a, b))
WRAP(posix_memalign, int, (void **a, size_t b, size_t c), is_due() ? ENOMEM : real(a, b, c))
WRAP(XXH3_createState, XXH3_state_t *, (void), is_due() ? NULL : real())
WRAP(pthread_create, int, (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d),
     is_due() ? EAGAIN : real(a, b, c, d))
WRAP(clCreateContext, cl_context,
     (const cl_context_properties *a, cl_uint b, const cl_device_id *c,
      void (*d)(const char *, const void *, size_t, void *), void *f, cl_int *result),
     CREATES(real(a, b, c, d, f, result)))
WRAP(clCreateCommandQueue, cl_command_queue,
     (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *result),
     CREATES(real(a, b, c, result)))
WRAP(clCreateProgramWithSource, cl_program,
     (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *result),
     CREATES(real(a, b, c, d, result)))
WRAP(clCreateKernel, cl_kernel, (cl_program a, const char *b, cl_int *result),
     CREATES(real(a, b, result)))
WRAP(clCreateBuffer, cl_mem, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int *result),
     c > largest_buffer ? refuse(result, CL_MEM_OBJECT_ALLOCATION_FAILURE)
                        : CREATES(real(a, b, c, d, result)))
WRAP(clCreateImage, cl_mem,
     (cl_context a, cl_mem_flags b, const cl_image_format *c, const cl_image_desc *d, void *f,
      cl_int *result),
     CREATES(real(a, b, c, d, f, result)))
WRAP(clRetainCommandQueue, cl_int, (cl_command_queue a), adjust(1, real(a)))
WRAP(clReleaseCommandQueue, cl_int, (cl_command_queue a), adjust(-1, real(a)))
WRAP(clReleaseContext, cl_int, (cl_context a), adjust(-1, real(a)))
WRAP(clReleaseProgram, cl_int, (cl_program a), adjust(-1, real(a)))
WRAP(clReleaseKernel, cl_int, (cl_kernel a), adjust(-1, real(a)))
WRAP(clReleaseMemObject, cl_int, (cl_mem a), adjust(-1, real(a)))
WRAP(clBuildProgram, cl_int,
     (cl_program a, cl_uint b, const cl_device_id *c, const char *d, void (*f)(cl_program, void *),
      void *g),
     FAILS(real(a, b, c, d, f, g)))
WRAP(clGetKernelWorkGroupInfo, cl_int,
     (cl_kernel a, cl_device_id b, cl_kernel_work_group_info c, size_t d, void *f, size_t *g),
     FAILS(real(a, b, c, d, f, g)))
WRAP(clSetKernelArg, cl_int, (cl_kernel a, cl_uint b, size_t c, const void *d),
     FAILS(real(a, b, c, d)))
WRAP(clEnqueueNDRangeKernel, cl_int,
     (cl_command_queue q, cl_kernel a, cl_uint b, const size_t *c, const size_t *d,
      const size_t *f, WAITS),
     FAILS(real(q, a, b, c, d, f, n, w, e)))
WRAP(clEnqueueWriteBuffer, cl_int,
     (cl_command_queue q, cl_mem a, cl_bool b, size_t c, size_t d, const void *f, WAITS),
     FAILS(real(q, a, b, c, d, f, n, w, e)))
WRAP(clEnqueueReadBuffer, cl_int,
     (cl_command_queue q, cl_mem a, cl_bool b, size_t c, size_t d, void *f, WAITS),
     FAILS(real(q, a, b, c, d, f, n, w, e)))
WRAP(clEnqueueCopyBuffer, cl_int,
     (cl_command_queue q, cl_mem a, cl_mem b, size_t c, size_t d, size_t f, WAITS),
     FAILS(real(q, a, b, c, d, f, n, w, e)))
WRAP(clEnqueueFillBuffer, cl_int,
     (cl_command_queue q, cl_mem a, const void *b, size_t c, size_t d, size_t f, WAITS),
     FAILS(real(q, a, b, c, d, f, n, w, e)))
WRAP(clEnqueueMapBuffer, void *,
     (cl_command_queue q, cl_mem a, cl_bool b, cl_map_flags c, size_t d, size_t f, WAITS,
      cl_int *result),
     is_due() ? refuse(result, CL_MAP_FAILURE) : real(q, a, b, c, d, f, n, w, e, result))
WRAP(clFlush, cl_int, (cl_command_queue q), FAILS(real(q)))
WRAP(clFinish, cl_int, (cl_command_queue q), real(q) | (FAILS(CL_SUCCESS)))
/* clang-format on */
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)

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
        free_engines(context, 0);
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
    ck_assert_uint_gt(context->choice == CHOOSE_AUTO ? rescues : failures, 10);
    st5_destroy(context);
    ck_assert_int_eq(live_objects, 0);
    free(content.data);
    free(archive.data);
}
END_TEST

START_TEST(a_device_short_of_memory_gets_smaller_batches)
{
    st5_context *context = open_opencl(1000);
    const bytes content = make_data(PROSE, 8 * MIB);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    free_engines(context, 0);
    /* Few lanes, so that their batches are large on any machine. */
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    largest_buffer = 3 * MIB;
    expect_equal(encode(context, ST5_COMPRESS, content), archive);
    ck_assert_uint_lt(context->engines[0]->batch.shape.count,
                      context->engines[0]->plan.shape.count);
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
