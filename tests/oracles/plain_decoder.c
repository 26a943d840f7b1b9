/* Both formats, from docs/format.md. */
#include "oracles.h"
#include "plain_bits.h"

#include <string.h>
#include <xxhash.h>

typedef struct recipe {
    uint64_t filter, matches, transform, coder;
} recipe;

static void invert_blocks(bits indices, uint64_t transform, const uint8_t *column, size_t size,
                          size_t block, uint8_t *out)
{
    NEED(transform == 1 || transform == 2);
    for (size_t start = 0; start < size; start += block) {
        const size_t length = size - start < block ? size - start : block;
        (transform == 1 ? naive_inverse : naive_inverse_bwt)(column + start, length,
                                                             field(&indices, 31), out + start);
        const bool is_reversed = field(&indices, 1);
        for (size_t i = start, k = start + length - 1; is_reversed && i < k; i++, k--) {
            const uint8_t byte = out[i];
            out[i] = out[k];
            out[k] = byte;
        }
    }
}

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

static void decode_stages(recipe recipe, bits side, bits body, size_t block, uint8_t *out,
                          size_t length)
{
    NEED(recipe.filter <= 1 && recipe.matches <= 1 && recipe.coder <= 2);
    NEED(recipe.coder || (!recipe.filter && !recipe.matches));
    bits filter = side;
    if (recipe.filter)
        plain_unfilter(&side, NULL, length);
    size_t *distances = new_array(length, sizeof *distances);
    const size_t literal_count = recipe.matches ? read_matches(&side, distances, length) : length;
    const bits indices = side;
    side.next += 32 * ((literal_count + block - 1) / block);
    uint8_t *column = new_array(literal_count, 1);
    uint8_t *literals = new_array(literal_count, 1);
    if (recipe.coder == 0)
        memcpy(column, take(&body, length).bytes, length);
    else if (recipe.coder == 1)
        plain_static_decode(&side, &body, column, literal_count);
    else
        plain_adaptive_decode(&side, &body, column, literal_count, block);
    NEED(body.next == 8 * body.size && (side.next + 7) / 8 == side.size);
    invert_blocks(indices, recipe.transform, column, literal_count, block, literals);
    for (size_t at = 0, next = 0; at < length; at++)
        out[at] = distances[at] ? out[at - distances[at]] : literals[next++];
    if (recipe.filter)
        plain_unfilter(&filter, out, length);
    free(distances);
    free(column);
    free(literals);
}

static uint32_t check_of(bits record)
{
    return (uint32_t)XXH3_64bits(record.bytes, record.size - 4);
}

static bits take_record(bits *in, size_t size, const char *tag)
{
    bits record = take(in, size);
    bits check = {record.bytes + size - 4, 4, 0};
    NEED(memcmp(take(&record, 4).bytes, tag, 4) == 0);
    NEED(field(&check, 32) == check_of(record));
    return record;
}

typedef struct frame {
    uint64_t version, is_compressed, first_hash, block, segment_size;
    size_t start, count, content_size;
    uint64_t chain;
    uint32_t link;
    uint32_t (*entries)[3]; /* size, length, check */
} frame;

static recipe read_recipe(bits *header, uint64_t version)
{
    static const recipe methods[] = {{0, 0, 0, 0}, {0, 0, 1, 0}, {0, 1, 1, 1}};
    if (version == 1) {
        const uint64_t method = field(header, 32);
        NEED(method <= 2);
        return methods[method];
    }
    const uint8_t *stages = take(header, 4).bytes;
    return (recipe){stages[0], stages[1], stages[2], stages[3]};
}

