#include "stages/static_coder.h"

static void plan_static(stage_plan *plan)
{
    const u64 count = batch_streams(plan->extent);
    need_shared(plan, CODES, count * TABLE_SLOTS);
    need(plan, CDFS, count * sizeof(u16) * CDF_SLOTS, 0, LAST_MOMENT);
    (plan->decodes ? plan_static_decoder : plan_static_encoder)(plan);
}

const stage static_stage = {
    .name = "static",
    .kernels = "WITH_STATIC",
    .costs = {{.host_nanoseconds = 12, .gpu_batch_bytes = 64 * MIB},
              {.host_nanoseconds = 5, .gpu_batch_bytes = 64 * MIB}},
    .plan = plan_static,
    .encode = encode_runs,
    .decode = decode_runs,
    .write_side = write_static_side,
    .read_side = read_static_side,
};
