#include "stages/bwt.h"

static bool is_cpu(const queue_traits *traits)
{
    return traits->shape == ST5_SHAPE_CPU;
}

static void plan_bwt(stage_plan *plan)
{
    const block_limits limits = limits_of_blocks(plan->extent, BWT_STAGE);
    plan_blocks(plan, limits);
    if (is_cpu(plan->traits))
        plan_bwt_on_cpu(plan, limits);
    else
        (plan->decodes ? plan_bwt_inverse_on_gpu : plan_bwt_sort_on_gpu)(plan, limits);
}

static void sort_bwt_on_gpu(stage_run *run)
{
    if (run->queue->takes_fallbacks || !sort_mixed_buckets(run))
        sort_by_doubling(run);
    write_columns(run);
}

static void sort_bwt(stage_run *run)
{
    sort_streams(run, is_cpu(&run->queue->traits) ? sort_bwt_on_cpu : sort_bwt_on_gpu);
}

static void invert_bwt(stage_run *run)
{
    invert_streams(run, is_cpu(&run->queue->traits) ? invert_bwt_on_cpu : invert_bwt_on_gpu);
}

static bool read_bwt_side(stage_run *run, u32 s, bit_reader *in)
{
    return read_blocks(run, s, in, 1);
}

const stage bwt_stage = {
    .name = "bwt",
    .kernels = "WITH_BWT",
    .costs = {{.host_nanoseconds = 25, .gpu_batch_bytes = 32 * MIB},
              {.host_nanoseconds = 12, .gpu_batch_bytes = 32 * MIB}},
    .plan = plan_bwt,
    .encode = sort_bwt,
    .decode = invert_bwt,
    .write_side = write_blocks,
    .read_side = read_bwt_side,
};
