/* The tokens stage, which subtracts a prediction from each item of an array, and makes a stream of
 * the residuals' tokens and one of their raw bits. */
#include "stages/items.h"

#include <stdio.h>

#define DIFFERENCE_BITS 2U
#define ROW_ORDER 8U
#define RAW_WORDS_ORDER 12U

enum { TILES = FIRST_OWN_BUFFER };

/* A tile is no shorter than a slice. */
static void plan_tokens(stage_plan *plan)
{
    need_shared(plan, TILES, batch_slices(plan->extent) * sizeof(token_tile));
    plan->side_bytes =
        (u64)(segment_slices(plan->extent) + plan->extent->streams) * MAX_NUMBER_BYTES;
}

static u32 tiles_in(const stream *stream)
{
    return divide_up(item_count(array_of(stream)), tile_items(stream->choice.array.prediction));
}

static void describe_tiles(const stream *stream, token_tile *tiles)
{
    const item_array array = array_of(stream);
    const prediction prediction = stream->choice.array.prediction;
    for (u32 first = 0; first < item_count(array); first += tile_items(prediction))
        *tiles++ = (token_tile){.array = array,
                                .prediction = prediction,
                                .first = first,
                                .count = min_u32(item_count(array) - first, tile_items(prediction)),
                                .segment = stream->segment->number};
}

/* Places the outputs of the tiles that come next in the list, and takes those into it. */
static bool add_tiles(stage_run *run, u32 s)
{
    stream *stream = run->streams[s];
    const item_array array = array_of(stream);
    token_tile *tiles = (token_tile *)run->buffers[TILES].host + run->listed;
    u64 raw_bytes = 0;
    for (u32 t = 0; t < tiles_in(stream); t++)
        raw_bytes += 4 * (u64)tiles[t].raw_words;
    const u32 sizes[] = {item_count(array), (u32)raw_bytes + loose_bytes(array)};
    if (raw_bytes > 2 * (u64)stream->size + 4 || !add_item_outputs(run, s, sizes, 2))
        return false;
    for (u32 t = 0, raw = stream->outputs[1].offset; t < tiles_in(stream); t++) {
        tiles[t].tokens = stream->outputs[0].offset + tiles[t].first;
        tiles[t].raw = raw;
        raw += 4 * tiles[t].raw_words;
    }
    stream->first_listed = run->listed;
    run->listed += tiles_in(stream);
    return true;
}

static void tokenize_streams(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    token_tile *tiles = at[TILES].host;
    u32 count = 0;
    for (u32 s = 0; s < run->count; count += tiles_in(run->streams[s++]))
        describe_tiles(run->streams[s], tiles + count);
    queue_send(queue, at[TILES], count * sizeof *tiles);
    launch_measure_tokens(queue, count, at[INPUT], at[TILES]);
    queue_fetch(queue, at[TILES], count * sizeof *tiles);
    if (!queue_finish(queue))
        return;
    for (u32 s = 0, first = 0; s < run->count; first += tiles_in(run->streams[s++])) {
        memmove(tiles + run->listed, tiles + first, tiles_in(run->streams[s]) * sizeof *tiles);
        (void)add_tiles(run, s);
    }
    queue_send(queue, at[TILES], run->listed * sizeof *tiles);
    launch_write_tokens(queue, run->listed, at[INPUT], at[TILES], at[OUTPUT]);
}

static void write_token_side(const stage_run *run, u32 s, bit_writer *out)
{
    const stream *stream = run->streams[s];
    const array_choice *array = &stream->choice.array;
    const token_tile *tiles = (token_tile *)run->buffers[TILES].host + stream->first_listed;
    write_item_places(out, array->type);
    put_bits(out, array->type.is_float, 1);
    put_bits(out, array->type.is_big_endian, 1);
    put_bits(out, array->prediction.differences, DIFFERENCE_BITS);
    put_number(out, array->prediction.row, ROW_ORDER);
    for (u32 t = 0; t < tiles_in(stream); t++)
        put_number(out, tiles[t].raw_words, RAW_WORDS_ORDER);
}

static bool read_token_side(stage_run *run, u32 s, bit_reader *in)
{
    stream *stream = run->streams[s];
    array_choice *array = &stream->choice.array;
    token_tile *tiles = (token_tile *)run->buffers[TILES].host + run->listed;
    if (!read_item_places(in, stream))
        return false;
    array->type.is_float = (u8)get_bits(in, 1);
    array->type.is_big_endian = (u8)get_bits(in, 1);
    array->prediction.differences = get_bits(in, DIFFERENCE_BITS);
    array->prediction.row = (u32)min_u64(get_number(in, ROW_ORDER), UINT32_MAX);
    if (array->prediction.differences > MAX_DIFFERENCES || array->prediction.row > MAX_ROW_ITEMS)
        return false;
    describe_tiles(stream, tiles);
    for (u32 t = 0; t < tiles_in(stream); t++) {
        tiles[t].raw_words = (u32)min_u64(get_number(in, RAW_WORDS_ORDER), UINT32_MAX);
        if (tiles[t].raw_words > 2 * tiles[t].count)
            return false;
    }
    return add_tiles(run, s);
}

static void restore_streams(stage_run *run)
{
    const buffer *at = run->buffers;
    queue_send(run->queue, at[TILES], run->listed * sizeof(token_tile));
    launch_restore_tokens(run->queue, run->listed, at[INPUT], at[TILES], at[OUTPUT], at[DAMAGE]);
}

static void describe_tokens(const stream *stream, char text[STAGE_TEXT_BYTES])
{
    const array_choice *array = &stream->choice.array;
    (void)snprintf(text, STAGE_TEXT_BYTES, "tokens(%s%u%s,row=%u,differences=%u)",
                   array->type.is_float ? "float" : "int", 8U * array->type.size,
                   array->type.is_big_endian ? "be" : "", array->prediction.row,
                   array->prediction.differences);
}

const stage token_stage = {
    .name = "tokens",
    .kernels = "WITH_TOKENS",
    .costs = {{.host_nanoseconds = 1.5}, {.host_nanoseconds = 0.5}},
    .plan = plan_tokens,
    .encode = tokenize_streams,
    .decode = restore_streams,
    .write_side = write_token_side,
    .read_side = read_token_side,
    .describe = describe_tokens,
};
