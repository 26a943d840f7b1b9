/* The number stage's binding, and its launches. */
#include "stages/numbers.h"

#include <stdio.h>

enum { CURSORS = FIRST_NUMBER_TABLE, VALUES, FIRST_VALUES, MARKS };

/* The steps before this one add no bytes, so its streams hold no more than the content. */
static void plan_numbers(stage_plan *plan)
{
    const batch_extent *extent = plan->extent;
    const u64 lists = extent->count * segment_lists(extent);
    const u64 table = (batch_bytes(extent) / STRIDE_PER_LIST + 2 * lists) * sizeof(u64);
    const u64 segment_pieces = extent->stride / MIN_NUMBER_STRIDE + extent->streams;
    const u64 pieces = extent->count * segment_pieces;
    need_shared(plan, NUMBER_STREAMS, batch_streams(extent) * sizeof(number_stream));
    need_shared(plan, NUMBER_LISTS, lists * sizeof(number_list));
    need_shared(plan, NUMBER_PIECES, pieces * sizeof(number_piece));
    need(plan, CURSORS, table, 0, LAST_MOMENT);
    need(plan, VALUES, table, 0, LAST_MOMENT);
    if (plan->decodes)
        need(plan, MARKS, (batch_bytes(extent) / 2 + pieces) * sizeof(u32), 0, LAST_MOMENT);
    else
        need(plan, FIRST_VALUES, table, 0, LAST_MOMENT);
    plan->side_bytes = (2 * segment_lists(extent) + 6 * segment_pieces) * MAX_NUMBER_BYTES;
}

void open_number_stream(const stage_run *run, u32 s)
{
    const stream *stream = run->streams[s];
    const number_stream last = s > 0 ? *record_of(run, s - 1) : (number_stream){0};
    const u32 stride = stream->choice.piece_stride, pieces = divide_up(stream->size, stride);
    *record_of(run, s) =
        (number_stream){.rules = {stream->choice.delimiter, stream->choice.number_flags},
                        .text = span_of(stream),
                        .stride = stride,
                        .first_list = last.first_list + last.lists,
                        .lists = stream->choice.list_count,
                        .first_piece = last.first_piece + last.pieces,
                        .pieces = pieces,
                        .first_entry = last.first_entry + (last.pieces + 1) * last.lists,
                        .segment = stream->segment->number};
    for (u32 p = 0; p < pieces; p++)
        pieces_of(run, s)[p] =
            (number_piece){.stream = s, .text = {stream->offset + p * stride, 0}};
}

bool place_numbers(stage_run *run, u32 s, u32 tokens)
{
    number_piece *const first = pieces_of(run, s);
    const number_piece *end = first + record_of(run, s)->pieces;
    u64 skeleton = 0, words = 0;
    for (number_piece *piece = first; piece < end; piece++) {
        piece->skeleton.start = (u32)skeleton;
        piece->first_word = (u32)words;
        skeleton += piece->skeleton.size;
        words += divide_up(piece->raw_bits, 32);
    }
    const u32 sizes[NUMBER_OUTPUTS] = {(u32)skeleton, tokens, (u32)min_u64(4 * words, UINT32_MAX)};
    if (!add_outputs(run, s, sizes, NUMBER_OUTPUTS))
        return false;
    stream *outputs = run->streams[s]->outputs;
    outputs[SKELETON_OUTPUT].choice.kind = TEXT_BYTES;
    outputs[SKELETON_OUTPUT].choice.is_column = run->streams[s]->choice.is_column;
    outputs[SKELETON_OUTPUT].choice.is_periodic = run->streams[s]->choice.is_periodic;
    outputs[TOKEN_OUTPUT].choice.kind = TEXT_BYTES;
    outputs[RAW_OUTPUT].choice.kind = NOISE_BYTES;
    outputs[RAW_OUTPUT].choice.stages &= MATCHES_STAGE;
    record_of(run, s)->tokens = span_of(&outputs[TOKEN_OUTPUT]);
    for (number_piece *piece = first; piece < end; piece++) {
        piece->skeleton.start += outputs[SKELETON_OUTPUT].offset;
        piece->first_word += outputs[RAW_OUTPUT].offset / 4;
    }
    return true;
}

