#include "oracles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define NEED(condition) need(condition, #condition)

static void need(bool condition, const char *text)
{
    if (!condition) {
        (void)fprintf(stderr, "plain decoder: %s does not hold\n", text);
        abort();
    }
}

static void *new_array(size_t count, size_t size)
{
    void *array = calloc(count + 1, size);
    NEED(array != NULL);
    return array;
}

typedef struct bits {
    const uint8_t *bytes;
    size_t size;
    size_t next;
} bits;

static uint64_t field(bits *in, uint64_t count)
{
    uint64_t value = 0;
    NEED(in->next + count <= 8 * in->size);
    for (uint64_t k = 0; k < count; k++, in->next++)
        value |= (uint64_t)(in->bytes[in->next / 8] >> in->next % 8 & 1) << k;
    return value;
}

static uint64_t number(bits *in, uint64_t order)
{
    uint64_t zeros = 0;
    while (field(in, 1) == 0)
        zeros++;
    NEED(zeros + order < 32);
    return ((uint64_t)1 << (zeros + order)) - ((uint64_t)1 << order) + field(in, zeros + order);
}

static bits take(bits *in, size_t size)
{
    const bits part = {in->bytes + in->next / 8, size, 0};
    in->next += 8 * size;
    NEED(in->next <= 8 * in->size);
    return part;
}

typedef struct chunk_decoder {
    uint32_t frequencies[656][16];
    bits *body;
    uint64_t x;
} chunk_decoder;

static void read_table(bits *side, uint32_t frequencies[16])
{
    uint64_t weights[16] = {0};
    uint64_t sum = 0;
    uint64_t present = 0;
    int top = 0;
    const bool is_used = field(side, 1);
    for (int s = 0; s < 16; s++) {
        const uint64_t q = is_used && field(side, 1) ? field(side, 6) : 0;
        weights[s] = q ? (4 + q % 4) << q / 4 : 0;
        sum += weights[s];
        present += q > 0;
        top = weights[s] > weights[top] ? s : top;
    }
    uint32_t total = 0;
    for (int s = 0; s < 16; s++) {
        frequencies[s] = weights[s] ? (uint32_t)(1 + weights[s] * (8192 - present) / sum) : 0;
        total += frequencies[s];
    }
    frequencies[top] += 8192 - total;
}

static void renormalize(chunk_decoder *coder)
{
    if (coder->x < 65536)
        coder->x = coder->x * 65536 + field(coder->body, 16);
}

static int symbol(chunk_decoder *coder, int table)
{
    uint64_t slot = coder->x % 8192;
    int s = 0;
    for (; slot >= coder->frequencies[table][s]; s++)
        slot -= coder->frequencies[table][s];
    coder->x = coder->frequencies[table][s] * (coder->x / 8192) + slot;
    renormalize(coder);
    return s;
}

static size_t run_length(chunk_decoder *coder, int c)
{
    static const size_t bases[] = {1, 2, 3, 4, 5, 7, 9, 13, 17, 25, 33, 65, 129, 257, 513, 1};
    static const int counts[] = {0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 5, 6, 7, 8, 9, 16};
    const size_t length = bases[c] + coder->x % ((uint64_t)1 << counts[c]);
    coder->x >>= counts[c];
    renormalize(coder);
    return length;
}

typedef struct entry {
    int key, own, byte;
} entry;

