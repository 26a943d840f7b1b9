#include "codec/encoder.h"

#include "codec/transform.h"

/* What the sort's planes hold before and after it. */
#define CELLS LOW_0
#define HASH_TABLES LOW_1
#define FOUND_MATCHES HIGH_1
#define MATCHES LOW_0
#define RUNS LOW_0
#define TOKENS LOW_1
#define WORDS HIGH_1
#define BODIES LOW_0

static u32 segment_slices(const batch *batch)
{
    return divide_up(batch->shape.stride, SLICE_BYTES);
}

static void send_states(batch *batch)
{
    send_mirror(batch, SEGMENTS, batch->shape.count * sizeof(segment_state));
}

static void find_repeats(batch *batch)
{
    queue *queue = batch->queue;
    const u32 count = batch->shape.count;
    const u32 stride = batch->shape.stride;
    const u32 slices = segment_slices(batch);
    const u32 groups = queue->traits.shape == ST5_SHAPE_CPU
                           ? slices
                           : divide_up(stride / CELL_BYTES, queue->traits.group_items);
    send_states(batch);
    queue_fill(queue, HASH_TABLES, UINT32_MAX,
               batch_bytes(&batch->shape) / CELL_BYTES * sizeof(u32));
    LAUNCH(queue, KERNEL_sample_cells, count * groups, BUFFER(TEXT), BUFFER(SEGMENTS),
           VALUE(stride), VALUE(groups), BUFFER(CELLS), BUFFER(HASH_TABLES));
    LAUNCH(queue, KERNEL_resolve_cells, count * groups, BUFFER(TEXT), BUFFER(SEGMENTS),
           VALUE(stride), VALUE(groups), BUFFER(CELLS), BUFFER(HASH_TABLES));
    LAUNCH(queue, KERNEL_parse_slices, count * slices, BUFFER(TEXT), BUFFER(SEGMENTS),
           VALUE(stride), VALUE(slices), BUFFER(CELLS), BUFFER(FOUND_MATCHES), BUFFER(PLACES));
    fetch_mirror(batch, PLACES, sizeof(slice_tally) * count * slices);
}

/* Fills LITERALS and the mirror of MATCHES, and lists the blocks. */
static bool cut_repeats(batch *batch, encoded_segment *segments)
{
    queue *queue = batch->queue;
    find_repeats(batch);
    if (!queue_finish(queue))
        return false;
    segment_state *states = mirror_of(batch, SEGMENTS);
    slice_tally *place = mirror_of(batch, PLACES);
    const u32 slices = segment_slices(batch);
    u32 matches = 0;
    for (u32 s = 0; s < batch->shape.count; s++) {
        for (u32 slice = 0; slice < slices; slice++, place++) {
            const slice_tally tally = *place;
            *place = (slice_tally){matches, states[s].literal_size};
            matches += tally.matches;
            states[s].literal_size += tally.literals;
        }
        segments[s].first_block = add_blocks(batch, s, states[s].literal_size);
    }
    *place = (slice_tally){matches, 0};
    send_states(batch);
    send_mirror(batch, PLACES, sizeof *place * (batch->shape.count * slices + 1));
    LAUNCH(queue, KERNEL_pack_slices, batch->shape.count * slices, BUFFER(TEXT), BUFFER(SEGMENTS),
           VALUE(batch->shape.stride), VALUE(slices), BUFFER(FOUND_MATCHES), BUFFER(PLACES),
           BUFFER(LITERALS), BUFFER(MATCHES));
    (void)region_reserve(&batch->mirrors[MATCHES], matches * sizeof(match_span), &queue->failure);
    fetch_mirror(batch, MATCHES, matches * sizeof(match_span));
    return queue_finish(queue);
}

static bool begin_sides(batch *batch, encoded_segment *segments)
{
    const slice_tally *places = mirror_of(batch, PLACES);
    const size_t slices = segment_slices(batch);
    for (u32 s = 0; s < batch->shape.count; s++) {
        const u32 first = places[s * slices].matches;
        const u32 count = places[(s + 1) * slices].matches - first;
        u8 *side = region_reserve(&segments[s].side, side_bound(count, segments[s].header.length),
                                  &batch->queue->failure);
        if (!side)
            return false;
        segments[s].side_writer = (bit_writer){.bytes = side};
        write_matches(&segments[s].side_writer, (match_span *)mirror_of(batch, MATCHES) + first,
                      count);
    }
    return true;
}

