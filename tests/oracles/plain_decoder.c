/* The container of every format, from docs/format.md. */
#include "oracles.h"
#include "plain_streams.h"

#include <string.h>
#include <xxhash.h>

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

/* In format 3's terms. */
static plain_segment read_recipe(bits *header, const frame *frame)
{
    static const uint64_t methods[] = {0, SCHINDLER_BIT, MATCHES_BIT | SCHINDLER_BIT | STATIC_BIT};
    static const uint64_t steps[4][3] = {{0, FILTERS_BIT},
                                         {0, MATCHES_BIT},
                                         {0, SCHINDLER_BIT, FULL_BIT},
                                         {0, STATIC_BIT, ADAPTIVE_BIT}};
    plain_segment segment = {frame->version, 0, frame->block, frame->block};
    if (frame->version == 1) {
        const uint64_t method = field(header, 32);
        NEED(method <= 2);
        segment.recipe = methods[method];
    } else if (frame->version == 2) {
        for (int step = 0; step < 4; step++) {
            const uint64_t value = field(header, 8);
            NEED(value == 0 || (value <= 2 && steps[step][value]));
            segment.recipe |= steps[step][value];
        }
    } else {
        segment.recipe = field(header, 24);
        const uint64_t log = field(header, 8);
        NEED(log >= 16 && log <= 29);
        if (frame->block >> log)
            segment.schindler_block = (size_t)1 << log;
    }
    return segment;
}

static void decode_segment(bits *in, frame *frame, uint8_t *out, size_t capacity)
{
    const size_t at = in->next / 8;
    const uint64_t width = frame->version == 1 ? 64 : 48;
    bits header =
        take_record(in, 56, (const char *[]){"\212SEG", "\215SEG", "\217SEG"}[frame->version - 1]);
    const plain_segment segment = read_recipe(&header, frame);
    NEED(frame->is_compressed == (segment.recipe != SCHINDLER_BIT && segment.recipe != FULL_BIT));
    NEED(field(&header, 32) == frame->block);
    const size_t length = field(&header, 32);
    NEED(length > 0 && length <= frame->segment_size && length <= capacity);
    NEED(field(&header, width) == frame->content_size);
    NEED(field(&header, width) == at - frame->start);
    NEED(frame->version == 1 ? frame->content_size == frame->count * frame->segment_size
                             : field(&header, 32) == frame->link);
    const bits side = take(in, field(&header, 32));
    const bits body = take(in, field(&header, 32));
    plain_decode_streams(&segment, side, body, out, length);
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
    bits end = is_first ? take_record(in, 40, "\214END")
                        : take_record(in, 28, frame->version == 2 ? "\216END" : "\210END");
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
        NEED((frame.version == 2 || frame.version == 3) && field(&header, 16) == 0);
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
    do {
        total += decode_frame(&in, content + total, capacity - total);
        while (in.next < 8 * size && archive[in.next / 8] == 0)
            in.next += 8;
    } while (in.next < 8 * size);
    return total;
}