static long value_of(entry e)
{
    return e.key * 65536L + e.own * 256L + e.byte;
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

static void replace_entry(entry list[15], int removed, entry inserted)
{
    memmove(list + removed, list + removed + 1, (size_t)(14 - removed) * sizeof *list);
    int place = 14;
    for (; place > 0 && value_of(list[place - 1]) < value_of(inserted); place--)
        list[place] = list[place - 1];
    list[place] = inserted;
}

static void decode_chunk(chunk_decoder *coder, size_t runs, uint8_t *out, size_t size)
{
    entry list[15];
    entry previous = {1048, 0, 0};
    for (int j = 0; j < 15; j++)
        list[j] = (entry){1047 - j, 0, j + 1};
    int clock = 2048;
    int ranks = 1024;
    int classes = 512;
    int led = 0;
    coder->x = field(coder->body, 32);
    for (; runs > 0; runs--) {
        const int d = list[0].key - list[1].key;
        const int r = symbol(coder, 8 * (ranks >> 8) + 2 * ((d > 14) + (d > 36) + (d > 104)) + led);
        entry e = r < 15 ? list[r] : (entry){clock - 1000, 32, 0};
        if (r == 15) {
            const int high = symbol(coder, 384 + previous.byte / 16);
            e.byte = 16 * high + symbol(coder, 400 + previous.byte / 16 * 16 + high);
        }
        replace_entry(list, least(r, 14), previous);
        led = value_of(list[0]) == value_of(previous);
        const int w = list[0].key - e.key;
        const int c = symbol(coder, 128 + 16 * least((e.own + 14) >> 4, 15) +
                                        4 * ((w > -10) + (w > 20) + (w > 200)) + (classes > 256) +
                                        (classes > 768) + (classes > 1536));
        const size_t length = run_length(coder, c);
        NEED(length <= size);
        memset(out, e.byte, length);
        out += length;
        size -= length;

        const int f = c ? least(255, 80 + 24 * c) : 0;
        ranks += (272 * r - ranks) >> 4;
        classes += (16 * f - classes) >> 2;
        previous =
            (entry){((clock + e.key) >> 1) + (c ? 26 : 20), e.own + ((f - e.own) >> 3), e.byte};
        clock += 2 + (r >> 2) + (c > 3 ? 10 : 0);
    }
    NEED(size == 0 && coder->x == 65536);
}

static void decode_column(bits *side, bits *body, uint8_t *column, size_t size)
{
    chunk_decoder *coder = new_array(1, sizeof *coder);
    for (int table = 0; table < 656; table++)
        read_table(side, coder->frequencies[table]);
    size_t runs = number(side, 0);
    const uint64_t word_order = field(side, 5);
    const uint64_t byte_order = field(side, 5);
    while (runs > 0) {
        const size_t count = runs < 4096 ? runs : 4096;
        bits words = take(body, 2 * (number(side, word_order) + 2));
        const size_t length = number(side, byte_order) + count;
        NEED(length <= size);
        coder->body = &words;
        decode_chunk(coder, count, column, length);
        NEED(words.next == 8 * words.size);
        column += length;
        size -= length;
        runs -= count;
    }
    NEED(size == 0 && body->next == 8 * body->size && (side->next + 7) / 8 == side->size);
    free(coder);
}

static void invert_blocks(bits indices, const uint8_t *column, size_t size, size_t block,
                          uint8_t *out)
{
    for (size_t start = 0; start < size; start += block) {
        const size_t length = size - start < block ? size - start : block;
        naive_inverse(column + start, length, field(&indices, 31), out + start);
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

static void decode_compressed(bits side, bits body, size_t block, uint8_t *out, size_t length)
{
    size_t *distances = new_array(length, sizeof *distances);
    const size_t literal_count = read_matches(&side, distances, length);
    const bits indices = side;
    side.next += 32 * ((literal_count + block - 1) / block);
    uint8_t *column = new_array(literal_count, 1);
    uint8_t *literals = new_array(literal_count, 1);
    decode_column(&side, &body, column, literal_count);
    invert_blocks(indices, column, literal_count, block, literals);
    for (size_t at = 0, next = 0; at < length; at++)
        out[at] = distances[at] ? out[at - distances[at]] : literals[next++];
    free(distances);
    free(column);
    free(literals);
}

static bits take_record(bits *in, size_t size, const char *tag)
{
    bits record = take(in, size);
    bits check = {record.bytes + size - 4, 4, 0};
    NEED(memcmp(take(&record, 4).bytes, tag, 4) == 0);
    NEED(field(&check, 32) == (uint32_t)XXH3_64bits(record.bytes, size - 4));
    return record;
}

static size_t decode_segment(bits *in, size_t position, size_t offset, size_t block, uint8_t *out,
                             size_t capacity)
{
    bits header = take_record(in, 56, "\212SEG");
    const uint64_t method = field(&header, 32);
    NEED(method <= 2 && field(&header, 32) == block);
    const size_t length = field(&header, 32);
    NEED(length <= capacity && field(&header, 64) == offset && field(&header, 64) == position);
    const bits side = take(in, field(&header, 32));
    const bits body = take(in, field(&header, 32));
    NEED(method == 2 || body.size == length);
    if (method == 0)
        memcpy(out, body.bytes, length);
    else if (method == 1)
        invert_blocks(side, body.bytes, length, block, out);
    else
        decode_compressed(side, body, block, out, length);
    NEED(field(&header, 64) == XXH3_64bits(out, length));
    NEED(field(&header, 32) == (uint32_t)XXH3_64bits(side.bytes, side.size));
    return length;
}

static size_t decode_frame(bits *in, uint8_t *content, size_t capacity)
{
    const size_t start = in->next / 8;
    bits header = take_record(in, 24, "\211ST5");
    NEED(field(&header, 32) == 0x00050101 && field(&header, 8) <= 1 && field(&header, 24) == 12);
    const size_t block = field(&header, 32);
    const size_t segment_size = field(&header, 32);
    uint64_t chain = XXH3_64bits_withSeed(header.bytes, 24, 0);
    uint32_t *spans = new_array(65536, sizeof *spans);
    size_t count = 0;
    size_t total = 0;
    for (; in->next / 8 < in->size && in->bytes[in->next / 8] == 0212; count++) {
        const size_t at = in->next / 8;
        NEED(count < 65536 && total == count * segment_size);
        total += decode_segment(in, at - start, total, block, content + total, capacity - total);
        chain = XXH3_64bits_withSeed(in->bytes + at, 56, chain);
        spans[count] = (uint32_t)(in->next / 8 - at);
    }
    bits index = take(in, 4 + 4 * count);
    NEED(memcmp(take(&index, 4).bytes, "\213IDX", 4) == 0);
    for (size_t i = 0; i < count; i++)
        NEED(field(&index, 32) == spans[i]);
    bits end = take_record(in, 40, "\214END");
    NEED(field(&end, 32) == count && field(&end, 64) == total);
    NEED(field(&end, 64) == in->next / 8 - start && field(&end, 64) == chain);
    NEED(field(&end, 32) == (uint32_t)XXH3_64bits(index.bytes, index.size));
    free(spans);
    return total;
}

size_t plain_decode(const uint8_t *archive, size_t size, uint8_t *content, size_t capacity)
{
    bits in = {archive, size, 0};
    size_t total = 0;
    do
        total += decode_frame(&in, content + total, capacity - total);
    while (in.next < 8 * size);
    return total;
}
