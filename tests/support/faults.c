/* The linker sends the library's calls to the wrappers here; tests.mk finds their names by the WRAP
 * at the start of a line. OpenCL's calls come through its table. */
#include "support/faults.h"

#include "stages/bwt.h"

#include <errno.h>
#include <xxhash.h>

atomic_long calls_left = -1;
atomic_long threads_left = -1;
atomic_long live_objects;
size_t largest_buffer = SIZE_MAX;
u32 xxhash_version;
bool sorts_by_doubling;
opencl_calls real_opencl;

static bool is_due(void)
{
    return calls_left >= 0 && calls_left-- == 0;
}

static bool has_thread_left(void)
{
    long left = threads_left;
    while (left > 0 && !atomic_compare_exchange_weak(&threads_left, &left, left - 1)) {
    }
    return left != 0;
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

static cl_int count_kernels(cl_int result, const cl_uint *count)
{
    return adjust(result == CL_SUCCESS ? *count : 0, result);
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
#define FAKE(name, type, parameters, value)                                                        \
    static type fake_##name parameters                                                             \
    {                                                                                              \
        __typeof__(name) *real = real_opencl.name;                                                 \
        return value;                                                                              \
    }
#define FAILS(call) is_due() ? CL_INVALID_OPERATION : (call)
#define CREATES(call) is_due() ? refuse(result, CL_OUT_OF_RESOURCES) : count(call)
#define WAITS cl_uint n, const cl_event *w, cl_event *e

/* clang-format off */
WRAP(calloc, void *, (size_t a, size_t b), is_due() ? NULL : real(a, b))
WRAP(posix_memalign, int, (void **a, size_t b, size_t c), is_due() ? ENOMEM : real(a, b, c))
WRAP(sort_mixed_buckets, bool, (stage_run *run), !sorts_by_doubling && real(run))
WRAP(XXH3_createState, XXH3_state_t *, (void), is_due() ? NULL : real())
WRAP(XXH_versionNumber, unsigned, (void), xxhash_version ? xxhash_version : real())
WRAP(pthread_create, int, (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d),
     is_due() || !has_thread_left() ? EAGAIN : real(a, b, c, d))
FAKE(clCreateContext, cl_context,
     (const cl_context_properties *a, cl_uint b, const cl_device_id *c,
      void (*d)(const char *, const void *, size_t, void *), void *f, cl_int *result),
     CREATES(real(a, b, c, d, f, result)))
FAKE(clCreateCommandQueue, cl_command_queue,
     (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *result),
     CREATES(real(a, b, c, result)))
FAKE(clCreateProgramWithSource, cl_program,
     (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *result),
     CREATES(real(a, b, c, d, result)))
FAKE(clCreateKernel, cl_kernel, (cl_program a, const char *b, cl_int *result),
     CREATES(real(a, b, result)))
FAKE(clCreateKernelsInProgram, cl_int, (cl_program a, cl_uint b, cl_kernel *c, cl_uint *d),
     FAILS(count_kernels(real(a, b, c, d), d)))
FAKE(clCreateBuffer, cl_mem, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int *result),
     c > largest_buffer ? refuse(result, CL_MEM_OBJECT_ALLOCATION_FAILURE)
                        : CREATES(real(a, b, c, d, result)))
FAKE(clCreateImage, cl_mem,
     (cl_context a, cl_mem_flags b, const cl_image_format *c, const cl_image_desc *d, void *f,
      cl_int *result),
     CREATES(real(a, b, c, d, f, result)))
FAKE(clRetainContext, cl_int, (cl_context a), adjust(1, real(a)))
FAKE(clRetainMemObject, cl_int, (cl_mem a), adjust(1, real(a)))
FAKE(clRetainCommandQueue, cl_int, (cl_command_queue a), adjust(1, real(a)))
FAKE(clReleaseCommandQueue, cl_int, (cl_command_queue a), adjust(-1, real(a)))
FAKE(clReleaseContext, cl_int, (cl_context a), adjust(-1, real(a)))
FAKE(clReleaseProgram, cl_int, (cl_program a), adjust(-1, real(a)))
FAKE(clReleaseKernel, cl_int, (cl_kernel a), adjust(-1, real(a)))
FAKE(clReleaseMemObject, cl_int, (cl_mem a), adjust(-1, real(a)))
FAKE(clBuildProgram, cl_int,
     (cl_program a, cl_uint b, const cl_device_id *c, const char *d, void (*f)(cl_program, void *),
      void *g),
     FAILS(real(a, b, c, d, f, g)))
FAKE(clGetKernelWorkGroupInfo, cl_int,
     (cl_kernel a, cl_device_id b, cl_kernel_work_group_info c, size_t d, void *f, size_t *g),
     FAILS(real(a, b, c, d, f, g)))
FAKE(clSetKernelArg, cl_int, (cl_kernel a, cl_uint b, size_t c, const void *d),
     FAILS(real(a, b, c, d)))
FAKE(clEnqueueNDRangeKernel, cl_int,
     (cl_command_queue q, cl_kernel a, cl_uint b, const size_t *c, const size_t *d,
      const size_t *f, WAITS),
     FAILS(real(q, a, b, c, d, f, n, w, e)))
FAKE(clEnqueueWriteBuffer, cl_int,
     (cl_command_queue q, cl_mem a, cl_bool b, size_t c, size_t d, const void *f, WAITS),
     FAILS(real(q, a, b, c, d, f, n, w, e)))
FAKE(clEnqueueReadBuffer, cl_int,
     (cl_command_queue q, cl_mem a, cl_bool b, size_t c, size_t d, void *f, WAITS),
     FAILS(real(q, a, b, c, d, f, n, w, e)))
FAKE(clEnqueueCopyBuffer, cl_int,
     (cl_command_queue q, cl_mem a, cl_mem b, size_t c, size_t d, size_t f, WAITS),
     FAILS(real(q, a, b, c, d, f, n, w, e)))
FAKE(clEnqueueFillBuffer, cl_int,
     (cl_command_queue q, cl_mem a, const void *b, size_t c, size_t d, size_t f, WAITS),
     FAILS(real(q, a, b, c, d, f, n, w, e)))
FAKE(clEnqueueMapBuffer, void *,
     (cl_command_queue q, cl_mem a, cl_bool b, cl_map_flags c, size_t d, size_t f, WAITS,
      cl_int *result),
     is_due() ? refuse(result, CL_MAP_FAILURE) : real(q, a, b, c, d, f, n, w, e, result))
FAKE(clFlush, cl_int, (cl_command_queue q), FAILS(real(q)))
FAKE(clFinish, cl_int, (cl_command_queue q), real(q) | (FAILS(CL_SUCCESS)))
/* clang-format on */
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)

