/* A team decodes one chunk. Whatever that holds, it writes only its slice and the rest of its last
 * line, and reads at most a line's words past the chunk. */
#include "order0/model.h"

#define WINDOW_WORDS 1024U

typedef struct order0_decoder {
    /* frequency - 1 << 20 | the slot's place in its range << 8 | byte */
    u32 slots[ALL_SLOTS + LANES - 1];
    u32 ranges[256];
    u8 codes[256];
    u8 selectors[SLICE_LINES];
    u32 shared[TEAM_ITEMS];
#if defined HAS_QUADS
    unsigned_lanes spreads[1 << LANES]; /* for each mask of lanes, which word each takes */
#elif !defined SHAPE_CPU
    u16 window[WINDOW_WORDS]; /* or each step would wait for global memory */
#endif
} order0_decoder;

typedef struct word_reader {
    const GLOBAL u16 *words;
    u32 count;
    u32 next;
    u32 window_end;
} word_reader;

INLINE u32 read_word_pair(const word_reader *in, u32 at)
{
    return in->words[at] | (u32)in->words[at + 1] << 16;
}

INLINE bool read_order0_table(LOCAL order0_decoder *decoder, word_reader *in, u32 table, u32 bits)
{
    const u32 octets = read_word_pair(in, in->next);
    const GLOBAL u8 *codes = (const GLOBAL u8 *)(in->words + in->next);
    in->next += table_words(octets);
    if (in->next > in->count)
        return false;
    for (u32 byte = item_id(); byte < 256; byte += TEAM_ITEMS)
        decoder->codes[byte] = has_code(octets, byte) ? codes[code_place(octets, byte)] : 0;
    const bool is_valid = share_slots(decoder->shared, decoder->codes, bits, decoder->ranges);
    for (u32 byte = item_id(); byte < 256; byte += TEAM_ITEMS) {
        const u32 frequency = decoder->ranges[byte] >> 16;
        LOCAL u32 *slots = decoder->slots + (table << bits) + (decoder->ranges[byte] & 0xFFFF);
#ifdef HAS_QUADS
        /* What passes the range is overwritten by the next. */
        for (u32 place = 0; place < frequency; place += LANES)
            store_lanes(slots + place, 4,
                        (LANE_NUMBERS << 8) + ((frequency - 1) << 20 | place << 8 | byte));
#else
        for (u32 place = 0; place < frequency; place++)
            slots[place] = (frequency - 1) << 20 | place << 8 | byte;
#endif
    }
    return is_valid;
}

/* Leaves `in` at the states. */
INLINE bool read_order0_head(LOCAL order0_decoder *decoder, word_reader *in, u32 lines)
{
    const u32 tables = in->words[in->next++];
    bool is_valid = tables == 1 || tables == SELECTED_TABLES;
    for (u32 table = 0; table < tables && is_valid; table++)
        is_valid = read_order0_table(decoder, in, table, slot_bits(tables));
    const GLOBAL u8 *selectors = (const GLOBAL u8 *)(in->words + in->next);
    in->next += selector_words(tables, lines);
    is_valid = is_valid && in->next + 2 * STATES <= in->count;
    for (u32 line = item_id(); line < lines && is_valid; line += TEAM_ITEMS)
        decoder->selectors[line] = tables > 1 ? selectors[line] : 0;
    group_barrier();
    return is_valid;
}

#if defined HAS_QUADS

INLINE void begin_words(order0_decoder *decoder)
{
    unsigned_lanes *spreads = decoder->spreads;
    spreads[0] = in_all_lanes(0x80800100);
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++)
        for (u32 mask = 0; mask < 1U << lane; mask++)
            spreads[(1U << lane) + mask] =
                spreads[mask] + (to_unsigned(LANE_NUMBERS > lane) & 0x0202);
}

/* It reads a word for each lane, and no more. */
INLINE lanes take_words(order0_decoder *decoder, word_reader *in, lanes mask)
{
    const u32 movers = lane_bits(mask);
    const u8 *next = (const u8 *)(in->words + in->next);
    const unsigned_lanes words = QUADS > 1 ? load_quads(next, 0) : in_all_pairs(load_u64(next, 0));
    in->next += count_ones(movers);
    return to_signed(pick_bytes(words, decoder->spreads[movers]));
}

#elif defined SHAPE_CPU

#define begin_words(decoder) ((void)0)

INLINE lanes take_words(LOCAL order0_decoder *decoder, word_reader *in, lanes mask)
{
    (void)decoder;
    const lane_array masks = {mask};
    lane_array words;
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++) {
        words.each[lane] = in->words[in->next];
        in->next -= (u32)masks.each[lane];
    }
    return words.all;
}

#else

