/* The order-0 coder, from docs/format-arrays.md. */
#include "plain_streams.h"

#include <string.h>

static void read_table(bits *chunk, unsigned precision, uint64_t starts[257])
{
    const uint64_t mask = field(chunk, 32);
    uint64_t present[257] = {0}, weights[257] = {0};
    for (unsigned byte = 0; byte < 256; byte++) {
        const uint64_t code = mask >> byte / 8 & 1 ? field(chunk, 8) : 0;
        present[byte + 1] = present[byte] + (code > 0);
        weights[byte + 1] =
            weights[byte] + (code < 16 ? code : (16 + code % 16) << (code / 16 - 1));
    }
    NEED(present[256] > 0);
    for (unsigned byte = 0; byte <= 256; byte++)
        starts[byte] =
            present[byte] + weights[byte] * ((1U << precision) - present[256]) / weights[256];
}

static uint8_t decode_byte(bits *chunk, const uint64_t starts[257], unsigned precision,
                           uint64_t *state)
{
    const uint64_t slot = *state % (1U << precision);
    unsigned byte = 0;
    while (starts[byte + 1] <= slot)
        byte++;
    *state = (starts[byte + 1] - starts[byte]) * (*state >> precision) + slot - starts[byte];
    if (*state < 1U << 15)
        *state = *state << 16 | field(chunk, 16);
    return (uint8_t)byte;
}

static void decode_chunk(bits chunk, uint8_t *slice, size_t size)
{
    const size_t tables = field(&chunk, 16), lines = (size + 127) / 128;
    const unsigned precision = tables == 1 ? 12 : 10;
    uint64_t starts[4][257], states[32];
    NEED(tables == 1 || tables == 4);
    for (size_t table = 0; table < tables; table++)
        read_table(&chunk, precision, starts[table]);
    const bits selectors = take(&chunk, tables == 1 ? 0 : lines + lines % 2);
    for (size_t i = 0; i < 32; i++)
        states[i] = field(&chunk, 32) % (1U << 31);
    for (size_t turn = 0; turn < 128 * lines; turn++) {
        const size_t line = turn / 128, i = turn % 32, place = 4 * i + turn / 32 % 4;
        const unsigned table = tables == 1 ? 0 : selectors.bytes[line] >> place / 32 * 2 & 3;
        const uint8_t byte = decode_byte(&chunk, starts[table], precision, &states[i]);
        if (128 * line + place < size)
            slice[128 * line + place] = byte;
    }
    for (size_t i = 0; i < 32; i++)
        NEED(states[i] == 1U << 15);
    NEED(chunk.next == 8 * chunk.size);
}

void plain_order0(bits *side, bits *coded, plain_stream *stream)
{
    for (size_t first = 0; first < stream->size; first += 65536) {
        const size_t size = stream->size - first < 65536 ? stream->size - first : 65536;
        const size_t words = field(side, 15) + 1;
        const bits chunk = take(coded, 2 * words);
        NEED(words <= (size + 1) / 2);
        if (words == (size + 1) / 2)
            memcpy(stream->bytes + first, chunk.bytes, size);
        else if (words == 1)
            memset(stream->bytes + first, chunk.bytes[0], size);
        else
            decode_chunk(chunk, stream->bytes + first, size);
    }
}