/* Fills RUNS, and returns the most chunks that a segment has, or 0 on failure. */
static u32 cut_runs(batch *batch)
{
    queue *queue = batch->queue;
    const u32 slices = segment_slices(batch);
    const u32 groups = batch->shape.count * slices;
    LAUNCH(queue, KERNEL_count_runs, groups, BUFFER(COLUMN), BUFFER(SEGMENTS),
           VALUE(batch->shape.stride), VALUE(slices), BUFFER(PLACES));
    fetch_mirror(batch, PLACES, groups * sizeof(u32));
    if (!queue_finish(queue))
        return 0;
    segment_state *states = mirror_of(batch, SEGMENTS);
    u32 *place = mirror_of(batch, PLACES);
    u32 most_runs = 0;
    for (u32 s = 0; s < batch->shape.count; s++) {
        for (u32 slice = 0; slice < slices; slice++, place++) {
            const u32 runs = *place;
            *place = states[s].run_count;
            states[s].run_count += runs;
        }
        most_runs = max_u32(most_runs, states[s].run_count);
    }
    send_states(batch);
    send_mirror(batch, PLACES, groups * sizeof(u32));
    LAUNCH(queue, KERNEL_emit_runs, groups, BUFFER(COLUMN), BUFFER(SEGMENTS),
           VALUE(batch->shape.stride), VALUE(slices), BUFFER(PLACES), BUFFER(RUNS));
    return divide_up(most_runs, CHUNK_RUNS);
}

static bool code_runs(batch *batch, u32 chunks)
{
    queue *queue = batch->queue;
    const u32 count = batch->shape.count;
    const u32 stride = batch->shape.stride;
    const u32 chunk_groups = divide_up(chunks, queue->traits.team_items * queue->traits.lanes);
    const u32 count_groups = divide_up(chunks, CHUNKS_PER_COUNT);
    LAUNCH(queue, KERNEL_model_chunks, count * chunk_groups, BUFFER(RUNS), BUFFER(SEGMENTS),
           VALUE(stride), VALUE(chunk_groups), BUFFER(TOKENS));
    queue_fill(queue, COUNTS, 0, sizeof(u32) * (size_t)TABLE_SLOTS * count);
    LAUNCH(queue, KERNEL_count_tokens, count * count_groups, BUFFER(RUNS), BUFFER(TOKENS),
           BUFFER(SEGMENTS), VALUE(stride), VALUE(count_groups), BUFFER(COUNTS));
    LAUNCH(queue, KERNEL_choose_codes, count * divide_up(TABLE_COUNT, queue->traits.group_items),
           BUFFER(COUNTS), BUFFER(CODES), BUFFER(CDFS), BUFFER(SEGMENTS));
    LAUNCH(queue, KERNEL_code_chunks, count * chunk_groups, BUFFER(RUNS), BUFFER(TOKENS),
           BUFFER(SEGMENTS), VALUE(stride), VALUE(chunks), VALUE(chunk_groups), BUFFER(CDFS),
           BUFFER(WORDS), BUFFER(CHUNKS));
    fetch_mirror(batch, INDICES, batch->block_count * sizeof(u32));
    fetch_mirror(batch, REVERSED, batch->block_count);
    fetch_mirror(batch, CODES, (size_t)count * (size_t)TABLE_SLOTS);
    fetch_mirror(batch, CHUNKS, sizeof(chunk_size) * count * chunks);
    return queue_finish(queue);
}

static void set_payload(encoded_segment *segment, segment_method method, u32 side_size,
                        enum buffer_name buffer, u32 offset, u32 size)
{
    segment->header.recipe = method == METHOD_STORED        ? STORED_RECIPE
                             : method == METHOD_TRANSFORMED ? ST5_ONLY_RECIPE
                                                            : ST5_STATIC_RECIPE;
    segment->header.side_size = side_size;
    segment->header.side_check = (u32)hash_bytes(segment->side.bytes, side_size);
    segment->header.body_size = size;
    segment->body_buffer = buffer;
    segment->body_offset = offset;
}

