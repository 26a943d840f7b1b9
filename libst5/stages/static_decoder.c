#include "stages/static_coder.h"

/* That one work-item decodes. */
static u32 item_chunks(const queue_traits *traits)
{
    return traits->lanes * (traits->shape == ST5_SHAPE_CPU ? CPU_CHUNK_SETS : 1);
}

void plan_static_decoder(stage_plan *plan)
{
    const u64 padding =
        (u64)item_chunks(plan->traits) * (batch_streams(plan->extent) + plan->traits->team_items);
    need_shared(plan, CHUNKS,
                (batch_room(plan->extent) / CHUNK_RUNS + padding) * sizeof(chunk_span));
}

/* Adds empty chunks until the list is a multiple of `unit`. */
static void pad_chunks(stage_run *run, u32 unit)
{
    while (run->listed % unit)
        ((chunk_span *)run->buffers[CHUNKS].host)[run->listed++] = (chunk_span){0};
}

static void read_tables(bit_reader *in, u8 *codes)
{
    memset(codes, 0, (size_t)TABLE_SLOTS);
    for (u8 *table = codes; table < codes + (size_t)TABLE_SLOTS; table += 16)
        for (u32 symbol = get_bits(in, 1) ? 0 : 16; symbol < 16; symbol++)
            table[symbol] = get_bits(in, 1) ? (u8)get_bits(in, 6) : 0;
}

bool read_static_side(stage_run *run, u32 s, bit_reader *in)
{
    const stream *stream = run->streams[s];
    const struct stream *coded = stream->outputs;
    read_tables(in, codes_of(run, s));
    const u64 run_count = get_number(in, 0);
    if (run_count > stream->size)
        return false;
    const u32 count = divide_up((u32)run_count, CHUNK_RUNS);
    const u32 word_order = get_bits(in, ORDER_BITS);
    const u32 byte_order = get_bits(in, ORDER_BITS);
    chunk_span *spans = (chunk_span *)run->buffers[CHUNKS].host + run->listed;
    u64 all_words = 0;
    u64 all_bytes = 0;
    for (u32 i = 0; i < count; i++) {
        const u32 runs = runs_in_chunk((u32)run_count, i);
        const u64 words = get_number(in, word_order) + 2;
        const u64 bytes = get_number(in, byte_order) + runs;
        spans[i] = (chunk_span){.first_word = coded->offset / 2 + (u32)all_words,
                                .words = (u32)words,
                                .first_byte = stream->offset + (u32)all_bytes,
                                .bytes = (u32)bytes,
                                .runs = runs,
                                .first_cdf = s * CDF_SLOTS,
                                .segment = stream->segment->number};
        all_words += words;
        all_bytes += bytes;
    }
    if (coded->offset % 2 != 0 || 2 * all_words != coded->size || all_bytes != stream->size)
        return false;
    run->listed += count;
    pad_chunks(run, item_chunks(&run->queue->traits));
    return true;
}

void decode_runs(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const bool by_warps = has_few_chunks(run);
    const u32 group_chunks = by_warps ? 1 : queue->traits.team_items * item_chunks(&queue->traits);
    pad_chunks(run, group_chunks);
    queue_send(queue, at[CODES], (size_t)run->count * TABLE_SLOTS);
    queue_send(queue, at[CHUNKS], run->listed * sizeof(chunk_span));
    launch_expand_codes(queue, table_groups(run), at[CODES], at[CDFS]);
    (by_warps ? launch_decode_by_warps : launch_decode_chunks)(
        queue, run->listed / group_chunks, at[INPUT], at[CHUNKS], at[CDFS], at[OUTPUT], at[DAMAGE]);
}
