/* Takes the numbers out of a text. One pass measures each piece, and a second writes it. A team
 * takes a piece in rounds, with a number for each item. */

/* No value is this, since each fits VALUE_BITS. */
#define NO_VALUE ((u64)1 << 63)

/* Of the round's numbers that go to the same list as an item's own. */
typedef struct list_peers {
    u32 count;
    u32 earlier;
    u64 before; /* the value of the nearest earlier one, if there is one */
    u64 last;
} list_peers;

typedef struct raw_output {
    GLOBAL u32 *next;
    u64 pending;
    u32 count;
} raw_output;

typedef struct skeleton_output {
    GLOBAL u8 *bytes;
    u32 at;
    u32 end;
    u32 copied; /* the text up to here */
} skeleton_output;

/* The text from `start` to `mark` is dropped, and from there to `end` its digits become zeros. */
typedef struct text_edit {
    u32 start;
    u32 mark;
    u32 end;
} text_edit;

INLINE text_edit no_edit(u32 at)
{
    const text_edit edit = {at, at, at};
    return edit;
}

#ifdef SHAPE_CPU
#include "tables/take_cpu.h"
#else
#include "tables/take_gpu.h"
#endif

/* Returns the value before the item's own in its list. The first of the peers updates `*last`. */
INLINE u64 value_before(list_peers peers, GLOBAL u64 *last)
{
    if (peers.earlier > 0)
        return peers.before;
    const u64 before = *last;
    *last = peers.last;
    return before;
}

/* Leaves out the raw bits of a list's first difference, which carry_values() adds. */
INLINE u32 measure_entry(number_list list, u64 value, list_peers peers, GLOBAL u64 *first,
                         GLOBAL u64 *last)
{
    if (list.form != LIST_OF_DIFFERENCES)
        return list.form == LIST_OF_VALUES ? raw_bits_of_number(fold_sign(value)) : 0;
    const u64 before = value_before(peers, last);
    if (before != NO_VALUE)
        return raw_bits_of_number(fold_sign(value - before));
    *first = value;
    return 0;
}

KERNEL(TEAM_ITEMS)
measure_numbers(const GLOBAL u8 *restrict text, const GLOBAL number_stream *restrict streams,
                const GLOBAL number_list *restrict lists, GLOBAL number_piece *pieces,
                GLOBAL u64 *sizes, GLOBAL u64 *restrict firsts, GLOBAL u64 *lasts)
{
    LOCAL number_memory memory;
    LOCAL u32 shared[TEAM_ITEMS];
    number_piece piece = pieces[group_id()];
    const number_stream stream = streams[piece.stream];
    const u32 row = table_row(&stream, group_id());
    lists += stream.first_list;
    for (u32 list = item_id(); list < stream.lists; list += TEAM_ITEMS) {
        sizes[row + list] = 0;
        lasts[row + list] = NO_VALUE;
    }
    global_barrier();
    piece.text =
        piece_at(text, stream.text, piece.text.start, stream.stride, stream.rules.delimiter);
    u32 dropped = 0, tokens = 0, raw_bits = 0, all_dropped = 0;
    number_dealer dealer = open_numbers(&memory, scan_numbers(text, piece.text, stream.rules));
    for (text_number number; deal_numbers(&dealer, &memory, &number);) {
        const u32 taker = list_for(lists, stream.lists, &number), entry = row + taker;
        const list_peers peers = peers_in_list(&memory, taker, number.value);
        if (taker < stream.lists) {
            const number_list list = lists[taker];
            dropped += number.tail - number.width - number.start;
            tokens += list.width;
            raw_bits += measure_entry(list, number.value, peers, firsts + entry, lasts + entry);
            if (peers.earlier == 0)
                sizes[entry] += (u64)peers.count * list.width;
        }
        global_barrier();
    }
    team_scan(shared, dropped, &all_dropped);
    team_scan(shared, tokens, &piece.tokens);
    team_scan(shared, raw_bits, &piece.raw_bits);
    piece.skeleton.size = piece.text.size - all_dropped;
    if (item_id() == 0)
        pieces[group_id()] = piece;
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

/* Returns the number whose raw bits are still to be written. */
INLINE u64 put_entry(number_list list, u64 value, list_peers peers, GLOBAL u64 *last,
                     GLOBAL u8 *entry)
{
    if (list.form == LIST_OF_BYTES) {
        for (u32 i = 0; i < list.width; i++)
            entry[i] = (u8)((value + list.bias) >> 8 * (list.width - 1 - i));
        return 0;
    }
    const u64 folded =
        fold_sign(value - (list.form == LIST_OF_DIFFERENCES ? value_before(peers, last) : 0));
    *entry = (u8)token_of(folded);
    return folded;
}

/* A piece with no text belongs to a stream that was declined. */
KERNEL(TEAM_ITEMS)
take_numbers(const GLOBAL u8 *restrict text, const GLOBAL number_stream *restrict streams,
             const GLOBAL number_list *restrict lists, const GLOBAL number_piece *restrict pieces,
             GLOBAL u64 *cursors, GLOBAL u64 *lasts, GLOBAL u8 *out)
{
    LOCAL number_memory memory;
    const number_piece piece = pieces[group_id()];
    const number_stream stream = streams[piece.stream];
    const u32 row = table_row(&stream, group_id());
    lists += stream.first_list;
    if (item_id() == 0)
        place_lists(&stream, group_id(), cursors);
    raw_output raw = {(GLOBAL u32 *)out + piece.first_word, 0, 0};
    skeleton_output skeleton = {out, piece.skeleton.start, span_end(piece.skeleton),
                                piece.text.start};
    number_dealer dealer = open_numbers(&memory, scan_numbers(text, piece.text, stream.rules));
    for (text_number number; deal_numbers(&dealer, &memory, &number);) {
        const u32 taker = list_for(lists, stream.lists, &number), entry = row + taker;
        const bool is_taken = taker < stream.lists;
        if (TEAM_ITEMS == 1 && !is_taken)
            continue;
        global_barrier();
        const u64 cursor = is_taken ? cursors[entry] : 0;
        global_barrier();
        const list_peers peers = peers_in_list(&memory, taker, number.value);
        const text_edit edit = {number.start, number.tail - number.width, number.end};
        put_skeleton(&skeleton, &memory, text, is_taken ? edit : no_edit(number.end));
        u64 folded = 0;
        if (is_taken) {
            const number_list list = lists[taker];
            folded = put_entry(list, number.value, peers, lasts + entry,
                               out + cursor + (u64)peers.earlier * list.width);
            if (peers.earlier == 0)
                cursors[entry] = cursor + (u64)peers.count * list.width;
        }
        put_raw_bits(&raw, &memory, folded);
    }
    put_skeleton(&skeleton, &memory, text, no_edit(span_end(piece.text)));
    if (item_id() == 0 && raw.count > 0)
        *raw.next = (u32)raw.pending;
}
