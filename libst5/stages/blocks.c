#include "stages/blocks.h"

#define INDEX_BITS 31U /* the 32nd says that the block is reversed */

void plan_blocks(stage_plan *plan)
{
    const u64 blocks = block_limit(plan->extent);
    need_shared(plan, BLOCKS, blocks * sizeof(block_span));
    need_shared(plan, INDICES, blocks * sizeof(u32));
    need_shared(plan, REVERSED, blocks);
    need_on_host(plan, FIRST_BLOCKS, plan->extent->count * sizeof(u32));
    need(plan, TICKETS, TICKET_WORDS * sizeof(u32), 0, LAST_MOMENT);
    plan->side_bytes = plan->extent->segment_blocks * sizeof(u32);
}

static u32 blocks_in(const segment *segment)
{
    return divide_up(segment->literal_size, segment->block_size);
}

static void list_blocks(stage_run *run, u32 s)
{
    const segment *segment = &run->segments[s];
    block_span *blocks = run->buffers[BLOCKS].host;
    ((u32 *)run->buffers[FIRST_BLOCKS].host)[s] = run->block_count;
    for (u32 start = 0; start < segment->literal_size; start += segment->block_size)
        blocks[run->block_count++] =
            (block_span){s * run->extent->stride + start,
                         min_u32(segment->block_size, segment->literal_size - start)};
    run->largest_block =
        max_u32(run->largest_block, min_u32(segment->block_size, segment->literal_size));
}

static void reverse_blocks(stage_run *run)
{
    const buffer *at = run->buffers;
    const u32 slices = divide_up(run->largest_block, SLICE_BYTES);
    launch_reverse_blocks(run->queue, run->block_count * slices, at[INPUT], at[BLOCKS], slices,
                          at[REVERSED]);
}

/* The segments of an encoder's batch are all coded, or none is. */
static bool may_reverse(const stage_run *run)
{
    return is_coded(run->segments->recipe);
}

void begin_sorting(stage_run *run)
{
    const buffer *at = run->buffers;
    for (u32 s = 0; s < run->extent->count; s++)
        if (uses_stage(run, s))
            list_blocks(run, s);
    queue_send(run->queue, at[BLOCKS], run->block_count * sizeof(block_span));
    if (!may_reverse(run))
        return;
    launch_choose_directions(run->queue, run->block_count, at[INPUT], at[BLOCKS], at[REVERSED]);
    reverse_blocks(run);
}

void end_sorting(stage_run *run)
{
    queue_fetch(run->queue, run->buffers[INDICES], run->block_count * sizeof(u32));
    if (may_reverse(run))
        queue_fetch(run->queue, run->buffers[REVERSED], run->block_count);
}

void write_blocks(const stage_run *run, u32 s, bit_writer *out)
{
    const u32 first = ((const u32 *)run->buffers[FIRST_BLOCKS].host)[s];
    const u32 *indices = run->buffers[INDICES].host;
    const u8 *is_reversed = run->buffers[REVERSED].host;
    for (u32 block = first; block < first + blocks_in(&run->segments[s]); block++) {
        put_bits(out, indices[block], INDEX_BITS);
        put_bits(out, may_reverse(run) && is_reversed[block], 1);
    }
}

bool read_blocks(stage_run *run, u32 s, bit_reader *in, u32 lowest_index)
{
    const segment *segment = &run->segments[s];
    u32 *indices = (u32 *)run->buffers[INDICES].host + run->block_count;
    u8 *is_reversed = (u8 *)run->buffers[REVERSED].host + run->block_count;
    for (u32 block = 0; block < blocks_in(segment); block++) {
        const u32 size =
            min_u32(segment->block_size, segment->literal_size - block * segment->block_size);
        indices[block] = get_bits(in, INDEX_BITS);
        is_reversed[block] = (u8)get_bits(in, 1);
        if (indices[block] - lowest_index >= size ||
            (is_reversed[block] && !is_coded(segment->recipe)))
            return false;
    }
    list_blocks(run, s);
    return true;
}

void begin_inverting(stage_run *run)
{
    queue_send(run->queue, run->buffers[BLOCKS], run->block_count * sizeof(block_span));
    queue_send(run->queue, run->buffers[INDICES], run->block_count * sizeof(u32));
    queue_send(run->queue, run->buffers[REVERSED], run->block_count);
}

void end_inverting(stage_run *run)
{
    if (memchr(run->buffers[REVERSED].host, true, run->block_count))
        reverse_blocks(run);
}