/* Completes the side information, and returns whether the segment shrinks. */
static bool finish_side(const batch *batch, encoded_segment *segment, u32 s,
                        const chunk_size *chunks, u32 first_word)
{
    const segment_state state = ((const segment_state *)mirror_of(batch, SEGMENTS))[s];
    u64 words = 0;
    for (u32 chunk = 0; chunk < divide_up(state.run_count, CHUNK_RUNS); chunk++) {
        if (chunks[chunk].words > CHUNK_WORDS)
            return false;
        words += chunks[chunk].words;
    }
    write_blocks(&segment->side_writer,
                 (const u32 *)mirror_of(batch, INDICES) + segment->first_block,
                 (const u8 *)mirror_of(batch, REVERSED) + segment->first_block,
                 divide_up(state.literal_size, batch->shape.block_size));
    write_coding(&segment->side_writer,
                 (const u8 *)mirror_of(batch, CODES) + (size_t)s * (size_t)TABLE_SLOTS,
                 state.run_count, chunks);
    const u64 side_size = units_in(segment->side_writer.position, 8);
    if (side_size + 2 * words >= state.size)
        return false;
    set_payload(segment, METHOD_COMPRESSED, (u32)side_size, BODIES, 2 * first_word, 2 * (u32)words);
    return true;
}

static bool pack_bodies(batch *batch, encoded_segment *segments, u32 chunks)
{
    const segment_state *states = mirror_of(batch, SEGMENTS);
    const u32 groups = batch->shape.count * chunks;
    u32 *place = mirror_of(batch, PLACES);
    u32 words = 0;
    for (u32 s = 0; s < batch->shape.count; s++) {
        const chunk_size *sizes = (const chunk_size *)mirror_of(batch, CHUNKS) + (size_t)s * chunks;
        const bool shrinks = finish_side(batch, &segments[s], s, sizes, words);
        if (!shrinks)
            set_payload(&segments[s], METHOD_STORED, 0, TEXT, s * batch->shape.stride,
                        states[s].size);
        for (u32 chunk = 0; chunk < chunks; chunk++) {
            *place++ = words;
            if (shrinks && runs_in_chunk(states[s].run_count, chunk))
                words += sizes[chunk].words;
        }
    }
    *place = words;
    send_mirror(batch, PLACES, (groups + 1) * sizeof(u32));
    LAUNCH(batch->queue, KERNEL_pack_chunks, groups, BUFFER(WORDS), VALUE(batch->shape.stride),
           VALUE(chunks), BUFFER(PLACES), BUFFER(BODIES));
    return queue_finish(batch->queue);
}

static bool compress_batch(batch *batch, encoded_segment *segments)
{
    segment_state *states = mirror_of(batch, SEGMENTS);
    for (u32 s = 0; s < batch->shape.count; s++)
        states[s] = (segment_state){.size = segments[s].header.length};
    if (!cut_repeats(batch, segments))
        return false;
    send_blocks(batch);
    LAUNCH(batch->queue, KERNEL_choose_directions, batch->block_count, BUFFER(LITERALS),
           BUFFER(BLOCKS), BUFFER(REVERSED));
    reverse_batch(batch, LITERALS);
    sort_batch(batch, LITERALS);
    /* The host writes the match lists while the device sorts. */
    queue_flush(batch->queue);
    if (!begin_sides(batch, segments))
        return queue_finish(batch->queue);
    const u32 chunks = cut_runs(batch);
    return code_runs(batch, chunks) && pack_bodies(batch, segments, chunks);
}

static bool transform_batch(batch *batch, encoded_segment *segments)
{
    for (u32 s = 0; s < batch->shape.count; s++)
        segments[s].first_block = add_blocks(batch, s, segments[s].header.length);
    send_blocks(batch);
    sort_batch(batch, TEXT);
    fetch_mirror(batch, INDICES, batch->block_count * sizeof(u32));
    if (!queue_finish(batch->queue))
        return false;
    for (u32 s = 0; s < batch->shape.count; s++) {
        const u32 length = segments[s].header.length;
        const u32 side_size = 4 * divide_up(length, batch->shape.block_size);
        u8 *side = region_reserve(&segments[s].side, side_size, &batch->queue->failure);
        if (!side)
            return false;
        memcpy(side, (const u32 *)mirror_of(batch, INDICES) + segments[s].first_block, side_size);
        set_payload(&segments[s], METHOD_TRANSFORMED, side_size, COLUMN, s * batch->shape.stride,
                    length);
    }
    return true;
}

bool encode_batch(batch *batch, encoded_segment *segments)
{
    return batch->shape.operation == ST5_COMPRESS ? compress_batch(batch, segments)
                                                  : transform_batch(batch, segments);
}
