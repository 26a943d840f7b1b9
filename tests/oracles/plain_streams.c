/* A segment's streams, from docs/format.md. */
#include "plain_streams.h"

#include <string.h>

#define MOST_STREAMS 128U

static void join_parts(bits *side, plain_stream *stream)
{
    const size_t slices = (stream->size + 65535) / 65536;
    uint8_t *parts = new_array(slices, 1);
    size_t sizes[8] = {0}, count = 0;
    for (size_t done = 0, length; done < slices; done += length) {
        length = number(side, 0) + 1;
        NEED(length <= slices - done);
        memset(parts + done, (int)field(side, 3), length);
        count = parts[done] < count ? count : parts[done] + 1U;
    }
    for (size_t at = 0; at < stream->size; at++)
        sizes[parts[at / 65536]]++;
    for (size_t k = 0; k < count; k++) {
        const uint8_t *next = plain_output(stream, k, sizes[k]);
        for (size_t at = 0; next && stream->bytes && at < stream->size; at++)
            if (parts[at / 65536] == k)
                stream->bytes[at] = *next++;
    }
    free(parts);
}

static void undo_filters(bits *side, plain_stream *stream)
{
    const uint8_t *filtered = plain_output(stream, 0, stream->size);
    if (filtered)
        memcpy(stream->bytes, filtered, stream->size);
    plain_unfilter(side, stream->bytes, stream->size);
}

static void decode_static(bits *side, bits *coded, plain_stream *stream)
{
    plain_static_decode(side, coded, stream->bytes, stream->size);
}

static void decode_adaptive(bits *side, bits *coded, plain_stream *stream)
{
    plain_adaptive_decode(side, coded, stream->bytes, stream->size, stream->segment->block);
}

/* In the order of the side information. Steps count from 1. */
static const struct stage_row {
    int bit, step;
    plain_stage *stage;
    plain_coder *coder;
} stages[] = {
    {6, 1, join_parts, NULL},           {7, 2, plain_columns, NULL}, {8, 3, plain_numbers, NULL},
    {9, 3, plain_ranks, NULL},          {10, 4, plain_planes, NULL}, {11, 4, plain_tokens, NULL},
    {0, 5, undo_filters, NULL},         {1, 6, plain_matches, NULL}, {2, 7, plain_schindler, NULL},
    {3, 7, plain_full_transform, NULL}, {12, 8, NULL, plain_order0}, {4, 8, NULL, decode_static},
    {5, 8, NULL, decode_adaptive},
};

typedef struct stream_list {
    size_t count;
    plain_stream *each[MOST_STREAMS];
} stream_list;

const uint8_t *plain_output(plain_stream *stream, size_t k, size_t size)
{
    NEED(k <= stream->output_count && k < MOST_STREAMS);
    if (k == stream->output_count) {
        plain_stream *output = stream->outputs[stream->output_count++] =
            new_array(1, sizeof *output);
        output->segment = stream->segment;
        output->size = size;
    }
    return stream->outputs[k]->bytes;
}

static bool has_stage(const plain_stream *stream)
{
    return stream->stage || stream->bytes;
}

static void add_stream(stream_list *list, plain_stream *stream)
{
    NEED(list->count < MOST_STREAMS);
    list->each[list->count++] = stream;
}

static void read_stage(const struct stage_row *row, const stream_list *streams, bits *side,
                       bits *body, stream_list *next)
{
    const bool is_alone = streams->count == 1;
    bool is_taken = false;
    for (size_t s = 0; s < streams->count; s++) {
        plain_stream *stream = streams->each[s];
        if (stream->size == 0 || has_stage(stream) || !(is_alone || field(side, 1)))
            continue;
        is_taken = true;
        if (row->coder) {
            bits coded = take(body, is_alone ? body->size : number(side, 12));
            stream->bytes = new_array(stream->size, 1);
            row->coder(side, &coded, stream);
            NEED(coded.next == 8 * coded.size);
            continue;
        }
        stream->stage = row->stage;
        stream->fields = *side;
        row->stage(side, stream);
        for (size_t k = 0; k < stream->output_count; k++)
            add_stream(next, stream->outputs[k]);
    }
    NEED(is_taken);
}

/* Leaves the streams that still need their bytes. */
static void read_step(int step, uint64_t *recipe, stream_list *streams, bits *side, bits *body)
{
    stream_list next = {0};
    for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
        if (stages[i].step != step || !(*recipe >> stages[i].bit & 1))
            continue;
        *recipe -= (uint64_t)1 << stages[i].bit;
        read_stage(&stages[i], streams, side, body, &next);
    }
    for (size_t s = 0; s < streams->count; s++)
        if (!has_stage(streams->each[s]))
            add_stream(&next, streams->each[s]);
    *streams = next;
}

// NOLINTNEXTLINE(misc-no-recursion): a chain has eight stages at most
static void restore(plain_stream *stream)
{
    if (stream->bytes)
        return;
    for (size_t k = 0; k < stream->output_count; k++)
        restore(stream->outputs[k]);
    stream->bytes = new_array(stream->size, 1);
    stream->stage(&stream->fields, stream);
    for (size_t k = 0; k < stream->output_count; k++) {
        free(stream->outputs[k]->bytes);
        free(stream->outputs[k]);
    }
}

void plain_decode_streams(const plain_segment *segment, bits side, bits body, uint8_t *content,
                          size_t length)
{
    plain_stream root = {.segment = segment, .size = length};
    stream_list streams = {1, {&root}};
    uint64_t recipe = segment->recipe;
    for (int step = 1; step <= 8; step++) {
        read_step(step, &recipe, &streams, &side, &body);
        size_t total = 0;
        for (size_t s = 0; s < streams.count; s++)
            total += streams.each[s]->size;
        NEED(streams.count <= 8 + length / 16384 && total <= length + length / 8 * 3);
    }
    for (size_t s = 0; s < streams.count; s++) {
        plain_stream *stream = streams.each[s];
        stream->bytes = new_array(stream->size, 1);
        memcpy(stream->bytes, take(&body, stream->size).bytes, stream->size);
    }
    NEED(recipe == 0 && body.next == 8 * body.size && (side.next + 7) / 8 == side.size);
    restore(&root);
    memcpy(content, root.bytes, length);
    free(root.bytes);
}
