#include "backend/opencl/shapes.h"

#include <stdio.h>
#include <string.h>

/* Measured on an H100. The portable tiles fit 32 KiB of local memory. */
static const kernel_tuning default_tunings[][2] = {
    /* carrying, gathering */
    [ST5_SHAPE_NVIDIA] = {{22, 32, 0x18}, {18, 16, 0x18}},
    [ST5_SHAPE_PORTABLE] = {{14, 1, 0}, {10, 1, 0}},
    [ST5_SHAPE_CPU] = {{1, 1, 0}, {1, 1, 0}},
};

static const char *quirks(const device_facts *facts, const queue_traits *traits)
{
    /* Oclgrind cannot run what its own compiler emits when it optimizes or inlines. */
    if (strstr(facts->platform, "Oclgrind"))
        return "-cl-opt-disable -Dalways_inline=unused";
    /* PoCL 7 declares the image functions under a macro that only OpenCL C 3.0 defines. */
    return facts->is_pocl && traits->gather == ST5_GATHER_IMAGE ? "-D__opencl_c_images=1" : "";
}

static u32 largest_group(const device_facts *facts)
{
    u32 items = 256;
    while (items > facts->max_group_items)
        items /= 2;
    return items;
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
    traits->tile_tuples = traits->group_items * tuning.item_tuples;
    (void)snprintf(wanted->options, sizeof wanted->options,
                   "-cl-std=CL1.2 -w %s %s -DSHAPE_%s -DGROUP_ITEMS=%u -DITEM_TUPLES=%u "
                   "-DINTERLEAVED_BLOCKS=%u -DMATCH_ANY=%u -DPAYLOAD_BYTES=%s",
                   quirks(facts, traits), request->parts, shapes[traits->shape],
                   traits->group_items, tuning.item_tuples, tuning.interleaved_blocks,
                   facts->has_match_any ? tuning.match_any : 0, gathers[traits->gather]);
}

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
                             .threads = 1,
                             .compute_units = facts->compute_units,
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
    traits->group_items = largest_group(facts);
    return traits->group_items >= traits->team_items ||
           FAIL(failure, ST5_ERROR_NO_DEVICE, "%s cannot run work-groups of 32", facts->name);
}

bool choose_shape(program *wanted, const device_facts *facts, const kernel_request *request,
                  failure *failure)
{
    if (!choose_traits(facts, request, &wanted->traits, failure))
        return false;
    write_options(wanted, facts, request);
    return true;
}

/* Smaller work-groups also take less local memory. The CPU shape would crawl on a GPU. */
bool simplify_shape(program *wanted, const device_facts *facts, const kernel_request *request)
{
    queue_traits *traits = &wanted->traits;
    if (traits->shape == ST5_SHAPE_NVIDIA && request->shape == ST5_SHAPE_AUTO)
        traits->shape = ST5_SHAPE_PORTABLE;
    else if (traits->shape == ST5_SHAPE_PORTABLE && traits->group_items > traits->team_items)
        traits->group_items /= 2;
    else
        return false;
    write_options(wanted, facts, request);
    return true;
}
