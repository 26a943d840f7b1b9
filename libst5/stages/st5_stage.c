#include "stages/st5_stage.h"

static void plan_st5(stage_plan *plan)
{
    plan_blocks(plan);
    (plan->decodes ? plan_st5_inverse : plan_st5_sort)(plan);
}

static bool read_st5_side(stage_run *run, u32 s, bit_reader *in)
{
    return read_blocks(run, s, in, 0);
}

/* The walk takes about as long for one block as for a thousand, so it wants all that fit. Its
 * links hold a row in 24 bits. */
const stage st5_stage = {
    .name = "st5",
    .kernels = "WITH_ST5",
    .step = TRANSFORM_STEP,
    .id = ST5_SORT,
    .decodes_in_place = true,
    .costs = {{.host_nanoseconds = 12, .gpu_batch_bytes = 16 * MIB},
              {.host_nanoseconds = 30,
               .gpu_batch_bytes = 2 * GIB,
               .gpu_nanoseconds = 300,
               .max_gpu_block = 1U << 24}},
    .plan = plan_st5,
    .encode = sort_st5,
    .decode = invert_st5,
    .write_side = write_blocks,
    .read_side = read_st5_side,
};
