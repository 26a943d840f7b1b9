/* Chooses a shape and its tuning for a device, and builds the kernels. */
#include "backend/opencl/device.h"
#include "backend/opencl/pocl.h"
#include "backend/opencl/signals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *source_lines[] = {
#include "kernel_source.inc"
};

/* Measured on an H100. The portable tiles fit 32 KiB of local memory. */
static const kernel_tuning default_tunings[][2] = {
    /* carrying, gathering */
    [ST5_SHAPE_NVIDIA] = {{20, 16, 0x18}, {16, 16, 0}},
    [ST5_SHAPE_PORTABLE] = {{12, 1, 0}, {10, 1, 0}},
    [ST5_SHAPE_CPU] = {{1, 1, 0}, {1, 1, 0}},
};

static bool choose_traits(const device_facts *facts, const kernel_request *request,
                          queue_traits *traits, failure *failure)
{
    const st5_shape natural = facts->is_nvidia ? ST5_SHAPE_NVIDIA
                              : facts->is_gpu  ? ST5_SHAPE_PORTABLE
                                               : ST5_SHAPE_CPU;
    const bool may_gather = request->gather && !request->decodes;
    *traits = (queue_traits){.shape = request->shape ? request->shape : natural,
                             .gather = may_gather ? request->gather : ST5_GATHER_CARRY,
                             .group_items = 1,
                             .team_items = 1,
                             .lanes = 8,
                             .workers = 1,
                             .image_bytes = min_u64(4 * facts->image_pixels, GIB),
                             .wants_pinned = facts->is_gpu,
                             .part_bytes = 2U << 20};
    if (traits->shape == ST5_SHAPE_NVIDIA && !facts->is_nvidia)
        return FAIL(failure, ST5_ERROR_NO_DEVICE, "%s cannot run the NVIDIA shape", facts->name);
    if (traits->gather == ST5_GATHER_IMAGE && !facts->image_pixels)
        return FAIL(failure, ST5_ERROR_NO_DEVICE, "%s has no images: choose another gather",
                    facts->name);
    if (traits->shape == ST5_SHAPE_CPU)
        return true;
    traits->lanes = 1;
    traits->team_items = 32;
    for (traits->group_items = 256; traits->group_items > facts->max_group_items;)
        traits->group_items /= 2;
    return traits->group_items >= traits->team_items ||
           FAIL(failure, ST5_ERROR_NO_DEVICE, "%s cannot run work-groups of 32", facts->name);
}

static void write_options(program *wanted, const device_facts *facts, const kernel_request *request)
{
    static const char *const shapes[] = {
        [ST5_SHAPE_NVIDIA] = "NVIDIA", [ST5_SHAPE_PORTABLE] = "PORTABLE", [ST5_SHAPE_CPU] = "CPU"};
    static const char *const gathers[] = {[ST5_GATHER_BUFFER] = "4 -DWITH_GATHER",
                                          [ST5_GATHER_IMAGE] = "4 -DWITH_GATHER -DHAS_IMAGES",
                                          [ST5_GATHER_CARRY] = "1"};
    queue_traits *traits = &wanted->traits;
    const kernel_tuning tuning =
        request->tuning.item_tuples
            ? request->tuning
            : default_tunings[traits->shape][traits->gather != ST5_GATHER_CARRY];
    /* Oclgrind cannot run what its own compiler emits when it optimizes or inlines. */
    const char *quirks =
        strstr(facts->platform, "Oclgrind") ? "-cl-opt-disable -Dalways_inline=unused" : "";
    traits->tile_tuples = traits->group_items * tuning.item_tuples;
    (void)snprintf(wanted->options, sizeof wanted->options,
                   "-cl-std=CL1.2 -w %s %s -DSHAPE_%s -DGROUP_ITEMS=%u -DITEM_TUPLES=%u "
                   "-DINTERLEAVED_BLOCKS=%u -DMATCH_ANY=%u -DPAYLOAD_BYTES=%s",
                   quirks, request->parts, shapes[traits->shape], traits->group_items,
                   tuning.item_tuples, tuning.interleaved_blocks, tuning.match_any,
                   gathers[traits->gather]);
}

static void record_build_log(const device *device, cl_program handle, failure *failure)
{
    char log[16384] = "";
    (void)clGetProgramBuildInfo(handle, device->facts.id, CL_PROGRAM_BUILD_LOG, sizeof log, log,
                                NULL);
    record_failure(failure, ST5_ERROR_DEVICE, "the kernels do not build: %.*s",
                   (int)strcspn(log, "\n"), log);
}

static bool build(const device *device, program *wanted, failure *failure)
{
    cl_int result;
    wanted->handle = clCreateProgramWithSource(device->context, COUNT_OF(source_lines),
                                               source_lines, NULL, &result);
    if (!check_opencl(result, "clCreateProgramWithSource", failure))
        return false;
    saved_signals saved;
    save_signals(&saved);
    result = clBuildProgram(wanted->handle, 1, &device->facts.id, wanted->options, NULL, NULL);
    restore_signals(&saved);
    if (result == CL_BUILD_PROGRAM_FAILURE)
        record_build_log(device, wanted->handle, failure);
    if (check_opencl(result, "clBuildProgram", failure))
        return true;
    (void)clReleaseProgram(wanted->handle);
    return false;
}

static const program *find_or_build(device *device, program *wanted, failure *failure)
{
    for (const program *built = device->programs; built; built = built->next)
        if (strcmp(built->options, wanted->options) == 0)
            return built;
    program *fresh = allocate(1, sizeof *fresh, failure);
    if (!fresh || !build(device, wanted, failure)) {
        free(fresh);
        return NULL;
    }
    *fresh = *wanted;
    fresh->next = device->programs;
    device->programs = fresh;
    return fresh;
}

const program *device_program(device *device, const kernel_request *request, failure *failure)
{
    program wanted = {0};
    if (!load_opencl(failure) || !choose_traits(&device->facts, request, &wanted.traits, failure) ||
        (device->facts.is_pocl && !pocl_can_link(failure)))
        return NULL;
    write_options(&wanted, &device->facts, request);
    pthread_mutex_lock(&device->programs_lock);
    const program *built = find_or_build(device, &wanted, failure);
    pthread_mutex_unlock(&device->programs_lock);
    return built;
}
