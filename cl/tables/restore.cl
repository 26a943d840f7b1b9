/* Puts the numbers back, in three passes over each piece. The first finds the marks, the second
 * adds up their lists' differences, and the third prints backwards from where that ended. */
#include "tables/print.h"

/* A mark is where it ends in its piece << 15 | its length << 9 | its list. */
#define MARK_END(mark) ((mark) >> 15)
#define MARK_LENGTH(mark) ((mark) / MAX_LISTS % (MAX_NUMBER_LENGTH + 1))
#define MARK_LIST(mark) ((mark) % MAX_LISTS)

KERNEL(PIECE_ITEMS)
find_marks(const GLOBAL u8 *restrict skeleton, const GLOBAL number_stream *restrict streams,
           const GLOBAL number_list *restrict lists, GLOBAL number_piece *restrict pieces,
           u32 count, GLOBAL u64 *restrict sizes, GLOBAL u32 *restrict marks)
{
    const u32 own = piece_number(count);
    if (own >= count)
        return;
    const number_piece piece = pieces[own];
    const number_stream stream = streams[piece.stream];
    const u32 row = table_row(&stream, own);
    lists += stream.first_list;
    for (u32 list = 0; list < stream.lists; list++)
        sizes[row + list] = 0;
    u32 found = 0;
    number_scan scan = scan_numbers(skeleton, piece.skeleton, stream.rules);
    for (text_number number; next_number(&scan, &number);) {
        const u32 list = number.is_mark ? find_list(lists, stream.lists, number.key) : stream.lists;
        if (list == stream.lists)
            continue;
        sizes[row + list] += lists[list].width;
        marks[piece.first_mark + found++] = (number.end - piece.skeleton.start) << 15 |
                                            (number.end - number.start) * MAX_LISTS | list;
    }
    pieces[own].marks = found;
}

/* The value or difference of a token whose raw bits start at `position` in the piece's. */
INLINE u64 read_token(const GLOBAL u8 *in, const number_piece *piece, u32 token, u32 position)
{
    const u32 at = 4 * piece->first_word + position / 8, bits = raw_bits_of_token(token);
    u64 raw = load_u64(in, at) >> position % 8;
    if (position % 8 + bits > 64)
        raw |= (u64)in[at + 8] << (64 - position % 8);
    return unfold_sign(token_base(token) + (raw & (((u64)1 << bits) - 1)));
}

/* Leaves `cursors` after each list's entries. A piece that it refuses is left with no marks. */
KERNEL(PIECE_ITEMS)
add_differences(const GLOBAL u8 *restrict in, const GLOBAL number_stream *restrict streams,
                const GLOBAL number_list *restrict lists, GLOBAL number_piece *restrict pieces,
                u32 count, const GLOBAL u32 *restrict marks, GLOBAL u64 *restrict cursors,
                GLOBAL u64 *restrict sums, GLOBAL u32 *damage)
{
    const u32 own = piece_number(count);
    if (own >= count)
        return;
    const number_piece piece = pieces[own];
    const number_stream stream = streams[piece.stream];
    const u32 row = table_row(&stream, own);
    lists += stream.first_list;
    for (u32 list = 0; list < stream.lists; list++)
        sums[row + list] = 0;
    bool is_sound = place_lists(&stream, own, cursors);
    u32 position = 0;
    for (u32 i = 0; i < piece.marks && is_sound; i++) {
        const u32 owner = MARK_LIST(marks[piece.first_mark + i]);
        const number_list list = lists[owner];
        const u32 token = in[cursors[row + owner]];
        cursors[row + owner] += list.width;
        if (list.form == LIST_OF_BYTES)
            continue;
        is_sound = position + raw_bits_of_token(token) <= piece.raw_bits;
        if (list.form == LIST_OF_DIFFERENCES && is_sound)
            sums[row + owner] += read_token(in, &piece, token, position);
        position += raw_bits_of_token(token);
    }
    pieces[own].raw_bits = position;
    if (is_sound && position + 32 > piece.raw_bits)
        return;
    pieces[own].marks = 0;
    global_add(damage + stream.segment, 1);
}

/* `sums` has been summed, so the next row holds each list's last value in this piece. */
KERNEL(PIECE_ITEMS)
restore_numbers(const GLOBAL u8 *restrict in, const GLOBAL number_stream *restrict streams,
                const GLOBAL number_list *restrict lists,
                const GLOBAL number_piece *restrict pieces, u32 count,
                const GLOBAL u32 *restrict marks, GLOBAL u64 *restrict cursors,
                GLOBAL u64 *restrict sums, GLOBAL u8 *restrict text, GLOBAL u32 *damage)
{
    const u32 own = piece_number(count);
    if (own >= count)
        return;
    const number_piece piece = pieces[own];
    const number_stream stream = streams[piece.stream];
    lists += stream.first_list;
    cursors += table_row(&stream, own);
    sums += table_row(&stream, own + 1);
    backward_output out = {text + piece.text.start, (i32)piece.text.size};
    u32 position = piece.raw_bits, copied = span_end(piece.skeleton);
    for (u32 i = piece.marks; i-- > 0;) {
        const u32 mark = marks[piece.first_mark + i], owner = MARK_LIST(mark);
        const number_list list = lists[owner];
        const GLOBAL u8 *entry = in + (cursors[owner] -= list.width);
        u64 value = entry[0];
        if (list.form == LIST_OF_BYTES) {
            for (u32 byte = 1; byte < list.width; byte++)
                value = value << 8 | entry[byte];
            value -= list.bias;
        } else {
            position -= raw_bits_of_token(entry[0]);
            value = read_token(in, &piece, entry[0], position);
        }
        if (list.form == LIST_OF_DIFFERENCES) {
            const u64 last = sums[owner];
            sums[owner] = last - value;
            value = last;
        }
        const u32 end = piece.skeleton.start + MARK_END(mark);
        copy_before(&out, in, end, copied);
        copied = end - MARK_LENGTH(mark);
        print_number(&out, in + copied, MARK_LENGTH(mark), value);
    }
    copy_before(&out, in, piece.skeleton.start, copied);
    if (out.left != 0)
        global_add(damage + stream.segment, 1);
}
