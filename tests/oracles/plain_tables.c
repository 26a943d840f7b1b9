/* Columns and numbers, from docs/format-tables.md. */
#include "plain_streams.h"

#include <ctype.h>
#include <string.h>

typedef struct series {
    uint64_t last, order;
} series;

static uint64_t bits_in(uint64_t value)
{
    uint64_t count = 0;
    while (value >> count)
        count++;
    return count;
}

static size_t next_size(bits *side, series *series)
{
    const uint64_t f = number(side, series->order);
    NEED(f % 2 == 0 || (f + 1) / 2 <= series->last);
    series->last = f % 2 ? series->last - (f + 1) / 2 : series->last + f / 2;
    series->order = (series->order + bits_in(f)) / 2;
    return series->last;
}

static size_t join_piece(bits *cells, size_t columns, uint8_t delimiter, uint8_t *text)
{
    size_t length = 0;
    for (size_t column = 0; cells[column].next < 8 * cells[column].size;) {
        const uint8_t byte = text[length++] = (uint8_t)field(&cells[column], 8);
        if (byte == '\n')
            column = 0;
        else if (byte == delimiter && column + 1 < columns)
            column++;
    }
    return length;
}

void plain_columns(bits *side, plain_stream *stream)
{
    uint8_t *text = stream->bytes;
    const size_t size = stream->size;
    bits outputs[32] = {{0}};
    const uint8_t delimiter = (uint8_t)field(side, 8);
    const size_t columns = field(side, 5) + 1, pieces = (size + 65535) / 65536;
    size_t(*sizes)[32] = new_array(pieces, sizeof *sizes);
    for (size_t column = 0; column < columns; column++) {
        series series = {0, 12};
        for (size_t piece = 0; piece < pieces; piece++)
            outputs[column].size += sizes[piece][column] = next_size(side, &series);
        outputs[column].bytes = plain_output(stream, column, outputs[column].size);
    }
    for (size_t piece = 0, done = 0; text && piece < pieces; piece++) {
        bits cells[32] = {{0}};
        size_t length = 0;
        for (size_t column = 0; column < columns; column++) {
            cells[column] = take(&outputs[column], sizes[piece][column]);
            length += sizes[piece][column];
        }
        NEED(length <= 81920 && done + length <= size);
        NEED(join_piece(cells, columns, delimiter, text + done) == length);
        done += length;
        NEED(piece + 1 < pieces || done == size);
    }
    free(sizes);
}

typedef struct list {
    uint64_t key, form, bias, value;
    size_t size; /* of its entries */
    bits entries;
} list;

typedef struct numbers {
    int delimiter;
    bool spans_line, commas_join, times_join;
    size_t stride, list_count;
    list lists[512];
} numbers;

/* A place in one piece's skeleton. */
typedef struct reading {
    bits skeleton;
    size_t start, end; /* of the last number */
    uint32_t line;
} reading;

static int byte_at(const reading *reading, size_t at)
{
    return at < reading->skeleton.size ? reading->skeleton.bytes[at] : EOF;
}

static bool is_plain_joint(const numbers *numbers, int byte)
{
    return byte == '-' || byte == '.' || byte == '/' || byte == ':' ||
           (byte == ',' && numbers->commas_join);
}

static bool joins(const numbers *numbers, const reading *in, size_t at)
{
    const int byte = byte_at(in, at);
    if (!isdigit(byte_at(in, at + 1)))
        return false;
    return is_plain_joint(numbers, byte) ||
           ((byte == ' ' || byte == 'T') && numbers->times_join && isdigit(byte_at(in, at + 2)) &&
            byte_at(in, at + 3) == ':');
}

static bool is_signed(const numbers *numbers, const reading *in, size_t digit)
{
    const size_t between = digit - in->end;
    if (between == 0 || byte_at(in, digit - 1) != '-' || numbers->delimiter == '-' ||
        (byte_at(in, digit) == '0' && isdigit(byte_at(in, digit + 1))))
        return false;
    return between == 1 || (byte_at(in, digit - 2) != '-' &&
                            !(between == 2 && is_plain_joint(numbers, byte_at(in, digit - 2))));
}

/* Moves to the next number, or to the end. Returns its list if it is a mark. */
static list *read_number(numbers *numbers, reading *in)
{
    size_t at = in->end, gap = in->end;
    for (; at < in->skeleton.size && !isdigit(byte_at(in, at)); at++)
        if (byte_at(in, at) == '\n' || byte_at(in, at) == numbers->delimiter) {
            gap = at + 1;
            in->line = 0;
        }
    bool is_mark = at < in->skeleton.size;
    in->start = at - (is_mark && is_signed(numbers, in, at));
    is_mark &= in->start == at;
    uint64_t g = 0;
    for (size_t i = in->start; i > gap && i + 8 > in->start; i--)
        g = (g << 8) + (uint64_t)byte_at(in, i - 1);
    const uint64_t h = ((g ^ g >> 29) + 1) * 0x9E3779B97F4A7C15U;
    in->line = (numbers->spans_line ? 33 * in->line : 0) + (uint32_t)(h >> 32);
    uint32_t shape = 0;
    for (int joint = 0;; joint = byte_at(in, at++)) {
        uint32_t digits = 0;
        for (; isdigit(byte_at(in, at)); at++, digits++)
            is_mark &= byte_at(in, at) == '0' && digits < 18;
        shape = joint ? (shape + 32 * (uint32_t)joint + digits) * 0x01000193U : 0;
        if (!joins(numbers, in, at))
            break;
    }
    in->end = at;
    for (size_t k = 0; k < numbers->list_count && is_mark && at - in->start <= 63; k++)
        if (numbers->lists[k].key == (in->line + shape) * 0x9E3779B1U >> 8)
            return &numbers->lists[k];
    return NULL;
}

