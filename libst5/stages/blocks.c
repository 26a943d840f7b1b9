#include "stages/blocks.h"

#define INDEX_BITS 31U /* the 32nd says that the block is reversed */

block_limits limits_of_blocks(const batch_extent *extent, recipe sort)
{
    const bool is_full = sort == BWT_STAGE;
    const u32 whole = is_full ? extent->segment_blocks : extent->schindler_blocks;
    return (block_limits){is_full ? extent->longest_block : extent->longest_schindler_block,
                          extent->count * whole, extent->count * (whole + extent->streams - 1)};
}

void plan_blocks(stage_plan *plan, block_limits limits)
{
    const u64 blocks = limits.count;
    need_shared(plan, BLOCKS, blocks * sizeof(block_span));
    need_shared(plan, INDICES, blocks * sizeof(u32));
    need_shared(plan, REVERSED, blocks);
    need_on_host(plan, FIRST_BLOCKS, batch_streams(plan->extent) * sizeof(u32));
    need(plan, TICKETS, TICKET_WORDS * sizeof(u32), 0, LAST_MOMENT);
    plan->side_bytes = blocks / max_u32(plan->extent->count, 1) * sizeof(u32);
}

static u32 block_size_of(const stage_run *run, u32 s)
{
    const segment *segment = run->streams[s]->segment;
    return run->stage == BWT_STAGE ? segment->block_size : segment->schindler_block_size;
}

static u32 blocks_in(const stage_run *run, u32 s)
{
    return divide_up(run->streams[s]->size, block_size_of(run, s));
}

static void list_blocks(stage_run *run, u32 s)
{
    const stream *stream = run->streams[s];
    const u32 block_size = block_size_of(run, s);
    block_span *blocks = run->buffers[BLOCKS].host;
    ((u32 *)run->buffers[FIRST_BLOCKS].host)[s] = run->block_count;
    for (u32 start = 0; start < stream->size; start += block_size)
        blocks[run->block_count++] =
            (block_span){stream->offset + start, min_u32(block_size, stream->size - start)};
    (void)add_output(run, s, stream->size);
}

/* The run as it would be with only the blocks from `first` that make one turn. */
static stage_run begin_turn(const stage_run *run, u32 first)
{
    const block_limits limits = limits_of_blocks(run->extent, run->stage);
    const bool has_grids = run->queue->traits.shape != ST5_SHAPE_CPU;
    stage_run turn = *run;
    buffer *at = turn.buffers;
    const block_span *blocks = at[BLOCKS].host = (block_span *)at[BLOCKS].host + first;
    at[INDICES].host = (u32 *)at[INDICES].host + first;
    at[REVERSED].host = (u8 *)at[REVERSED].host + first;
    for (turn.block_count = 0; first + turn.block_count < run->block_count; turn.block_count++) {
        const u32 largest = max_u32(turn.largest_block, blocks[turn.block_count].size);
        if (has_grids && (u64)(turn.block_count + 1) * largest > (u64)limits.whole * limits.longest)
            break;
        turn.largest_block = largest;
    }
    queue_send(run->queue, at[BLOCKS], turn.block_count * sizeof(block_span));
    return turn;
}

static void reverse_blocks(const stage_run *run)
{
    const buffer *at = run->buffers;
    const u32 slices = divide_up(run->largest_block, SLICE_BYTES);
    launch_reverse_blocks(run->queue, run->block_count * slices, at[INPUT], at[BLOCKS], slices,
                          at[REVERSED]);
}

/* The segments of an encoder's batch are all compressed, or none is. */
static bool may_reverse(const stage_run *run)
{
    return is_coded(run->streams[0]->segment->allowed);
}

void sort_streams(stage_run *run, block_work *sort)
{
    for (u32 s = 0; s < run->count; s++)
        list_blocks(run, s);
    for (u32 first = 0; first < run->block_count;) {
        stage_run turn = begin_turn(run, first);
        const buffer *at = turn.buffers;
        if (may_reverse(run)) {
            launch_choose_directions(run->queue, turn.block_count, at[INPUT], at[BLOCKS],
                                     at[REVERSED]);
            reverse_blocks(&turn);
        }
        sort(&turn);
        queue_fetch(run->queue, at[INDICES], turn.block_count * sizeof(u32));
        if (may_reverse(run))
            queue_fetch(run->queue, at[REVERSED], turn.block_count);
        first += turn.block_count;
    }
}

void write_blocks(const stage_run *run, u32 s, bit_writer *out)
{
    const u32 first = ((const u32 *)run->buffers[FIRST_BLOCKS].host)[s];
    const u32 *indices = run->buffers[INDICES].host;
    const u8 *is_reversed = run->buffers[REVERSED].host;
    for (u32 block = first; block < first + blocks_in(run, s); block++) {
        put_bits(out, indices[block], INDEX_BITS);
        put_bits(out, may_reverse(run) && is_reversed[block], 1);
    }
}

bool read_blocks(stage_run *run, u32 s, bit_reader *in, u32 lowest_index)
{
    const stream *stream = run->streams[s];
    const u32 block_size = block_size_of(run, s);
    u32 *indices = (u32 *)run->buffers[INDICES].host + run->block_count;
    u8 *is_reversed = (u8 *)run->buffers[REVERSED].host + run->block_count;
    for (u32 block = 0; block < blocks_in(run, s); block++) {
        const u32 size = min_u32(block_size, stream->size - block * block_size);
        indices[block] = get_bits(in, INDEX_BITS);
        is_reversed[block] = (u8)get_bits(in, 1);
        if (indices[block] - lowest_index >= size ||
            (is_reversed[block] && !is_coded(stream->segment->recipe)))
            return false;
    }
    list_blocks(run, s);
    return true;
}

void invert_streams(stage_run *run, block_work *invert)
{
    for (u32 first = 0; first < run->block_count;) {
        stage_run turn = begin_turn(run, first);
        const buffer *at = turn.buffers;
        queue_send(run->queue, at[INDICES], turn.block_count * sizeof(u32));
        queue_send(run->queue, at[REVERSED], turn.block_count);
        invert(&turn);
        if (memchr(at[REVERSED].host, true, turn.block_count))
            reverse_blocks(&turn);
        first += turn.block_count;
    }
}
