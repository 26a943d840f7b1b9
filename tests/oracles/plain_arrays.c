/* Ranks, planes and tokens, from docs/format-arrays.md. */
#include "plain_streams.h"

#include <string.h>

typedef struct items {
    size_t width, head, count, loose;
} items;

static items read_items(bits *side, const plain_stream *stream)
{
    const size_t width = field(side, 3) + 1, head = field(side, 3);
    NEED((width <= 4 || width == 8) && head < width && head + width <= stream->size);
    const size_t count = (stream->size - head) / width;
    return (items){width, head, count, stream->size - count * width};
}

static void put_loose(plain_stream *stream, items all, const uint8_t *loose)
{
    memcpy(stream->bytes, loose, all.head);
    memcpy(stream->bytes + all.head + all.count * all.width, loose + all.head,
           all.loose - all.head);
}

void plain_ranks(bits *side, plain_stream *stream)
{
    const items all = read_items(side, stream);
    const size_t distinct = number(side, 8) + 1;
    const size_t rank_bytes = distinct <= 256 ? 1 : distinct <= 65536 ? 2 : 3;
    NEED(distinct <= all.count && distinct <= 1U << 24);
    bits ranks = {plain_output(stream, 0, all.count * rank_bytes), all.count * rank_bytes, 0};
    const uint8_t *values = plain_output(stream, 1, distinct * all.width + all.loose);
    if (!stream->bytes)
        return;
    for (size_t i = 0; i < all.count; i++) {
        const size_t rank = field(&ranks, 8 * rank_bytes);
        NEED(rank < distinct);
        memcpy(stream->bytes + all.head + i * all.width, values + rank * all.width, all.width);
    }
    put_loose(stream, all, values + distinct * all.width);
}

void plain_planes(bits *side, plain_stream *stream)
{
    const items all = read_items(side, stream);
    const bool is_rotated = field(side, 1);
    NEED(all.width % 2 == 0);
    for (size_t k = 0; k < all.width; k += 2) {
        const uint8_t *low = plain_output(stream, k, all.count + (k == 0 ? all.loose : 0));
        const uint8_t *high = plain_output(stream, k + 1, all.count);
        for (size_t i = 0; stream->bytes && i < all.count; i++) {
            unsigned pair = low[i] + 256U * high[i];
            pair = is_rotated ? pair / 2 + pair % 2 * 0x8000 : pair;
            stream->bytes[all.head + i * all.width + k] = (uint8_t)pair;
            stream->bytes[all.head + i * all.width + k + 1] = (uint8_t)(pair / 256);
        }
        if (stream->bytes && k == 0)
            put_loose(stream, all, low + all.count);
    }
}

static uint64_t unfolded(unsigned token, bits *raw)
{
    const unsigned raw_bits = token < 16 ? 0 : token / 4 - 2;
    const uint64_t folded =
        token < 16 ? token : ((uint64_t)(4 + token % 4) << raw_bits) + field(raw, raw_bits);
    return folded % 2 ? ~(folded / 2) : folded / 2;
}

static void add_earlier(uint64_t *values, size_t count, size_t distance)
{
    for (size_t i = distance; distance > 0 && i < count; i++)
        values[i] += values[i - distance];
}

static void put_items(uint8_t *bytes, const uint64_t *values, size_t count, size_t width,
                      bool are_floats, bool are_big_endian)
{
    const uint64_t top = (uint64_t)1 << (8 * width - 1);
    for (size_t i = 0; i < count; i++) {
        const uint64_t item = are_floats && values[i] & top ? values[i] ^ (top - 1) : values[i];
        for (size_t k = 0; k < width; k++)
            bytes[i * width + (are_big_endian ? width - 1 - k : k)] = (uint8_t)(item >> 8 * k);
    }
}

void plain_tokens(bits *side, plain_stream *stream)
{
    const items all = read_items(side, stream);
    const bool are_floats = field(side, 1), are_big_endian = field(side, 1);
    const size_t differences = field(side, 2), row = number(side, 8);
    NEED(differences <= 2 && row <= 65536);
    const size_t tile = 64 * row > 65536 ? 64 * row : 65536;
    bits sizes = *side;
    size_t raw_size = all.loose;
    for (size_t first = 0; first < all.count; first += tile)
        raw_size += 4 * number(side, 12);
    const uint8_t *tokens = plain_output(stream, 0, all.count);
    bits rest = {plain_output(stream, 1, raw_size), raw_size, 0};
    if (!stream->bytes)
        return;
    for (size_t first = 0; first < all.count; first += tile) {
        const size_t count = all.count - first < tile ? all.count - first : tile;
        bits raw = take(&rest, 4 * number(&sizes, 12));
        uint64_t *values = new_array(count, sizeof *values);
        for (size_t i = 0; i < count; i++) {
            NEED(tokens[first + i] < 32 * all.width);
            values[i] = unfolded(tokens[first + i], &raw);
        }
        NEED((raw.next + 31) / 32 * 4 == raw.size);
        for (size_t k = 0; k < differences; k++)
            add_earlier(values, count, 1);
        add_earlier(values, count, row);
        put_items(stream->bytes + all.head + first * all.width, values, count, all.width,
                  are_floats, are_big_endian);
        free(values);
    }
    put_loose(stream, all, take(&rest, all.loose).bytes);
}