static uint64_t next_value(list *list, bits *raw)
{
    uint64_t entry = field(&list->entries, 8);
    if (list->form == 3)
        entry = 256 * entry + field(&list->entries, 8);
    if (list->form >= 2)
        return entry - list->bias;
    const uint64_t b = entry / 4 - 2;
    const uint64_t u = entry < 16 ? entry : ((4 + entry % 4) << b) + field(raw, b);
    return list->value = (u % 2 ? ~(u / 2) : u / 2) + (list->form == 1 ? list->value : 0);
}

/* Returns the length. */
// NOLINTNEXTLINE(misc-no-recursion): a mark has 32 groups at most
static size_t print_groups(char *out, const uint8_t *mark, size_t length, uint64_t v)
{
    int digits = 0;
    uint64_t radix = 1;
    for (; length > 0 && mark[length - 1] == '0'; length--, digits++)
        radix *= 10;
    if (length == 0)
        return (size_t)snprintf(out, 32, "%0*llu", digits, (unsigned long long)v);
    const int joint = mark[length - 1];
    if (digits == 2 && (joint == ':' || joint == ' ' || joint == 'T'))
        radix = joint == ':' ? 60 : 24;
    const size_t done = print_groups(out, mark, length - 1, v / radix);
    return done + (size_t)snprintf(out + done, 32, "%c%0*llu", joint, digits,
                                   (unsigned long long)(v % radix));
}

static void restore_piece(numbers *numbers, bits skeleton, bits raw, uint8_t *text, size_t length)
{
    size_t done = 0;
    for (reading in = {skeleton, 0, 0, 0}; in.end < skeleton.size;) {
        const size_t from = in.end;
        list *list = read_number(numbers, &in);
        const size_t copied = (list ? in.start : in.end) - from;
        char printed[128] = "-";
        size_t count = 0;
        if (list) {
            const uint64_t value = next_value(list, &raw);
            count = value >> 63;
            count += print_groups(printed + count, skeleton.bytes + in.start, in.end - in.start,
                                  count ? 0 - value : value);
        }
        NEED(done + copied + count <= length);
        memcpy(text + done, skeleton.bytes + from, copied);
        memcpy(text + done + copied, printed, count);
        done += copied + count;
    }
    NEED(done == length && raw.next + 32 > 8 * raw.size);
}

static void read_lists(bits *side, numbers *numbers, size_t size)
{
    numbers->delimiter = (int)field(side, 8);
    numbers->spans_line = field(side, 1);
    numbers->commas_join = field(side, 1);
    numbers->times_join = field(side, 1);
    numbers->stride = (size_t)4096 << field(side, 3);
    numbers->list_count = number(side, 0) + 1;
    NEED(numbers->stride <= 65536 && numbers->list_count <= numbers->stride / 128);
    NEED(numbers->list_count <= 1 + size / 256);
    for (list *list = numbers->lists; list < numbers->lists + numbers->list_count; list++) {
        list->key = number(side, 24 - bits_in(numbers->list_count)) +
                    (list == numbers->lists ? 0 : list[-1].key + 1);
        list->form = field(side, 2);
        list->bias = list->form >= 2 ? number(side, 4) : 0;
        NEED(list->key < 1U << 24 && list->bias < (list->form == 2 ? 256 : 65536));
    }
}

typedef struct piece {
    size_t length, skeleton, raw;
} piece;

static void find_entries(numbers *numbers, const piece *pieces, size_t count, bits skeletons,
                         bits tokens)
{
    for (size_t p = 0; p < count; p++)
        for (reading in = {take(&skeletons, pieces[p].skeleton), 0, 0, 0};
             in.end < in.skeleton.size;) {
            list *list = read_number(numbers, &in);
            if (list)
                list->size += list->form == 3 ? 2 : 1;
        }
    for (size_t k = 0; k < numbers->list_count; k++)
        numbers->lists[k].entries = take(&tokens, numbers->lists[k].size);
    NEED(tokens.next == 8 * tokens.size);
}

void plain_numbers(bits *side, plain_stream *stream)
{
    uint8_t *text = stream->bytes;
    size_t size = stream->size;
    bits outputs[3] = {{0}};
    numbers *numbers = new_array(1, sizeof *numbers);
    read_lists(side, numbers, size);
    const size_t count = (size + numbers->stride - 1) / numbers->stride;
    piece *pieces = new_array(count, sizeof *pieces);
    outputs[1].size = number(side, 12);
    series lengths = {0, 12}, removed = {0, 12}, words = {0, 12};
    for (piece *piece = pieces; piece < pieces + count; piece++) {
        piece->length = next_size(side, &lengths);
        outputs[0].size += piece->skeleton = piece->length - next_size(side, &removed);
        outputs[2].size += piece->raw = 4 * next_size(side, &words);
        NEED(piece->length <= numbers->stride / 4 * 5 && piece->length <= size);
        NEED(piece->skeleton <= piece->length && piece->raw / 4 <= piece->length + 1);
        size -= piece->length;
    }
    NEED(size == 0);
    for (size_t k = 0; k < 3; k++)
        outputs[k].bytes = plain_output(stream, k, outputs[k].size);
    if (text)
        find_entries(numbers, pieces, count, outputs[0], outputs[1]);
    for (piece *piece = pieces; text && piece < pieces + count; text += piece++->length)
        restore_piece(numbers, take(&outputs[0], piece->skeleton), take(&outputs[2], piece->raw),
                      text, piece->length);
    free(pieces);
    free(numbers);
}