static void decode_segment(bits *in, frame *frame, uint8_t *out, size_t capacity)
{
    const size_t at = in->next / 8;
    const uint64_t width = frame->version == 1 ? 64 : 48;
    bits header = take_record(in, 56, frame->version == 1 ? "\212SEG" : "\215SEG");
    const recipe recipe = read_recipe(&header, frame->version);
    NEED(frame->is_compressed == (recipe.coder || !recipe.transform));
    NEED(field(&header, 32) == frame->block);
    const size_t length = field(&header, 32);
    NEED(length > 0 && length <= frame->segment_size && length <= capacity);
    NEED(field(&header, width) == frame->content_size);
    NEED(field(&header, width) == at - frame->start);
    NEED(frame->version == 1 ? frame->content_size == frame->count * frame->segment_size
                             : field(&header, 32) == frame->link);
    const bits side = take(in, field(&header, 32));
    const bits body = take(in, field(&header, 32));
    if (recipe.transform) {
        decode_stages(recipe, side, body, frame->block, out, length);
    } else {
        NEED(!recipe.filter && !recipe.matches && !recipe.coder);
        NEED(side.size == 0 && body.size == length);
        memcpy(out, body.bytes, length);
    }
    const uint64_t hash = field(&header, 64);
    NEED(hash == XXH3_64bits(out, length));
    NEED(field(&header, 32) == (uint32_t)XXH3_64bits(side.bytes, side.size));
    NEED(frame->version == 1 || frame->count > 0 || (uint32_t)hash == frame->first_hash);
    NEED(frame->count < 65536);
    frame->chain = XXH3_64bits_withSeed(header.bytes, 56, frame->chain);
    frame->link = check_of(header);
    frame->entries[frame->count][0] = (uint32_t)(in->next / 8 - at);
    frame->entries[frame->count][1] = (uint32_t)length;
    frame->entries[frame->count++][2] = frame->link;
    frame->content_size += length;
}

static void check_trailer(bits *in, const frame *frame)
{
    const bool is_first = frame->version == 1;
    const size_t entry_size = is_first ? 4 : 12;
    const size_t size = 4 + entry_size * frame->count;
    uint8_t *index = new_array(size, 1);
    memcpy(index, "\213IDX", 5);
    for (size_t i = 0; i < frame->count; i++)
        memcpy(index + 4 + entry_size * i, frame->entries[i], entry_size);
    if (is_first || frame->count > 1)
        NEED(memcmp(take(in, size).bytes, index, size) == 0);
    bits end = is_first ? take_record(in, 40, "\214END") : take_record(in, 28, "\216END");
    NEED(field(&end, 32) == frame->count);
    NEED(field(&end, is_first ? 64 : 48) == frame->content_size);
    NEED(field(&end, is_first ? 64 : 48) == in->next / 8 - frame->start);
    NEED(!is_first || field(&end, 64) == frame->chain);
    NEED(field(&end, 32) == (uint32_t)XXH3_64bits(index, size));
    free(index);
}

static size_t decode_frame(bits *in, uint8_t *content, size_t capacity)
{
    frame frame = {.start = in->next / 8, .entries = new_array(65536, sizeof *frame.entries)};
    bits header = take_record(in, 24, "\211ST5");
    frame.version = field(&header, 8);
    if (frame.version == 1) {
        NEED(field(&header, 24) == 0x000501);
        frame.is_compressed = field(&header, 8);
        NEED(field(&header, 24) == 12);
    } else {
        NEED(frame.version == 2 && field(&header, 16) == 0);
        frame.is_compressed = field(&header, 8);
        frame.first_hash = field(&header, 32);
    }
    frame.block = field(&header, 32);
    frame.segment_size = field(&header, 32);
    NEED(frame.is_compressed <= 1 && frame.segment_size <= 256 * frame.block);
    frame.chain = XXH3_64bits(header.bytes, 24);
    frame.link = check_of(header);
    while (in->next / 8 + 4 <= in->size && memcmp(in->bytes + in->next / 8 + 1, "SEG", 3) == 0)
        decode_segment(in, &frame, content + frame.content_size, capacity - frame.content_size);
    check_trailer(in, &frame);
    free(frame.entries);
    return frame.content_size;
}

size_t plain_decode(const uint8_t *archive, size_t size, uint8_t *content, size_t capacity)
{
    bits in = {archive, size, 0};
    size_t total = 0;
    do
        total += decode_frame(&in, content + total, capacity - total);
    while (in.next < 8 * size && archive[in.next / 8] != 0);
    while (in.next < 8 * size)
        NEED(field(&in, 8) == 0);
    return total;
}