/* Returns the number of pieces. */
static u32 send_records(const stage_run *run)
{
    const buffer *at = run->buffers;
    const number_stream *last = record_of(run, run->count - 1);
    const u32 pieces = last->first_piece + last->pieces;
    queue_send(run->queue, at[NUMBER_STREAMS], run->count * sizeof *last);
    queue_send(run->queue, at[NUMBER_LISTS],
               (last->first_list + last->lists) * sizeof(number_list));
    queue_send(run->queue, at[NUMBER_PIECES], pieces * sizeof(number_piece));
    return pieces;
}

static void place_or_decline(stage_run *run, u32 s)
{
    number_piece *pieces = pieces_of(run, s);
    u32 tokens = 0;
    for (u32 p = 0; p < record_of(run, s)->pieces; p++)
        tokens += pieces[p].tokens;
    if (tokens > 0 && place_numbers(run, s, tokens))
        return;
    for (u32 p = 0; p < record_of(run, s)->pieces; p++)
        pieces[p].text.size = 0;
}

static void take_numbers(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    for (u32 s = 0; s < run->count; s++) {
        const choice *choice = &run->streams[s]->choice;
        open_number_stream(run, s);
        memcpy(lists_of(run, s), choice->lists, choice->list_count * sizeof *choice->lists);
    }
    const u32 pieces = send_records(run);
    launch_measure_numbers(queue, pieces, at[INPUT], at[NUMBER_STREAMS], at[NUMBER_LISTS],
                           at[NUMBER_PIECES], at[CURSORS], at[FIRST_VALUES], at[VALUES]);
    launch_carry_values(queue, run->count, at[NUMBER_STREAMS], at[NUMBER_PIECES], at[FIRST_VALUES],
                        at[VALUES]);
    launch_sum_lists(queue, run->count, at[NUMBER_STREAMS], at[CURSORS]);
    queue_fetch(queue, at[NUMBER_PIECES], pieces * sizeof(number_piece));
    if (!queue_finish(queue))
        return;
    for (u32 s = 0; s < run->count; s++)
        place_or_decline(run, s);
    send_records(run);
    launch_take_numbers(queue, pieces, at[INPUT], at[NUMBER_STREAMS], at[NUMBER_LISTS],
                        at[NUMBER_PIECES], at[CURSORS], at[VALUES], at[OUTPUT]);
}

static void restore_numbers(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 pieces = send_records(run), groups = piece_groups(queue, pieces);
    launch_find_marks(queue, groups, at[INPUT], at[NUMBER_STREAMS], at[NUMBER_LISTS],
                      at[NUMBER_PIECES], pieces, at[CURSORS], at[MARKS]);
    launch_sum_lists(queue, run->count, at[NUMBER_STREAMS], at[CURSORS]);
    launch_add_differences(queue, groups, at[INPUT], at[NUMBER_STREAMS], at[NUMBER_LISTS],
                           at[NUMBER_PIECES], pieces, at[MARKS], at[CURSORS], at[VALUES],
                           at[DAMAGE]);
    launch_sum_lists(queue, run->count, at[NUMBER_STREAMS], at[VALUES]);
    launch_restore_numbers(queue, groups, at[INPUT], at[NUMBER_STREAMS], at[NUMBER_LISTS],
                           at[NUMBER_PIECES], pieces, at[MARKS], at[CURSORS], at[VALUES],
                           at[OUTPUT], at[DAMAGE]);
}

static void describe_numbers(const stream *stream, char text[STAGE_TEXT_BYTES])
{
    const u32 lists = stream->choice.list_count;
    (void)snprintf(text, STAGE_TEXT_BYTES, "numbers in %u list%s", lists, lists == 1 ? "" : "s");
}

const stage number_stage = {
    .name = "numbers",
    .kernels = "WITH_NUMBERS",
    .costs = {{.host_nanoseconds = 4}, {.host_nanoseconds = 3}},
    .plan = plan_numbers,
    .encode = take_numbers,
    .decode = restore_numbers,
    .write_side = write_number_side,
    .read_side = read_number_side,
    .describe = describe_numbers,
};
