/* The static coder, from docs/format.md. */
#include "plain_bits.h"

#include <string.h>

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

void plain_static_decode(bits *side, bits *body, uint8_t *column, size_t size)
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
    NEED(size == 0);
    free(coder);
}
