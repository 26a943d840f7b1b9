/* Builds the kernels for a device, in the best shape that it can run. */
#include "backend/opencl/pocl.h"
#include "backend/opencl/shapes.h"
#include "os/drivers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *source_lines[] = {
#include "kernel_source.inc"
};

/* Joins the lines that hold `word`, as far as they fit. */
static void quote_lines(char *to, size_t capacity, const char *log, const char *word)
{
    for (const char *line = log; *line; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");
        const size_t used = strlen(to);
        const char *found = strstr(line, word);
        if (found && found < line + length)
            (void)snprintf(to + used, capacity - used, "%s%.*s", used ? "; " : "",
                           (int)min_u64(length, capacity), line);
        line += length;
    }
}

/* Logs open with greetings and warnings, which would crowd out the errors. */
static void record_build_log(const device *device, program *wanted, cl_int result)
{
    static const char *const words[] = {"error", "Error", "ERROR", "fatal", ""};
    char lines[sizeof wanted->problem.detail] = "";
    size_t size = 0;
    (void)clGetProgramBuildInfo(wanted->handle, device->facts.id, CL_PROGRAM_BUILD_LOG, 0, NULL,
                                &size);
    char *log = calloc(size + 1, 1);
    if (log && clGetProgramBuildInfo(wanted->handle, device->facts.id, CL_PROGRAM_BUILD_LOG, size,
                                     log, NULL) == CL_SUCCESS)
        for (size_t i = 0; i < COUNT_OF(words) && !*lines; i++)
            quote_lines(lines, sizeof lines, log, words[i]);
    free(log);
    if (!*lines)
        (void)snprintf(lines, sizeof lines, "clBuildProgram gave %d", result);
    record_failure(&wanted->problem, ST5_ERROR_DEVICE, "the kernels do not build: %s", lines);
}

#define ASK(key, answer)                                                                           \
    OPENCL(failure, clGetKernelWorkGroupInfo, kernel, facts->id, key, sizeof(answer), &(answer),   \
           NULL)

static bool check_kernel(const device_facts *facts, cl_kernel kernel, failure *problem,
                         failure *failure)
{
    size_t required[3];
    size_t allowed;
    cl_ulong local_bytes;
    char name[128];
    if (!ASK(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, required) ||
        !ASK(CL_KERNEL_WORK_GROUP_SIZE, allowed) || !ASK(CL_KERNEL_LOCAL_MEM_SIZE, local_bytes) ||
        !OPENCL(failure, clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL))
        return false;
    if (allowed < required[0])
        record_failure(problem, ST5_ERROR_DEVICE,
                       "kernel %s needs work-groups of %zu, and the driver allows %zu", name,
                       required[0], allowed);
    if (local_bytes > facts->local_memory)
        record_failure(problem, ST5_ERROR_DEVICE,
                       "kernel %s needs %zu bytes of local memory, and the device has %zu", name,
                       (size_t)local_bytes, (size_t)facts->local_memory);
    return true;
}

static bool check_kernels(const device *device, program *built, failure *failure)
{
    cl_kernel kernels[KERNEL_COUNT];
    cl_uint count;
    const cl_int result = clCreateKernelsInProgram(built->handle, KERNEL_COUNT, kernels, &count);
    if (!check_opencl(result, "clCreateKernelsInProgram", failure))
        return false;
    bool has_answered = true;
    for (u32 i = 0; i < count; i++) {
        has_answered =
            has_answered && check_kernel(&device->facts, kernels[i], &built->problem, failure);
        (void)clReleaseKernel(kernels[i]);
    }
    return has_answered;
}

static bool build(const device *device, program *wanted, failure *failure)
{
    cl_device_id id = device->facts.id;
    save_signals();
    const cl_int result = clBuildProgram(wanted->handle, 1, &id, wanted->options, NULL, NULL);
    restore_signals();
    /* The second is what NVIDIA's assembler gives. */
    if (result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BINARY) {
        record_build_log(device, wanted, result);
        return true;
    }
    /* NVIDIA's compiler fits a kernel to its work-group, or fails; its answers understate. */
    return check_opencl(result, "clBuildProgram", failure) &&
           (device->facts.is_tested || device->facts.is_nvidia ||
            check_kernels(device, wanted, failure));
}

/* Sets `handle`, or `problem` if these options do not suit the device. Returns false only for a
 * failure that other options would not avoid. */
static bool compile_program(const device *device, program *wanted, failure *failure)
{
    cl_int result;
    wanted->handle = clCreateProgramWithSource(device->context, COUNT_OF(source_lines),
                                               source_lines, NULL, &result);
    if (!check_opencl(result, "clCreateProgramWithSource", failure))
        return false;
    const bool has_verdict = build(device, wanted, failure);
    if (!has_verdict || has_failed(&wanted->problem)) {
        (void)clReleaseProgram(wanted->handle);
        wanted->handle = NULL;
    }
    return has_verdict;
}

static const program *find_or_compile(device *device, const program *wanted, failure *failure)
{
    for (const program *known = device->programs; known; known = known->next)
        if (strcmp(known->options, wanted->options) == 0)
            return known;
    program *fresh = allocate(1, sizeof *fresh, failure);
    if (!fresh)
        return NULL;
    *fresh = *wanted;
    if (!compile_program(device, fresh, failure)) {
        free(fresh);
        return NULL;
    }
    fresh->next = device->programs;
    device->programs = fresh;
    return fresh;
}

const program *device_program(device *device, const kernel_request *request, failure *failure)
{
    program wanted = {0};
    if (!load_opencl(failure) || !choose_shape(&wanted, &device->facts, request, failure) ||
        (device->facts.is_pocl && !pocl_can_link(failure)))
        return NULL;
    pthread_mutex_lock(&device->programs_lock);
    const program *best = find_or_compile(device, &wanted, failure);
    const program *tried = best;
    while (tried && !tried->handle && simplify_shape(&wanted, &device->facts, request))
        tried = find_or_compile(device, &wanted, failure);
    pthread_mutex_unlock(&device->programs_lock);
    if (!tried || tried->handle)
        return tried;
    record_failure(failure, best->problem.status, "%s", best->problem.detail);
    return NULL;
}
