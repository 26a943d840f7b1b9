/* The order-0 coder, for streams that no sort would help. Its tables are in its chunks, so the
 * host handles only their sizes. It is the first of the coders, so its outputs are aligned. */
#include "order0/layout.h"
#include "stages/stage.h"

#define CHUNK_SIZE_BITS 15U

enum { CHUNKS = FIRST_OWN_BUFFER, SCRATCH };

static void plan_order0(stage_plan *plan)
{
    need_shared(plan, CHUNKS, batch_slices(plan->extent) * sizeof(order0_chunk));
    plan->side_bytes = 2 * (u64)segment_slices(plan->extent);
    if (!plan->decodes)
        need(plan, SCRATCH, batch_room(plan->extent), 0, LAST_MOMENT);
}

static void describe_chunks(const stream *stream, order0_chunk *chunks)
{
    for (u32 start = 0; start < stream->size; start += SLICE_BYTES)
        *chunks++ = (order0_chunk){.plain = stream->offset + start,
                                   .size = min_u32(stream->size - start, SLICE_BYTES),
                                   .segment = stream->segment->number};
}

static u32 coded_size(const stream *stream, const order0_chunk *chunks)
{
    u32 words = 0;
    for (u32 k = 0; k < slices_in(stream); k++)
        words += chunks[k].words;
    return 2 * words;
}

/* Takes the chunks that come next into the list, once the stream has its output. */
static void list_chunks(stage_run *run, stream *stream)
{
    order0_chunk *chunks = (order0_chunk *)run->buffers[CHUNKS].host + run->listed;
    for (u32 k = 0, coded = stream->outputs->offset; k < slices_in(stream); k++) {
        chunks[k].coded = coded;
        coded += 2 * chunks[k].words;
    }
    stream->first_listed = run->listed;
    run->listed += slices_in(stream);
}

static void code_streams(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    order0_chunk *chunks = at[CHUNKS].host;
    u32 count = 0;
    for (u32 s = 0; s < run->count; count += slices_in(run->streams[s++]))
        describe_chunks(run->streams[s], chunks + count);
    queue_send(queue, at[CHUNKS], count * sizeof *chunks);
    launch_encode_order0(queue, count, at[INPUT], at[CHUNKS], at[SCRATCH]);
    queue_fetch(queue, at[CHUNKS], count * sizeof *chunks);
    if (!queue_finish(queue))
        return;
    for (u32 s = 0, first = 0; s < run->count; first += slices_in(run->streams[s++])) {
        stream *stream = run->streams[s];
        const u32 size = coded_size(stream, chunks + first);
        if (size + 2 * slices_in(stream) >= stream->size || !add_output(run, s, size))
            continue;
        memmove(chunks + run->listed, chunks + first, slices_in(stream) * sizeof *chunks);
        list_chunks(run, stream);
    }
    queue_send(queue, at[CHUNKS], run->listed * sizeof *chunks);
    launch_pack_order0(queue, run->listed, at[INPUT], at[SCRATCH], at[CHUNKS], at[OUTPUT]);
}

static void write_order0_side(const stage_run *run, u32 s, bit_writer *out)
{
    const stream *stream = run->streams[s];
    const order0_chunk *chunks = (order0_chunk *)run->buffers[CHUNKS].host + stream->first_listed;
    for (u32 k = 0; k < slices_in(stream); k++)
        put_bits(out, chunks[k].words - 1, CHUNK_SIZE_BITS);
}

static bool read_order0_side(stage_run *run, u32 s, bit_reader *in)
{
    stream *stream = run->streams[s];
    order0_chunk *chunks = (order0_chunk *)run->buffers[CHUNKS].host + run->listed;
    describe_chunks(stream, chunks);
    for (u32 k = 0; k < slices_in(stream); k++) {
        chunks[k].words = get_bits(in, CHUNK_SIZE_BITS) + 1;
        if (chunks[k].words > stored_words(chunks[k].size))
            return false;
    }
    if (coded_size(stream, chunks) != stream->outputs->size)
        return false;
    list_chunks(run, stream);
    return true;
}

static void decode_streams(stage_run *run)
{
    const buffer *at = run->buffers;
    queue_send(run->queue, at[CHUNKS], run->listed * sizeof(order0_chunk));
    launch_decode_order0(run->queue, run->listed, at[INPUT], at[CHUNKS], at[OUTPUT], at[DAMAGE]);
}

const stage order0_stage = {
    .name = "order0",
    .kernels = "WITH_ORDER0",
    .costs = {{.host_nanoseconds = 1.5}, {.host_nanoseconds = 0.6}},
    .plan = plan_order0,
    .encode = code_streams,
    .decode = decode_streams,
    .write_side = write_order0_side,
    .read_side = read_order0_side,
};
