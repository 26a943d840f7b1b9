/* Decodes chunks straight into bytes. Whatever the words say, a chunk takes a fixed number of
 * steps and touches only its own spans; one that does not add up sets its segment's flag. */
#include "common/team.h"
#include "static/model.h"
#include "static/run_writer.h"
#include "static/search.h"

#ifdef SHAPE_CPU
#define CHUNK_SETS CPU_CHUNK_SETS
#else
#define CHUNK_SETS 1U
#endif

typedef struct rans_reader {
    unsigned_lanes state;
    unsigned_lanes ahead; /* serves two refills after look_ahead() */
    lanes next;
    lanes end;
} rans_reader;

/* A reader that has overrun stays just past its end, within the buffer's slack. */
INLINE void look_ahead(rans_reader *reader, const GLOBAL u16 *words)
{
    reader->next = lanes_min(reader->next, reader->end + 1);
    reader->ahead = load_pairs(words, reader->next);
}

INLINE void refill(rans_reader *reader)
{
    const lanes is_due = mask_of(reader->state >> 16 == 0);
    const unsigned_lanes shift = to_unsigned(is_due & 16);
    reader->state = reader->state << shift | (reader->ahead & to_unsigned(is_due & 0xFFFF));
    reader->ahead >>= shift;
    reader->next -= is_due;
}

/* The state without the symbol of those slots. */
#define state_after(state, pairs)                                                                  \
    (frequency_of(pairs) * ((state) >> PROBABILITY_BITS) + ((state) & (PROBABILITY_ONE - 1)) -     \
     ((pairs)&0xFFFF))

INLINE lanes get_symbol(rans_reader *reader, const GLOBAL u16 *cdfs, lanes table)
{
    unsigned_lanes pairs;
    const lanes value = to_signed(reader->state & (PROBABILITY_ONE - 1));
    const lanes symbol = find_symbols(cdfs, table * 16, value, &pairs);
    reader->state = state_after(reader->state, pairs);
    refill(reader);
    return symbol;
}

/* Escapes are too rare to fill a vector, so each lane reads its own. */
INLINE u32 get_nibble(u32 *state, u32 *next, const GLOBAL u16 *words, const GLOBAL u16 *cdfs,
                      u32 table)
{
    u32 pair;
    const u32 symbol = find_symbol(cdfs + (u64)table * 16, *state & (PROBABILITY_ONE - 1), &pair);
    const u32 rest = state_after(*state, pair);
    const u32 is_due = rest < RANS_LOW;
    *state = rest << 16 * is_due | (words[*next] & (0 - is_due));
    *next += is_due;
    return symbol;
}

INLINE lanes get_escaped(rans_reader *reader, const GLOBAL u16 *words, const GLOBAL u16 *cdfs,
                         lanes previous, u32 escapes)
{
    const lane_array highs = {previous >> 4 & 15};
    lanes symbols = lanes_of(0);
    const lane_array states = {.as_unsigned = reader->state};
    const lane_array nexts = {reader->next};
    for (; escapes; escapes &= escapes - 1) {
        const u32 lane = LANES > 1 ? trailing_zeros(escapes) : 0;
        const u32 high = (u32)highs.each[lane];
        u32 state = (u32)states.each[lane];
        u32 next = (u32)nexts.each[lane];
        const u32 top = get_nibble(&state, &next, words, cdfs, HIGH_NIBBLE_TABLES + high);
        const u32 bottom =
            get_nibble(&state, &next, words, cdfs, LOW_NIBBLE_TABLES + 16 * high + top);
        reader->state = to_unsigned(with_lane(to_signed(reader->state), lane, state));
        reader->next = with_lane(reader->next, lane, next);
        symbols = with_lane(symbols, lane, top << 4 | bottom);
    }
    return symbols;
}

INLINE lanes get_length(rans_reader *reader, lanes run_class)
{
    const lanes bits = class_bits(run_class);
    const lanes raw = to_signed(reader->state) & ((lanes_of(1) << bits) - 1);
    reader->state >>= to_unsigned(bits);
    refill(reader);
    return class_base(run_class, bits) + raw;
}