#define begin_words(decoder) ((void)0)

INLINE void slide_window(LOCAL order0_decoder *decoder, word_reader *in)
{
    group_barrier();
#pragma unroll 8
    for (u32 word = item_id(); word < WINDOW_WORDS; word += TEAM_ITEMS)
        decoder->window[word] = in->words[min_u32(in->next + word, in->count - 1)];
    in->window_end = in->next + WINDOW_WORDS;
    group_barrier();
}

INLINE lanes take_words(LOCAL order0_decoder *decoder, word_reader *in, lanes mask)
{
    const u32 first = in->next + WINDOW_WORDS - in->window_end;
    return decoder->window[first + count_movers(decoder->shared, mask, &in->next)];
}

#endif

INLINE void decode_line(LOCAL order0_decoder *decoder, word_reader *in, u32 bits, u32 selectors,
                        lane_array *states, GLOBAL u8 *line)
{
    unsigned_lanes bytes[STATE_SETS] = {0};
    for (u32 step = 0; step < 4; step++) {
        /* All sets start their loads before any waits for one. */
        unsigned_lanes slots[STATE_SETS];
        UNROLL
        for (u32 set = 0; set < STATE_SETS; set++)
            slots[set] = look_up(decoder->slots + (selected_table(selectors, set) << bits),
                                 states[set].as_unsigned & ((1U << bits) - 1));
        UNROLL
        for (u32 set = 0; set < STATE_SETS; set++) {
            const unsigned_lanes slot = slots[set], rest = states[set].as_unsigned >> bits;
            states[set].as_unsigned = (slot >> 20) * rest + (rest + (slot >> 8 & 0xFFF));
            bytes[set] = bytes[set] >> 8 | slot << 24;
        }
        UNROLL
        for (u32 set = 0; set < STATE_SETS; set++) {
            const lanes next = states[set].all, mask = mask_of(next < LOWEST_STATE);
            const lanes filled = to_signed(to_unsigned(next) << 16) | take_words(decoder, in, mask);
            states[set].all = choose(mask, filled, next);
        }
    }
    UNROLL
    for (u32 set = 0; set < STATE_SETS; set++)
        ((GLOBAL line_part *)(line + 4 * state_number(set)))->bytes = bytes[set];
}

/* Returns whether this item found the chunk sound. */
INLINE bool decode_lines(LOCAL order0_decoder *decoder, word_reader in, u32 lines, GLOBAL u8 *slice)
{
    if (!read_order0_head(decoder, &in, lines))
        return false;
    const u32 bits = slot_bits(in.words[0]);
    lane_array states[STATE_SETS];
    UNROLL
    for (u32 set = 0; set < STATE_SETS; set++) {
        lane_array first;
        for (u32 lane = 0; lane < LANES; lane++)
            first.each[lane] = (i32)read_word_pair(&in, in.next + 2 * (state_number(set) + lane));
        states[set].all = first.all & 0x7FFFFFFF;
    }
    in.next += 2 * STATES;
    begin_words(decoder);
    for (u32 line = 0; line < lines && in.next <= in.count; line++) {
#ifndef SHAPE_CPU
        if (in.next + LINE_BYTES > in.window_end)
            slide_window(decoder, &in);
#endif
        decode_line(decoder, &in, bits, decoder->selectors[line], states,
                    slice + line * LINE_BYTES);
    }
    u32 wrong_states = 0;
    UNROLL
    for (u32 set = 0; set < STATE_SETS; set++)
        wrong_states |= lane_bits(mask_of(states[set].all != LOWEST_STATE));
    return in.next == in.count && !wrong_states;
}

KERNEL(TEAM_ITEMS)
decode_order0(const GLOBAL u8 *coded, const GLOBAL order0_chunk *chunks, GLOBAL u8 *plain,
              GLOBAL u32 *damage)
{
    LOCAL order0_decoder decoder;
    const order0_chunk chunk = chunks[group_id()];
    const word_reader in = {(const GLOBAL u16 *)(coded + chunk.coded), chunk.words, 0, 0};
    const u32 lines = divide_up(chunk.size, LINE_BYTES);
    if (chunk.words == stored_words(chunk.size)) {
        team_copy(plain, chunk.plain, coded, chunk.coded, chunk.size);
    } else if (chunk.words == 1) {
        const u64 bytes = coded[chunk.coded] * (u64)0x0101010101010101UL;
        for (u32 at = 8 * item_id(); at < chunk.size; at += 8 * TEAM_ITEMS)
            store_u64(plain, chunk.plain + at, bytes);
    } else if (!decode_lines(&decoder, in, lines, plain + chunk.plain)) {
        global_add(&damage[chunk.segment], 1);
    }
}
