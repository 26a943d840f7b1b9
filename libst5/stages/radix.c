#include "stages/radix.h"

#define DIGIT_BYTES (256 * sizeof(u32))

u64 tile_limit(const batch_extent *extent, block_limits limits, u32 tile_bytes)
{
    return batch_room(extent) / tile_bytes + limits.count + 1;
}

u64 tiles_before(const stage_run *run, u32 end_block, u32 tile_bytes)
{
    const block_span last = ((const block_span *)run->buffers[BLOCKS].host)[end_block - 1];
    return first_tile_of(last, end_block - 1, tile_bytes) + divide_up(last.size, tile_bytes);
}

void plan_radix(stage_plan *plan, block_limits limits, u32 last)
{
    const u64 tiles = tile_limit(plan->extent, limits, plan->traits->tile_tuples);
    need(plan, DIGIT_STARTS, limits.count * DIGIT_BYTES, 0, last);
    need(plan, TILE_COUNTS, tiles * DIGIT_BYTES, 0, last);
}

void count_digits(stage_run *run, buffer indices)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 blocks = run->block_count;
    const u32 slices = divide_up(run->largest_block, SLICE_BYTES);
    queue_fill(queue, indices, 0, blocks * sizeof(u32));
    queue_fill(queue, at[DIGIT_STARTS], 0, blocks * DIGIT_BYTES);
    launch_count_bytes(queue, blocks * slices, at[INPUT], at[BLOCKS], at[ORDERS], slices,
                       at[DIGIT_STARTS], indices);
    launch_scan_bytes(queue, blocks, at[BLOCKS], at[DIGIT_STARTS]);
}

radix_sort begin_radix(stage_run *run, u32 first_block, u32 end_block)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    radix_sort sort = {run, first_block, end_block - first_block, 0, 0};
    for (u32 block = first_block; block < end_block; block++)
        sort.largest_block =
            max_u32(sort.largest_block, ((const block_span *)at[BLOCKS].host)[block].size);
    if (queue->traits.shape == ST5_SHAPE_NVIDIA) {
        queue_fill(queue, at[TICKETS], 0, TICKET_WORDS * sizeof(u32));
        queue_fill(queue, at[TILE_COUNTS], 0,
                   tiles_before(run, end_block, queue->traits.tile_tuples) * DIGIT_BYTES);
    }
    return sort;
}

void radix_pass(radix_sort *sort, pass_launcher *launch, planes from, planes to, digit_place digit)
{
    queue *queue = sort->run->queue;
    const buffer *at = sort->run->buffers;
    const u32 tiles = divide_up(sort->largest_block, queue->traits.tile_tuples);
    if (queue->traits.shape == ST5_SHAPE_PORTABLE) {
        launch_count_tile(queue, sort->block_count * tiles, digit.buffer, digit.width, digit.byte,
                          digit.ahead, at[BLOCKS], sort->first_block, tiles, at[TILE_COUNTS]);
        launch_scan_tiles(queue, sort->block_count * (256 / queue->traits.group_items), at[BLOCKS],
                          sort->first_block, at[TILE_COUNTS]);
    }
    launch(queue, sort->block_count * tiles, from.low, from.high, to.low, to.high, at[BLOCKS],
           sort->first_block, tiles, sort->passes++, at[DIGIT_STARTS], at[TILE_COUNTS],
           at[TICKETS]);
}

void sort_column(stage_run *run, pass_launcher *launch, buffer sorted, buffer spare)
{
    const buffer column = run->buffers[INPUT];
    count_digits(run, spare);
    radix_sort sort = begin_radix(run, 0, run->block_count);
    radix_pass(&sort, launch, (planes){column, column}, (planes){sorted, spare},
               (digit_place){column, 1, 0, 0});
}

/* Three bytes are stored as four. */
digit_place top_byte(planes tuples, u32 bytes)
{
    const u32 used = bytes > 4 ? bytes - 4 : bytes;
    return (digit_place){bytes > 4 ? tuples.high : tuples.low, used == 3 ? 4 : used, used - 1, 0};
}