/* LANES chunks that step together. */
typedef struct chunk_set {
    rans_reader reader;
    model state;
    lane_array is_live;
    lanes rank;
    lanes escaped;
    lanes run_class;
    lane_array entry;
    lane_array length;
} chunk_set;

INLINE void start_set(chunk_set *set, const GLOBAL chunk_span *chunks, const GLOBAL u16 *words)
{
    lane_array firsts;
    lane_array ends;
    for (u32 lane = 0; lane < LANES; lane++) {
        firsts.each[lane] = (i32)chunks[lane].first_word;
        ends.each[lane] = (i32)(chunks[lane].first_word + chunks[lane].words);
    }
    set->reader.state = load_pairs(words, firsts.all);
    set->reader.next = firsts.all + 2;
    set->reader.end = ends.all;
    set->is_live.all = lanes_of(-1);
    model_start(&set->state);
}

#define EACH_SET() UNROLL for (chunk_set *set = sets; set < sets + CHUNK_SETS; set++)

/* Each phase is a long chain of dependent steps, which a CPU overlaps with the other set's. */
INLINE void decode_run(chunk_set *sets, const GLOBAL u16 *words, const GLOBAL u16 *cdfs)
{
    EACH_SET () {
        look_ahead(&set->reader, words);
        set->rank = get_symbol(&set->reader, cdfs, model_rank_table(&set->state));
    }
    EACH_SET () {
        set->escaped = get_escaped(&set->reader, words, cdfs, set->state.previous,
                                   lane_bits(mask_of(set->rank == ESCAPE) & set->is_live.all));
    }
    EACH_SET () {
        look_ahead(&set->reader, words);
        set->entry.all = model_take(&set->state, set->rank, set->escaped);
    }
    EACH_SET () {
        const lanes table = model_class_table(&set->state, set->entry.all) + (i32)CLASS_TABLES;
        set->run_class = get_symbol(&set->reader, cdfs, table);
    }
    EACH_SET () {
        set->length.all = get_length(&set->reader, set->run_class);
        model_update(&set->state, set->entry.all, set->rank, set->run_class);
    }
}

#define ITEM_CHUNKS (CHUNK_SETS * LANES)

/* An item's chunks are all of one stream; the host pads the list with empty ones. Only a
 * stream's last chunk is short, so the chunks that are still live are always the first ones. The
 * others go on stepping, to no effect. */
KERNEL(TEAM_ITEMS)
decode_chunks(const GLOBAL u16 *restrict words, const GLOBAL chunk_span *all_chunks,
              const GLOBAL u16 *restrict all_cdfs, GLOBAL u8 *restrict out, GLOBAL u32 *damaged)
{
    const GLOBAL chunk_span *chunks =
        all_chunks + (u64)(group_id() * TEAM_ITEMS + item_id()) * ITEM_CHUNKS;
    const GLOBAL u16 *cdfs = all_cdfs + chunks[0].first_cdf;
    if (chunks[0].runs == 0)
        return;
    chunk_set sets[CHUNK_SETS];
    run_writer writers[ITEM_CHUNKS];
    for (u32 k = 0; k < ITEM_CHUNKS; k++)
        writers[k] = start_writer(chunks[k]);
    EACH_SET ()
        start_set(set, chunks + (set - sets) * LANES, words);

    u32 step = 0;
    for (u32 last = ITEM_CHUNKS; last-- > 0;) {
        for (const u32 steps = chunks[last].runs; step < steps; step++) {
            decode_run(sets, words, cdfs);
            UNROLL
            for (u32 k = 0; k < ITEM_CHUNKS; k++)
                if (k <= last)
                    write_run(&writers[k], out, (u32)sets[k / LANES].entry.each[k % LANES] & 255,
                              (u32)sets[k / LANES].length.each[k % LANES]);
        }
        end_writer(&writers[last], out);
        chunk_set *set = &sets[last / LANES];
        const lane_array is_spent = {mask_of(set->reader.state == RANS_LOW) &
                                     mask_of(set->reader.next == set->reader.end)};
        if (step > 0 && (!is_spent.each[last % LANES] || writers[last].at != writers[last].end))
            global_add(&damaged[chunks[0].segment], 1);
        set->is_live.each[last % LANES] = 0;
    }
}
