/* A team codes one slice, from its end, into the end of the same place in a scratch buffer. Once
 * the host knows the sizes, the chunks are packed side by side. */
#include "order0/tables.h"

typedef struct word_writer {
    GLOBAL u16 *words;
    u32 first; /* that is written */
} word_writer;

#if defined HAS_QUADS

INLINE void begin_giving(order0_encoder *encoder)
{
    encoder->gathers[0] = encoder->gathers[16] = 0;
    for (u32 mask = 1; mask < 16; mask++) {
        const u64 last = 63 - leading_zeros(mask);
        encoder->gathers[mask] =
            encoder->gathers[mask - (1U << last)] >> 16 | (last * 0x0404 + 0x0100) << 48;
    }
}

INLINE void give_words(order0_encoder *encoder, word_writer *out, lanes mask, lanes states)
{
    const u32 movers = lane_bits(mask);
    const u64 *first = encoder->gathers + movers % 16, *second = encoder->gathers + movers / 16;
    const unsigned_lanes words =
        pick_bytes(to_unsigned(states), load_quads(first, (const u8 *)second - (const u8 *)first));
    UNROLL
    for (u32 k = 1; k <= QUADS; k++) {
        const quad own = quad_of(words, QUADS - k);
        memcpy(out->words + out->first - 4, &own, sizeof(u64));
        out->first -= count_ones(movers >> 4 * (QUADS - k) & 15);
    }
}

#else

#define begin_giving(encoder) ((void)0)

INLINE void give_words(LOCAL order0_encoder *encoder, word_writer *out, lanes mask, lanes states)
{
#ifdef SHAPE_CPU
    (void)encoder;
    const lane_array masks = {mask}, words = {states};
    UNROLL
    for (u32 k = 1; k <= LANES; k++) {
        out->words[out->first - 1] = (u16)words.each[LANES - k];
        out->first += (u32)masks.each[LANES - k];
    }
#else
    u32 movers = 0;
    const u32 earlier = count_movers(encoder->shared, mask, &movers);
    out->first -= movers;
    if (mask)
        out->words[out->first + earlier] = (u16)states;
#endif
}

#endif

INLINE unsigned_lanes line_bytes(const GLOBAL u8 *slice, u32 line, u32 set)
{
    return ((const GLOBAL line_part *)(slice + line * LINE_BYTES + 4 * state_number(set)))->bytes;
}

/* Also turns `bytes` into those of the line before: early, since a GPU would wait for them. */
INLINE void encode_line(LOCAL order0_encoder *encoder, word_writer *out, u32 tables,
                        const GLOBAL u8 *slice, u32 line, unsigned_lanes *bytes, lane_array *states)
{
    const u32 bits = slot_bits(tables), selectors = encoder->selectors[line];
    unsigned_lanes ranges[STATE_SETS][4];
    UNROLL
    for (u32 set = 0; set < STATE_SETS; set++) {
        const u32 table = tables > 1 ? selected_table(selectors, set) : JOINT_TABLE;
        UNROLL_ON_GPU
        for (u32 step = 0; step < 4; step++)
            ranges[set][step] = look_up(encoder->ranges[table], bytes[set] >> 8 * step & 255);
        bytes[set] = line_bytes(slice, line - (line > 0), set);
    }
    UNROLL_ON_GPU
    for (u32 step = 1; step <= 4; step++) {
        UNROLL
        for (u32 k = 1; k <= STATE_SETS; k++) {
            lane_array *state = &states[STATE_SETS - k];
            const unsigned_lanes range = ranges[STATE_SETS - k][4 - step], frequency = range >> 16;
            const lanes mask = mask_of(state->all >> (31 - bits) >= to_signed(frequency));
            give_words(encoder, out, mask, state->all);
            const unsigned_lanes rest = to_unsigned(choose(mask, state->all >> 16, state->all));
            state->as_unsigned = rest + (range & 0xFFFF) +
                                 small_quotient(rest, frequency) * ((1U << bits) - frequency);
        }
    }
}

