/* The column stage: cell k of each line goes to output k. */
#include "stages/pieces.h"

#include <stdio.h>

enum { PIECES = FIRST_OWN_BUFFER };

#define COLUMN_COUNT_BITS 5U

_Static_assert(COLUMN_STRIDE == SLICE_BYTES, "there is a piece for each slice");

static void plan_columns(stage_plan *plan)
{
    need_shared(plan, PIECES, batch_slices(plan->extent) * sizeof(column_piece));
    plan->side_bytes = (u64)segment_slices(plan->extent) * (MAX_COLUMNS + 1) * MAX_NUMBER_BYTES;
}

static column_piece *pieces_of(const stage_run *run, u32 s)
{
    return (column_piece *)run->buffers[PIECES].host + run->streams[s]->first_listed;
}

/* After those that are listed. They count once `listed` is raised. */
static column_piece *open_pieces(stage_run *run, u32 s)
{
    stream *stream = run->streams[s];
    stream->first_listed = run->listed;
    column_piece *pieces = pieces_of(run, s);
    for (u32 p = 0; p < slices_in(stream); p++)
        pieces[p] = (column_piece){.text = {stream->offset + p * COLUMN_STRIDE, 0},
                                   .stream = span_of(stream),
                                   .delimiter = stream->choice.delimiter,
                                   .columns = stream->choice.columns,
                                   .segment = stream->segment->number};
    return pieces;
}

/* Adds an output for each column, and gives the pieces' cells their places there. */
static bool place_columns(stage_run *run, u32 s)
{
    const stream *stream = run->streams[s];
    column_piece *pieces = pieces_of(run, s);
    u32 sizes[MAX_COLUMNS] = {0};
    for (u32 p = 0; p < slices_in(stream); p++)
        for (u32 column = 0; column < pieces->columns; column++) {
            pieces[p].cells[column].start = sizes[column];
            sizes[column] += pieces[p].cells[column].size;
        }
    if (!add_outputs(run, s, sizes, pieces->columns))
        return false;
    for (u32 column = 0; column < pieces->columns; column++) {
        choice *known = &stream->outputs[column].choice;
        known->kind = TEXT_BYTES;
        known->delimiter = column + 1 < pieces->columns ? pieces->delimiter : '\n';
        known->is_column = true;
        for (u32 p = 0; p < slices_in(stream); p++)
            pieces[p].cells[column].start += stream->outputs[column].offset;
    }
    return true;
}

static void split_columns(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    for (u32 s = 0; s < run->count; s++) {
        open_pieces(run, s);
        run->listed += slices_in(run->streams[s]);
    }
    const u32 count = run->listed;
    queue_send(queue, at[PIECES], count * sizeof(column_piece));
    launch_measure_columns(queue, count, at[INPUT], at[PIECES]);
    queue_fetch(queue, at[PIECES], count * sizeof(column_piece));
    if (!queue_finish(queue))
        return;
    for (u32 s = 0; s < run->count; s++) {
        const bool is_placed = place_columns(run, s);
        for (u32 p = 0; p < slices_in(run->streams[s]) && !is_placed; p++)
            pieces_of(run, s)[p].text.size = 0;
    }
    queue_send(queue, at[PIECES], count * sizeof(column_piece));
    launch_split_columns(queue, count, at[INPUT], at[PIECES], at[OUTPUT]);
}

static void write_column_side(const stage_run *run, u32 s, bit_writer *out)
{
    const column_piece *pieces = pieces_of(run, s);
    put_bits(out, pieces->delimiter, 8);
    put_bits(out, pieces->columns - 1, COLUMN_COUNT_BITS);
    for (u32 column = 0; column < pieces->columns; column++) {
        size_series series = NEW_SERIES;
        for (u32 p = 0; p < slices_in(run->streams[s]); p++)
            put_size(out, &series, pieces[p].cells[column].size);
    }
}

static bool read_column_side(stage_run *run, u32 s, bit_reader *in)
{
    stream *stream = run->streams[s];
    const u32 count = slices_in(stream);
    stream->choice.delimiter = get_bits(in, 8);
    stream->choice.columns = get_bits(in, COLUMN_COUNT_BITS) + 1;
    column_piece *pieces = open_pieces(run, s);
    for (u32 column = 0; column < pieces->columns; column++) {
        size_series series = NEW_SERIES;
        for (u32 p = 0; p < count; p++)
            if (!get_size(in, &series, longest_piece(COLUMN_STRIDE), &pieces[p].cells[column].size))
                return false;
    }
    u32 length = 0;
    for (column_piece *piece = pieces; piece < pieces + count; piece++) {
        piece->text = (block_span){stream->offset + length, 0};
        for (u32 column = 0; column < piece->columns; column++)
            piece->text.size += piece->cells[column].size;
        if (piece->text.size > longest_piece(COLUMN_STRIDE))
            return false;
        length += piece->text.size;
    }
    if (length != stream->size || !place_columns(run, s))
        return false;
    run->listed += count;
    return true;
}

static void join_columns(stage_run *run)
{
    const buffer *at = run->buffers;
    queue_send(run->queue, at[PIECES], run->listed * sizeof(column_piece));
    launch_join_columns(run->queue, piece_groups(run->queue, run->listed), at[INPUT], at[PIECES],
                        run->listed, at[OUTPUT], at[DAMAGE]);
}

static void describe_columns(const stream *stream, char text[STAGE_TEXT_BYTES])
{
    const u32 delimiter = stream->choice.delimiter;
    const bool is_printable = delimiter >= ' ' && delimiter <= '~';
    (void)snprintf(text, STAGE_TEXT_BYTES, is_printable ? "columns at '%c'" : "columns at byte %u",
                   delimiter);
}

const stage column_stage = {
    .name = "columns",
    .kernels = "WITH_COLUMNS",
    .costs = {{.host_nanoseconds = 1}, {.host_nanoseconds = 0.5}},
    .plan = plan_columns,
    .encode = split_columns,
    .decode = join_columns,
    .write_side = write_column_side,
    .read_side = read_column_side,
    .describe = describe_columns,
};
