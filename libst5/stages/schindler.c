#include "stages/schindler.h"

#include <stdio.h>

#define ORDER_FIELD_BITS 3U

static void plan_stage(stage_plan *plan, recipe stage)
{
    const block_limits limits = limits_of_blocks(plan->extent, stage);
    plan_blocks(plan, limits);
    if (plan->decodes)
        plan_schindler_inverse(plan, limits);
    else
        plan_schindler_sort(plan, limits, stage);
}

static void plan_st5(stage_plan *plan)
{
    plan_stage(plan, ST5_STAGE);
}

static void plan_schindler(stage_plan *plan)
{
    plan_stage(plan, SCHINDLER_STAGE);
    plan->side_bytes += plan->extent->streams;
}

static void sort_schindler(stage_run *run)
{
    sort_streams(run, sort_schindler_blocks);
}

static void invert_schindler(stage_run *run)
{
    invert_streams(run, invert_schindler_blocks);
}

static void write_schindler_side(const stage_run *run, u32 s, bit_writer *out)
{
    write_blocks(run, s, out);
    if (run->stage == SCHINDLER_STAGE)
        put_bits(out, run->streams[s]->choice.order - 1, ORDER_FIELD_BITS);
}

static bool read_schindler_side(stage_run *run, u32 s, bit_reader *in)
{
    if (!read_blocks(run, s, in, 0))
        return false;
    run->streams[s]->choice.order =
        run->stage == SCHINDLER_STAGE ? get_bits(in, ORDER_FIELD_BITS) + 1 : 5;
    return true;
}

static void describe_schindler(const stream *stream, char text[STAGE_TEXT_BYTES])
{
    (void)snprintf(text, STAGE_TEXT_BYTES, "st%u", stream->choice.order);
}

/* The walk takes about as long for one block as for a thousand, so it wants all that fit. Its
 * links hold a row in 24 bits. */
#define SCHINDLER_BINDING                                                                          \
    .costs = {{.host_nanoseconds = 12, .gpu_batch_bytes = 16 * MIB},                               \
              {.host_nanoseconds = 30,                                                             \
               .gpu_batch_bytes = 2 * GIB,                                                         \
               .gpu_nanoseconds = 300,                                                             \
               .max_gpu_block = 1U << 24}},                                                        \
    .encode = sort_schindler, .decode = invert_schindler, .write_side = write_schindler_side,      \
    .read_side = read_schindler_side, .describe = describe_schindler

/* ST5 alone needs fewer kernels and less memory, and has no field for its order. */
const stage st5_stage = {.name = "st5", .kernels = "WITH_ST5", .plan = plan_st5, SCHINDLER_BINDING};
const stage schindler_stage = {
    .name = "st", .kernels = "WITH_SCHINDLER", .plan = plan_schindler, SCHINDLER_BINDING};
