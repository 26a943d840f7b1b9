/* The steps of a round for a GPU's team. Every item must reach each. */
#ifndef ST5_CL_TABLES_TAKE_GPU_H
#define ST5_CL_TABLES_TAKE_GPU_H

typedef struct number_memory {
    place_memory places;
    uint2 line_steps[TEAM_ITEMS]; /* a factor for the line's key, and a term */
    u32 lists[TEAM_ITEMS];
    u64 values[TEAM_ITEMS];
    uint4 edits[TEAM_ITEMS]; /* a text_edit, and what turns a place before it into the skeleton's */
    u32 raw_words[2 * TEAM_ITEMS];
} number_memory;

typedef struct number_dealer {
    number_scan scan;
    place_queue places; /* at which a scan goes on after a number */
} number_dealer;

INLINE number_dealer open_numbers(LOCAL number_memory *memory, number_scan scan)
{
    const block_span piece = {scan.at, scan.end - scan.at};
    const number_dealer dealer = {scan, open_places(&memory->places, piece)};
    return dealer;
}

INLINE u32 mark_last_digits(const number_dealer *dealer)
{
    const u32 at = word_to_mark(&dealer->places);
    const u64 word = load_u64(dealer->scan.text, at), next = load_u64(dealer->scan.text, at + 1);
    u32 marks = marks_in_piece(&dealer->places, ~non_digits(word) & non_digits(next));
    for (u32 left = marks; left; left &= left - 1)
        if (is_joint(&dealer->scan, at + lowest_bit(left) + 1))
            marks ^= left & -left;
    return marks;
}

/* Each item has read its number as if it started a line. */
INLINE void chain_keys(number_scan *scan, LOCAL number_memory *memory, text_number *number)
{
    u32 own = 0;
    for (u32 item = 0; item < TEAM_ITEMS; item++) {
        const uint2 step = memory->line_steps[item];
        scan->line_key = next_line_key(scan->line_key * step.x, step.y, scan->rules);
        own = item == item_id() ? scan->line_key : own;
    }
    number->key = key_of(own, number->shape);
}

/* Gives each item the next number, or an empty one at the piece's end, which fits no list. Returns
 * false when the piece is done. */
INLINE bool deal_numbers(number_dealer *dealer, LOCAL number_memory *memory, text_number *number)
{
    while (lacks_places(&dealer->places))
        add_places(&dealer->places, &memory->places, mark_last_digits(dealer));
    number_scan own = dealer->scan;
    own.line_key = 0;
    const bool has_places = deal_places(&dealer->places, &memory->places, &own.at);
    const text_number empty = {.start = own.end, .end = own.end, .tail = own.end};
    *number = empty;
    next_number(&own, number);
    memory->line_steps[item_id()] = (uint2)(!number->starts_line, own.line_key);
    group_barrier();
    if (own.rules.flags & KEYS_SPAN_LINE)
        chain_keys(&dealer->scan, memory, number);
    return has_places;
}

INLINE list_peers peers_in_list(LOCAL number_memory *memory, u32 list, u64 value)
{
    memory->lists[item_id()] = list;
    memory->values[item_id()] = value;
    group_barrier();
    u32 all = 0;
    UNROLL
    for (u32 item = 0; item < TEAM_ITEMS; item++)
        all |= memory->lists[item] == list ? 1U << item : 0;
    const u32 earlier = all & ((1U << item_id()) - 1);
    const list_peers peers = {popcount(all), popcount(earlier),
                              memory->values[31 - clz(earlier | 1)], memory->values[31 - clz(all)]};
    return peers;
}

/* The items' bits follow one another. */
INLINE void put_raw_bits(raw_output *raw, LOCAL number_memory *memory, u64 number)
{
    LOCAL u32 *words = memory->raw_words;
    const u32 bits = raw_bits_of_number(number);
    u32 end = raw->count;
    const u32 start = raw->count + team_scan(memory->places.shared, bits, &end);
    words[item_id()] = item_id() == 0 ? (u32)raw->pending : 0;
    words[item_id() + TEAM_ITEMS] = 0;
    group_barrier();
    u64 rest = number & (((u64)1 << bits) - 1);
    for (u32 at = start; rest; rest >>= 32 - at % 32, at += 32 - at % 32)
        local_or(words + at / 32, (u32)rest << at % 32);
    group_barrier();
    for (u32 word = item_id(); word < end / 32; word += TEAM_ITEMS)
        raw->next[word] = words[word];
    raw->next += end / 32;
    raw->pending = words[end / 32];
    raw->count = end % 32;
}

/* Copies the text as far as the last item's edit. The items take its bytes in turn, whoever's they
 * are, so that their stores are neighbours. */
INLINE void put_skeleton(skeleton_output *out, LOCAL number_memory *memory, const GLOBAL u8 *text,
                         text_edit edit)
{
    u32 dropped = 0;
    const u32 before = team_scan(memory->places.shared, edit.mark - edit.start, &dropped);
    memory->edits[item_id()] =
        (uint4)(edit.start, edit.mark, edit.end, out->at - out->copied - before);
    group_barrier();
    const u32 until = memory->edits[TEAM_ITEMS - 1].z;
    for (u32 at = out->copied + item_id(), owner = 0; at < until; at += TEAM_ITEMS) {
        const u32 byte = text[at];
        while (memory->edits[owner].z <= at)
            owner++;
        const uint4 next = memory->edits[owner];
        const bool is_mark = at >= next.y;
        if (at < next.x || is_mark)
            out->bytes[at + next.w - (is_mark ? next.y - next.x : 0)] =
                (u8)(is_mark && is_digit(byte) ? '0' : byte);
    }
    out->at += until - out->copied - dropped;
    out->copied = until;
}

#endif
