#include "stages/blocks.h"

#include <stdlib.h>

#define INDEX_BITS 31U /* the 32nd says that the block is reversed */

typedef struct listed_stream {
    u64 key;
    u32 number;
} listed_stream;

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
    need_shared(plan, ORDERS, blocks);
    need_on_host(plan, LISTED_STREAMS, batch_streams(plan->extent) * sizeof(listed_stream));
    need_on_host(plan, BLOCK_FIELDS, plan->decodes ? blocks * sizeof(u32) : 0);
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

static void list_blocks(stage_run *run, u32 s, bool decodes)
{
    stream *stream = run->streams[s];
    const buffer *at = run->buffers;
    const u32 block_size = block_size_of(run, s), first = stream->first_listed;
    for (u32 k = 0; k < blocks_in(run, s); k++) {
        const u32 block = run->block_count + k;
        const u32 field = decodes ? ((const u32 *)at[BLOCK_FIELDS].host)[first + k] : 0;
        ((block_span *)at[BLOCKS].host)[block] = (block_span){
            stream->offset + k * block_size, min_u32(block_size, stream->size - k * block_size)};
        ((u32 *)at[INDICES].host)[block] = field % (1U << INDEX_BITS);
        ((u8 *)at[REVERSED].host)[block] =
            (u8)(decodes ? field >> INDEX_BITS : stream->choice.direction);
        ((u8 *)at[ORDERS].host)[block] = (u8)stream->choice.order;
    }
    stream->first_listed = run->block_count;
    run->block_count += blocks_in(run, s);
}

static int by_key(const void *left, const void *right)
{
    const listed_stream *a = left;
    const listed_stream *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void list_streams(stage_run *run, bool decodes)
{
    listed_stream *listed = run->buffers[LISTED_STREAMS].host;
    for (u32 s = 0; s < run->count; s++) {
        const stream *stream = run->streams[s];
        const u64 order = decodes || run->stage == BWT_STAGE ? 0 : stream->choice.order;
        listed[s] = (listed_stream){order << 32 | stream->offset, s};
    }
    qsort(listed, run->count, sizeof *listed, by_key);
    for (u32 k = 0; k < run->count; k++)
        list_blocks(run, listed[k].number, decodes);
}

/* The run as it would be with only the blocks from `first` that make one turn. */
static stage_run begin_turn(const stage_run *run, u32 first)
{
    const block_limits limits = limits_of_blocks(run->extent, run->stage);
    const bool has_grids = run->stage == BWT_STAGE && run->queue->traits.shape != ST5_SHAPE_CPU;
    stage_run turn = *run;
    buffer *at = turn.buffers;
    const block_span *blocks = at[BLOCKS].host = (block_span *)at[BLOCKS].host + first;
    at[INDICES].host = (u32 *)at[INDICES].host + first;
    at[REVERSED].host = (u8 *)at[REVERSED].host + first;
    at[ORDERS].host = (u8 *)at[ORDERS].host + first;
    for (turn.block_count = 0; first + turn.block_count < run->block_count; turn.block_count++) {
        const u32 largest = max_u32(turn.largest_block, blocks[turn.block_count].size);
        if (has_grids && (u64)(turn.block_count + 1) * largest > (u64)limits.whole * limits.longest)
            break;
        turn.largest_block = largest;
    }
    queue_send(run->queue, at[BLOCKS], turn.block_count * sizeof(block_span));
    queue_send(run->queue, at[ORDERS], turn.block_count);
    return turn;
}

static bool has_direction(const stage_run *turn, block_direction direction)
{
    return memchr(turn->buffers[REVERSED].host, (int)direction, turn->block_count) != NULL;
}

static void reverse_blocks(const stage_run *run)
{
    const buffer *at = run->buffers;
    const u32 slices = divide_up(run->largest_block, SLICE_BYTES);
    launch_reverse_blocks(run->queue, run->block_count * slices, at[INPUT], at[BLOCKS], slices,
                          at[REVERSED]);
}

void sort_streams(stage_run *run, block_work *sort)
{
    for (u32 s = 0; s < run->count; s++)
        (void)add_output(run, s, run->streams[s]->size);
    list_streams(run, false);
    for (u32 first = 0; first < run->block_count;) {
        stage_run turn = begin_turn(run, first);
        const buffer *at = turn.buffers;
        const bool judges = has_direction(&turn, BY_CONTENT);
        if (judges || has_direction(&turn, BACKWARD)) {
            queue_send(run->queue, at[REVERSED], turn.block_count);
            if (judges)
                launch_choose_directions(run->queue, turn.block_count, at[INPUT], at[BLOCKS],
                                         at[REVERSED]);
            reverse_blocks(&turn);
        }
        sort(&turn);
        queue_fetch(run->queue, at[INDICES], turn.block_count * sizeof(u32));
        if (judges)
            queue_fetch(run->queue, at[REVERSED], turn.block_count);
        first += turn.block_count;
    }
}

void write_blocks(const stage_run *run, u32 s, bit_writer *out)
{
    const u32 first = run->streams[s]->first_listed;
    const u32 *indices = run->buffers[INDICES].host;
    const u8 *is_reversed = run->buffers[REVERSED].host;
    for (u32 block = first; block < first + blocks_in(run, s); block++) {
        put_bits(out, indices[block], INDEX_BITS);
        put_bits(out, is_reversed[block], 1);
    }
}

bool read_blocks(stage_run *run, u32 s, bit_reader *in, u32 lowest_index)
{
    const stream *stream = run->streams[s];
    const u32 block_size = block_size_of(run, s);
    u32 *fields = (u32 *)run->buffers[BLOCK_FIELDS].host + run->listed;
    for (u32 block = 0; block < blocks_in(run, s); block++) {
        const u32 size = min_u32(block_size, stream->size - block * block_size);
        const u32 index = get_bits(in, INDEX_BITS);
        const u32 is_reversed = get_bits(in, 1);
        if (index - lowest_index >= size || (is_reversed && !is_coded(stream->segment->recipe)))
            return false;
        fields[block] = is_reversed << INDEX_BITS | index;
    }
    run->streams[s]->first_listed = run->listed;
    run->listed += blocks_in(run, s);
    return add_output(run, s, stream->size);
}

void invert_streams(stage_run *run, block_work *invert)
{
    list_streams(run, true);
    for (u32 first = 0; first < run->block_count;) {
        stage_run turn = begin_turn(run, first);
        const buffer *at = turn.buffers;
        queue_send(run->queue, at[INDICES], turn.block_count * sizeof(u32));
        invert(&turn);
        if (has_direction(&turn, BACKWARD)) {
            queue_send(run->queue, at[REVERSED], turn.block_count);
            reverse_blocks(&turn);
        }
        first += turn.block_count;
    }
}