void intercept_opencl(void)
{
    failure failure = {0};
    ck_assert_msg(load_opencl(&failure), "%s", failure.detail);
    if (!real_opencl.clFinish)
        real_opencl = opencl_table;
    opencl_table.clCreateContext = fake_clCreateContext;
    opencl_table.clCreateCommandQueue = fake_clCreateCommandQueue;
    opencl_table.clCreateProgramWithSource = fake_clCreateProgramWithSource;
    opencl_table.clCreateKernel = fake_clCreateKernel;
    opencl_table.clCreateKernelsInProgram = fake_clCreateKernelsInProgram;
    opencl_table.clCreateBuffer = fake_clCreateBuffer;
    opencl_table.clCreateImage = fake_clCreateImage;
    opencl_table.clRetainContext = fake_clRetainContext;
    opencl_table.clRetainMemObject = fake_clRetainMemObject;
    opencl_table.clRetainCommandQueue = fake_clRetainCommandQueue;
    opencl_table.clReleaseCommandQueue = fake_clReleaseCommandQueue;
    opencl_table.clReleaseContext = fake_clReleaseContext;
    opencl_table.clReleaseProgram = fake_clReleaseProgram;
    opencl_table.clReleaseKernel = fake_clReleaseKernel;
    opencl_table.clReleaseMemObject = fake_clReleaseMemObject;
    opencl_table.clBuildProgram = fake_clBuildProgram;
    opencl_table.clGetKernelWorkGroupInfo = fake_clGetKernelWorkGroupInfo;
    opencl_table.clSetKernelArg = fake_clSetKernelArg;
    opencl_table.clEnqueueNDRangeKernel = fake_clEnqueueNDRangeKernel;
    opencl_table.clEnqueueWriteBuffer = fake_clEnqueueWriteBuffer;
    opencl_table.clEnqueueReadBuffer = fake_clEnqueueReadBuffer;
    opencl_table.clEnqueueCopyBuffer = fake_clEnqueueCopyBuffer;
    opencl_table.clEnqueueFillBuffer = fake_clEnqueueFillBuffer;
    opencl_table.clEnqueueMapBuffer = fake_clEnqueueMapBuffer;
    opencl_table.clFlush = fake_clFlush;
    opencl_table.clFinish = fake_clFinish;
}
