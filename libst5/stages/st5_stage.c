#include "stages/st5_stage.h"

#include <stdio.h>

#define ORDER_FIELD_BITS 3U

static void plan_schindler(stage_plan *plan)
{
    const block_limits limits = limits_of_blocks(plan->extent, SCHINDLER_STAGE);
    plan_blocks(plan, limits);
    (plan->decodes ? plan_st5_inverse : plan_st5_sort)(plan, limits);
}

static void sort_schindler(stage_run *run)
{
    sort_streams(run, sort_st5);
}

static void invert_schindler(stage_run *run)
{
    invert_streams(run, invert_st5);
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
    .kernels = "WITH_ST5",                                                                         \
    .costs = {{.host_nanoseconds = 12, .gpu_batch_bytes = 16 * MIB},                               \
              {.host_nanoseconds = 30,                                                             \
               .gpu_batch_bytes = 2 * GIB,                                                         \
               .gpu_nanoseconds = 300,                                                             \
               .max_gpu_block = 1U << 24}},                                                        \
    .plan = plan_schindler, .encode = sort_schindler, .decode = invert_schindler,                  \
    .write_side = write_schindler_side, .read_side = read_schindler_side,                          \
    .describe = describe_schindler

const stage st5_stage = {.name = "st5", SCHINDLER_BINDING};
const stage schindler_stage = {.name = "st", SCHINDLER_BINDING};
