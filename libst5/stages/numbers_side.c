/* The number stage's side information: its rules, its lists, and each piece's three sizes. */
#include "stages/numbers.h"

#define STRIDE_BITS 3U
#define FORM_BITS 2U
#define BIAS_ORDER 4U
#define TOKENS_ORDER 12U

/* Keys are hashes, so their gaps are about this wide. */
static u32 key_order(u32 lists)
{
    return KEY_BITS - bit_width(lists);
}

static void write_lists(bit_writer *out, const number_list *lists, u32 count)
{
    u32 least = 0;
    for (const number_list *list = lists; list < lists + count; list++) {
        put_number(out, list->key - least, key_order(count));
        least = list->key + 1;
        put_bits(out, list->form + list->width - 1, FORM_BITS);
        if (list->form == LIST_OF_BYTES)
            put_number(out, list->bias, BIAS_ORDER);
    }
}

static bool read_lists(bit_reader *in, number_list *lists, u32 count)
{
    u64 least = 0;
    for (number_list *list = lists; list < lists + count; list++) {
        const u64 key = least + get_number(in, key_order(count));
        const u32 code = get_bits(in, FORM_BITS), form = min_u32(code, LIST_OF_BYTES);
        const u64 bias = form == LIST_OF_BYTES ? get_number(in, BIAS_ORDER) : 0;
        *list = (number_list){(u32)key, (u16)form, (u16)(1 + code - form), (u32)bias};
        least = key + 1;
        if (key >> KEY_BITS || bias >> 8 * list->width)
            return false;
    }
    return true;
}

void write_number_side(const stage_run *run, u32 s, bit_writer *out)
{
    const number_stream *record = record_of(run, s);
    put_bits(out, record->rules.delimiter, 8);
    put_bits(out, record->rules.flags, NUMBER_FLAG_BITS);
    put_bits(out, bit_width(record->stride / MIN_NUMBER_STRIDE) - 1, STRIDE_BITS);
    put_number(out, record->lists - 1, 0);
    write_lists(out, lists_of(run, s), record->lists);
    put_number(out, record->tokens.size, TOKENS_ORDER);
    size_series texts = NEW_SERIES, skeletons = NEW_SERIES, words = NEW_SERIES;
    for (u32 p = 0; p < record->pieces; p++) {
        const number_piece *piece = pieces_of(run, s) + p;
        put_size(out, &texts, piece->text.size);
        put_size(out, &skeletons, piece->text.size - piece->skeleton.size);
        put_size(out, &words, divide_up(piece->raw_bits, 32));
    }
}

/* Raises `*marks` by the most that the pieces can hold: a mark and what follows it take two bytes.
 * It has two words of raw bits at most. */
static bool read_pieces(bit_reader *in, const number_stream *record, number_piece *pieces,
                        u32 *marks)
{
    size_series texts = NEW_SERIES, skeletons = NEW_SERIES, words = NEW_SERIES;
    u32 length = 0;
    for (number_piece *piece = pieces; piece < pieces + record->pieces; piece++) {
        u32 size = 0, removed = 0, raw_words = 0;
        if (!get_size(in, &texts, longest_piece(record->stride), &size) ||
            !get_size(in, &skeletons, size, &removed) ||
            !get_size(in, &words, size + 1, &raw_words))
            return false;
        piece->text = (block_span){record->text.start + length, size};
        piece->skeleton.size = size - removed;
        piece->raw_bits = 32 * raw_words;
        piece->first_mark = *marks;
        *marks += divide_up(size - removed, 2);
        length += size;
    }
    return length == record->text.size;
}

bool read_number_side(stage_run *run, u32 s, bit_reader *in)
{
    stream *stream = run->streams[s];
    stream->choice.delimiter = get_bits(in, 8);
    stream->choice.number_flags = get_bits(in, NUMBER_FLAG_BITS);
    const u32 stride = stream->choice.piece_stride = MIN_NUMBER_STRIDE << get_bits(in, STRIDE_BITS);
    const u64 lists = get_number(in, 0) + 1;
    if (stride > MAX_NUMBER_STRIDE || lists > list_limit(stream->size) ||
        lists > stride / STRIDE_PER_LIST)
        return false;
    stream->choice.list_count = (u32)lists;
    open_number_stream(run, s);
    if (!read_lists(in, lists_of(run, s), (u32)lists))
        return false;
    const u64 tokens = get_number(in, TOKENS_ORDER);
    u32 marks = run->listed;
    if (tokens > (u64)MAX_LIST_WIDTH * stream->size ||
        !read_pieces(in, record_of(run, s), pieces_of(run, s), &marks) ||
        !place_numbers(run, s, (u32)tokens))
        return false;
    run->listed = marks;
    return true;
}
