#include "stages/radix.h"

#define DIGIT_BYTES (256 * sizeof(u32))

void plan_radix(stage_plan *plan, block_limits limits, u32 last)
{
    const u64 blocks = limits.count;
    const u32 tiles = divide_up(limits.longest, plan->traits->tile_tuples);
    need(plan, DIGIT_STARTS, blocks * DIGIT_BYTES, 0, last);
    need(plan, TILE_COUNTS, grid_limit(limits, tiles) * DIGIT_BYTES, 0, last);
}

static u32 block_tiles(const stage_run *run)
{
    return divide_up(run->largest_block, run->queue->traits.tile_tuples);
}

void begin_radix(stage_run *run, buffer indices)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 blocks = run->block_count;
    const u32 slices = divide_up(run->largest_block, SLICE_BYTES);
    queue_fill(queue, indices, 0, blocks * sizeof(u32));
    queue_fill(queue, at[DIGIT_STARTS], 0, blocks * DIGIT_BYTES);
    if (queue->traits.shape == ST5_SHAPE_NVIDIA) {
        queue_fill(queue, at[TICKETS], 0, TICKET_WORDS * sizeof(u32));
        queue_fill(queue, at[TILE_COUNTS], 0, blocks * DIGIT_BYTES * block_tiles(run));
    }
    launch_count_bytes(queue, blocks * slices, at[INPUT], at[BLOCKS], slices, at[DIGIT_STARTS],
                       indices);
    launch_scan_bytes(queue, blocks, at[BLOCKS], at[DIGIT_STARTS]);
}

void radix_pass(stage_run *run, pass_launcher *launch, planes from, planes to, digit_place digit)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 tiles = block_tiles(run);
    if (queue->traits.shape == ST5_SHAPE_PORTABLE) {
        launch_count_tile(queue, run->block_count * tiles, digit.buffer, digit.width, digit.byte,
                          digit.ahead, at[BLOCKS], tiles, at[TILE_COUNTS]);
        launch_scan_tiles(queue, run->block_count * (256 / queue->traits.group_items), tiles,
                          at[TILE_COUNTS]);
    }
    launch(queue, run->block_count * tiles, from.low, from.high, to.low, to.high, at[BLOCKS], tiles,
           at[DIGIT_STARTS], at[TILE_COUNTS], at[TICKETS]);
}

/* Three bytes are stored as four. */
digit_place top_byte(planes tuples, u32 bytes)
{
    const u32 used = bytes > 4 ? bytes - 4 : bytes;
    return (digit_place){bytes > 4 ? tuples.high : tuples.low, used == 3 ? 4 : used, used - 1, 0};
}