/* Writes the lines' words and then the states. Returns false if they leave no room for the head. */
INLINE bool encode_lines(LOCAL order0_encoder *encoder, word_writer *out, u32 tables,
                         const GLOBAL u8 *slice, u32 lines, u32 head)
{
    lane_array states[STATE_SETS];
    unsigned_lanes bytes[STATE_SETS];
    UNROLL
    for (u32 set = 0; set < STATE_SETS; set++) {
        states[set].all = lanes_of(LOWEST_STATE);
        bytes[set] = line_bytes(slice, lines - 1, set);
    }
    begin_giving(encoder);
    for (; lines > 0 && out->first >= LINE_BYTES + 2 * STATES + head; lines--)
        encode_line(encoder, out, tables, slice, lines - 1, bytes, states);
    out->first -= 2 * STATES;
    for (u32 k = 0; k < STATE_SETS * LANES; k++) {
        GLOBAL u16 *pair = out->words + out->first + 2 * (state_number(0) + k);
        pair[0] = (u16)states[k / LANES].each[k % LANES];
        pair[1] = (u16)(states[k / LANES].each[k % LANES] >> 16);
    }
    return lines == 0;
}

INLINE u32 head_words(const LOCAL order0_encoder *encoder, u32 tables, u32 lines)
{
    u32 words = 1 + selector_words(tables, lines);
    for (u32 k = 0; k < tables; k++)
        words += table_words(encoder->octets[tables > 1 ? k : JOINT_TABLE]);
    return words;
}

INLINE void write_order0_head(const LOCAL order0_encoder *encoder, GLOBAL u8 *head, u32 tables,
                              u32 lines)
{
    for (u32 k = item_id(); k < 2; k += TEAM_ITEMS)
        head[k] = (u8)(tables >> 8 * k);
    head += 2;
    for (u32 k = 0; k < tables; k++) {
        const u32 table = tables > 1 ? k : JOINT_TABLE, octets = encoder->octets[table];
        for (u32 byte = item_id(); byte < 256; byte += TEAM_ITEMS) {
            if (byte < sizeof octets)
                head[byte] = (u8)(octets >> 8 * byte);
            if (has_code(octets, byte))
                head[code_place(octets, byte)] = encoder->codes[table][byte];
        }
        head += 2 * table_words(octets);
    }
    for (u32 line = item_id(); line < 2 * selector_words(tables, lines); line += TEAM_ITEMS)
        head[line] = line < lines ? encoder->selectors[line] : 0;
}

/* Of the scratch that a slice owns: it reaches to where the next stream may start. */
INLINE u32 scratch_words(u32 size)
{
    return divide_up(size, 4096) * 2048;
}

/* It fills the last line with copies of the last byte. */
KERNEL(TEAM_ITEMS)
encode_order0(GLOBAL u8 *plain, GLOBAL order0_chunk *chunks, GLOBAL u8 *scratch)
{
    LOCAL order0_encoder encoder;
    const u32 start = chunks[group_id()].plain, size = chunks[group_id()].size;
    const u32 lines = divide_up(size, LINE_BYTES);
    GLOBAL u8 *slice = plain + start;
    const u8 last = slice[size - 1];
    for (u32 at = size + item_id(); at < lines * LINE_BYTES; at += TEAM_ITEMS)
        slice[at] = last;
    global_barrier();
    select_tables(&encoder, slice, lines);
    count_selected(&encoder, slice, lines);
    group_barrier();
    const bool is_constant = encoder.counts[JOINT_TABLE][last][0] == lines * LINE_BYTES;
    const u32 tables = is_constant ? 0 : choose_tables(&encoder, size, lines);
    word_writer out = {(GLOBAL u16 *)(scratch + start), scratch_words(size)};
    u32 words = is_constant ? 1 : stored_words(size);
    const u32 head = head_words(&encoder, tables, lines);
    if (tables && encode_lines(&encoder, &out, tables, slice, lines, head)) {
        write_order0_head(&encoder, (GLOBAL u8 *)(out.words + out.first - head), tables, lines);
        words = min_u32(words, scratch_words(size) - out.first + head);
    }
    if (item_id() == 0)
        chunks[group_id()].words = words;
}

/* A stored chunk of odd size ends with its last byte again, and a constant one is its byte twice.
 */
KERNEL(TEAM_ITEMS)
pack_order0(const GLOBAL u8 *plain, const GLOBAL u8 *scratch, const GLOBAL order0_chunk *chunks,
            GLOBAL u8 *coded)
{
    const order0_chunk chunk = chunks[group_id()];
    const bool is_plain = chunk.words == 1 || chunk.words == stored_words(chunk.size);
    const u32 skipped = is_plain ? 0 : 2 * (scratch_words(chunk.size) - chunk.words);
    team_copy(coded, chunk.coded, is_plain ? plain : scratch, chunk.plain + skipped,
              2 * chunk.words);
}
