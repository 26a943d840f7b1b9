/* Takes the numbers out of a text. One pass measures each piece, and a second writes it. */

/* No value is this, since each fits VALUE_BITS. */
#define NO_VALUE ((u64)1 << 63)

/* Leaves out the raw bits of each list's first difference, which carry_values() adds. */
KERNEL(PIECE_ITEMS)
measure_numbers(const GLOBAL u8 *restrict text, const GLOBAL number_stream *restrict streams,
                const GLOBAL number_list *restrict lists, GLOBAL number_piece *restrict pieces,
                u32 count, GLOBAL u64 *restrict sizes, GLOBAL u64 *restrict firsts,
                GLOBAL u64 *restrict lasts)
{
    const u32 own = piece_number(count);
    if (own >= count)
        return;
    number_piece piece = pieces[own];
    const number_stream stream = streams[piece.stream];
    const u32 row = table_row(&stream, own);
    lists += stream.first_list;
    for (u32 list = 0; list < stream.lists; list++) {
        sizes[row + list] = 0;
        lasts[row + list] = NO_VALUE;
    }
    piece.text =
        piece_at(text, stream.text, piece.text.start, stream.stride, stream.rules.delimiter);
    piece.skeleton.size = piece.text.size;
    number_scan scan = scan_numbers(text, piece.text, stream.rules);
    for (text_number number; next_number(&scan, &number);) {
        const u32 taker = list_for(lists, stream.lists, &number);
        if (taker == stream.lists)
            continue;
        const number_list list = lists[taker];
        piece.skeleton.size -= number.tail - number.start - number.width;
        piece.tokens += list.width;
        sizes[row + taker] += list.width;
        if (list.form == LIST_OF_VALUES)
            piece.raw_bits += raw_bits_of_number(fold_sign(number.value));
        if (list.form != LIST_OF_DIFFERENCES)
            continue;
        const u64 last = lasts[row + taker];
        if (last == NO_VALUE)
            firsts[row + taker] = number.value;
        else
            piece.raw_bits += raw_bits_of_number(fold_sign(number.value - last));
        lasts[row + taker] = number.value;
    }
    pieces[own] = piece;
}

/* Turns each list's last value in a piece into its last before that piece. */
KERNEL(GROUP_ITEMS)
carry_values(const GLOBAL number_stream *streams, GLOBAL number_piece *pieces,
             const GLOBAL u64 *firsts, GLOBAL u64 *lasts)
{
    const number_stream stream = streams[group_id()];
    for (u32 list = item_id(); list < stream.lists; list += GROUP_ITEMS) {
        u64 carried = 0;
        for (u32 piece = stream.first_piece; piece < stream.first_piece + stream.pieces; piece++) {
            const u32 entry = table_row(&stream, piece) + list;
            const u64 last = lasts[entry];
            lasts[entry] = carried;
            if (last == NO_VALUE)
                continue;
            global_add(&pieces[piece].raw_bits,
                       raw_bits_of_number(fold_sign(firsts[entry] - carried)));
            carried = last;
        }
    }
}

typedef struct raw_output {
    GLOBAL u32 *next;
    u64 pending;
    u32 count;
} raw_output;

/* At most 32 bits. */
INLINE void put_raw_part(raw_output *raw, u64 value, u32 count)
{
    raw->pending |= (value & (((u64)1 << count) - 1)) << raw->count;
    raw->count += count;
    if (raw->count >= 32) {
        *raw->next++ = (u32)raw->pending;
        raw->pending >>= 32;
        raw->count -= 32;
    }
}

INLINE void put_entry(number_list list, u64 value, GLOBAL u64 *last, GLOBAL u8 *entry,
                      raw_output *raw)
{
    if (list.form == LIST_OF_BYTES) {
        for (u32 i = 0; i < list.width; i++)
            entry[i] = (u8)((value + list.bias) >> 8 * (list.width - 1 - i));
        return;
    }
    const u64 folded = fold_sign(value - *last);
    const u32 bits = raw_bits_of_number(folded);
    *entry = (u8)token_of(folded);
    put_raw_part(raw, folded, min_u32(bits, 32));
    if (bits > 32)
        put_raw_part(raw, folded >> 32, bits - 32);
    if (list.form == LIST_OF_DIFFERENCES)
        *last = value;
}

/* Copies the text from `from` to `until`, with zeros for its digits if `zeroed` is all ones. */
INLINE u32 put_text(GLOBAL u8 *skeleton, u32 at, u32 end, const GLOBAL u8 *text, u32 from,
                    u32 until, u64 zeroed)
{
    for (u32 i = from; i < until; i += 8) {
        const u64 word = load_u64(text, i);
        const u64 digits = ((TOP_BITS ^ non_digits(word)) >> 7) * 15;
        put_bytes(skeleton, at + (i - from), end, word & ~(digits & zeroed), until - i);
    }
    return at + (until - from);
}

/* A piece with no text belongs to a stream that was declined. */
KERNEL(PIECE_ITEMS)
take_numbers(const GLOBAL u8 *restrict text, const GLOBAL number_stream *restrict streams,
             const GLOBAL number_list *restrict lists, const GLOBAL number_piece *restrict pieces,
             u32 count, GLOBAL u64 *restrict cursors, GLOBAL u64 *restrict lasts, GLOBAL u8 *out)
{
    const u32 own = piece_number(count);
    if (own >= count)
        return;
    const number_piece piece = pieces[own];
    const number_stream stream = streams[piece.stream];
    const u32 row = table_row(&stream, own), end = span_end(piece.skeleton);
    lists += stream.first_list;
    place_lists(&stream, own, cursors);
    raw_output raw = {(GLOBAL u32 *)out + piece.first_word, 0, 0};
    u32 copied = piece.text.start, at = piece.skeleton.start;
    number_scan scan = scan_numbers(text, piece.text, stream.rules);
    for (text_number number; next_number(&scan, &number);) {
        const u32 taker = list_for(lists, stream.lists, &number);
        if (taker == stream.lists)
            continue;
        const number_list list = lists[taker];
        at = put_text(out, at, end, text, copied, number.start, 0);
        at = put_text(out, at, end, text, number.tail - number.width, number.end, ~(u64)0);
        copied = number.end;
        put_entry(list, number.value, lasts + row + taker, out + cursors[row + taker], &raw);
        cursors[row + taker] += list.width;
    }
    put_text(out, at, end, text, copied, span_end(piece.text), 0);
    if (raw.count > 0)
        *raw.next = (u32)raw.pending;
}
