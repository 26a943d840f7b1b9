#include "stages/bwt.h"

static bool is_cpu(const queue_traits *traits)
{
    return traits->shape == ST5_SHAPE_CPU;
}

static void plan_bwt(stage_plan *plan)
{
    plan_blocks(plan);
    (is_cpu(plan->traits) ? plan_bwt_on_cpu : plan_bwt_on_gpu)(plan);
}

static void sort_bwt(stage_run *run)
{
    begin_sorting(run);
    (is_cpu(&run->queue->traits) ? sort_bwt_on_cpu : sort_bwt_on_gpu)(run);
    end_sorting(run);
}

static void invert_bwt(stage_run *run)
{
    begin_inverting(run);
    (is_cpu(&run->queue->traits) ? invert_bwt_on_cpu : invert_bwt_on_gpu)(run);
    end_inverting(run);
}

static bool read_bwt_side(stage_run *run, u32 s, bit_reader *in)
{
    return read_blocks(run, s, in, 1);
}

const stage bwt_stage = {
    .name = "bwt",
    .kernels = "WITH_BWT",
    .step = TRANSFORM_STEP,
    .id = FULL_SORT,
    .decodes_in_place = true,
    .costs = {{.host_nanoseconds = 25, .gpu_batch_bytes = 32 * MIB},
              {.host_nanoseconds = 12, .gpu_batch_bytes = 32 * MIB}},
    .plan = plan_bwt,
    .encode = sort_bwt,
    .decode = invert_bwt,
    .write_side = write_blocks,
    .read_side = read_bwt_side,
};
