/* Long matches, from docs/format.md. */
#include "plain_streams.h"

/* Sets the distance of each byte in a match, and returns how many bytes are in none. */
static size_t read_matches(bits *side, size_t *distances, size_t length)
{
    const uint64_t count = number(side, 0);
    struct {
        size_t source, size;
    } *matches = new_array(count, sizeof *matches);
    uint64_t orders[4];
    for (int k = 0; k < 4; k++)
        orders[k] = field(side, 5);
    size_t literal_count = length;
    for (size_t i = 0, at = 0; i < count; i++) {
        at += number(side, orders[0]);
        bool has_length = true;
        if (field(side, 1)) {
            has_length = field(side, 1);
            const size_t age = number(side, orders[1]) + 1;
            NEED(age <= i);
            matches[i] = matches[i - age];
        } else {
            matches[i].source = at - (number(side, orders[2]) + 1);
        }
        if (has_length)
            matches[i].size = number(side, orders[3]) + 128;
        NEED(matches[i].source < at && at + matches[i].size <= length);
        for (size_t k = 0; k < matches[i].size; k++)
            distances[at + k] = at - matches[i].source;
        at += matches[i].size;
        literal_count -= matches[i].size;
    }
    free(matches);
    return literal_count;
}

void plain_matches(bits *side, plain_stream *stream)
{
    size_t *distances = new_array(stream->size, sizeof *distances);
    const uint8_t *literals = plain_output(stream, 0, read_matches(side, distances, stream->size));
    for (size_t at = 0; literals && at < stream->size; at++)
        stream->bytes[at] = distances[at] ? stream->bytes[at - distances[at]] : *literals++;
    free(distances);
}
