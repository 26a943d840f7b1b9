#include "codec/decoder.h"

#include "codec/transform.h"

#define DAMAGE_FLAGS SEGMENTS

/* Adds empty chunks until `count` is a multiple of `unit`. */
static u32 pad_chunks(chunk_span *spans, u32 count, u32 unit)
{
    while (count % unit)
        spans[count++] = (chunk_span){0};
    return count;
}

static u32 list_chunks(const batch *batch, const side_info *side, u32 s, u32 count)
{
    chunk_span *spans = mirror_of(batch, CHUNKS);
    const chunk_size *sizes = side->chunks.bytes;
    u32 byte = s * batch->shape.stride;
    u32 word = byte / 2;
    for (u32 chunk = 0; chunk < divide_up(side->run_count, CHUNK_RUNS); chunk++) {
        spans[count++] = (chunk_span){.first_word = word,
                                      .words = sizes[chunk].words,
                                      .first_byte = byte,
                                      .bytes = sizes[chunk].bytes,
                                      .runs = runs_in_chunk(side->run_count, chunk),
                                      .first_cdf = s * CDF_SLOTS};
        word += sizes[chunk].words;
        byte += sizes[chunk].bytes;
    }
    return pad_chunks(spans, count, item_chunks(&batch->queue->traits));
}

static void decode_runs(batch *batch, const decoded_segment *segments)
{
    queue *queue = batch->queue;
    const u32 count = batch->shape.count;
    const size_t table_bytes = sizeof segments->side.codes;
    u32 chunks = 0;
    for (u32 s = 0; s < count; s++) {
        u8 *codes = (u8 *)mirror_of(batch, CODES) + s * table_bytes;
        if (segments[s].method == METHOD_COMPRESSED) {
            memcpy(codes, segments[s].side.codes, table_bytes);
            chunks = list_chunks(batch, &segments[s].side, s, chunks);
        } else {
            memset(codes, 0, table_bytes);
        }
    }
    memset(mirror_of(batch, DAMAGE_FLAGS), 0, count * sizeof(u32));
    if (chunks == 0)
        return;
    const u32 group_chunks = queue->traits.team_items * item_chunks(&queue->traits);
    chunks = pad_chunks(mirror_of(batch, CHUNKS), chunks, group_chunks);
    queue_fill(queue, DAMAGE_FLAGS, 0, count * sizeof(u32));
    send_mirror(batch, CODES, count * table_bytes);
    send_mirror(batch, CHUNKS, chunks * sizeof(chunk_span));
    LAUNCH(queue, KERNEL_expand_codes, count * divide_up(TABLE_COUNT, queue->traits.group_items),
           BUFFER(CODES), BUFFER(CDFS));
    LAUNCH(queue, KERNEL_decode_chunks, chunks / group_chunks,
           BUFFER(body_buffer_for(METHOD_COMPRESSED)), BUFFER(CHUNKS), BUFFER(CDFS), BUFFER(TEXT),
           BUFFER(DAMAGE_FLAGS));
    fetch_mirror(batch, DAMAGE_FLAGS, count * sizeof(u32));
}

static void restore_blocks(batch *batch)
{
    send_blocks(batch);
    send_mirror(batch, INDICES, batch->block_count * sizeof(u32));
    send_mirror(batch, REVERSED, batch->block_count);
    invert_batch(batch);
    if (memchr(mirror_of(batch, REVERSED), true, batch->block_count))
        reverse_batch(batch, TEXT);
    if (batch->queue->traits.shape != ST5_SHAPE_CPU && batch->largest_block >= SLICE_BYTES)
        queue_doze(batch->queue);
}

bool decode_batch(batch *batch, decoded_segment *segments)
{
    decode_runs(batch, segments);
    if (!queue_finish(batch->queue))
        return false;
    u32 *indices = mirror_of(batch, INDICES);
    u8 *is_reversed = mirror_of(batch, REVERSED);
    for (u32 s = 0; s < batch->shape.count; s++) {
        decoded_segment *segment = &segments[s];
        segment->is_damaged = ((const u32 *)mirror_of(batch, DAMAGE_FLAGS))[s] != 0;
        if (segment->is_damaged || segment->method == METHOD_STORED ||
            segment->method == METHOD_LOST)
            continue;
        const u32 first = add_blocks(batch, s, segment->side.literal_size);
        memcpy(indices + first, segment->side.indices, (batch->block_count - first) * sizeof(u32));
        memcpy(is_reversed + first, segment->side.is_reversed, batch->block_count - first);
    }
    if (batch->block_count > 0)
        restore_blocks(batch);
    return queue_finish(batch->queue);
}
