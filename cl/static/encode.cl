/* Codes runs: a model pass turns them into tokens, which are counted for the tables and then fed
 * to rANS. Grids give each stream enough groups for the longest.
 *
 * A token is the class's slot << 16 | the rank's slot; a slot is table * 16 + symbol. */
#include "common/team.h"
#include "static/model.h"

/* Records are moved in bunches: wide loads on a GPU, and on a CPU whole cache lines, since the
 * lanes' chunks all map to the same cache sets. */
#ifdef SHAPE_CPU
#define BUNCH_RUNS 16U
#else
#define BUNCH_RUNS 8U
#endif

typedef struct bunch {
    u32 each[BUNCH_RUNS];
} __attribute__((aligned(16))) bunch;

/* From entry `first` of each live lane's chunk. */
INLINE void load_bunches(lane_array *target, const GLOBAL u32 *entries, u32 first, u32 live)
{
    for (u32 lane = 0; lane < LANES && lane < live; lane++) {
        const bunch loaded =
            ((const GLOBAL bunch *)entries)[(first + lane * CHUNK_RUNS) / BUNCH_RUNS];
        UNROLL
        for (u32 k = 0; k < BUNCH_RUNS; k++)
            target[k].each[lane] = (i32)loaded.each[k];
    }
}

/* A stand-in for the record before a stream's first: it ends just before offset 0. */
#define RECORD_BEFORE_START 0xFFFF00U

INLINE u32 record_before(const GLOBAL u32 *runs, u32 first, u32 chunk)
{
    return chunk ? runs[first - 1] : RECORD_BEFORE_START;
}

#define length_between(earlier, record) (((((record) >> 8) - ((earlier) >> 8) - 1) & 0xFFFF) + 1)

#define rank_slot(state, rank) (model_rank_table(state) * 16 + (rank))
#define class_slot(state, entry, run_class)                                                        \
    ((model_class_table(state, entry) + (i32)CLASS_TABLES) * 16 + (run_class))

INLINE lanes token_of_run(model *state, lanes earlier, lanes record)
{
    const lanes symbol = record & 255;
    const lanes run_class = class_of_length(length_between(earlier, record));
    const lanes rank = model_rank_of(state, symbol);
    const lanes low_half = rank_slot(state, rank);
    const lanes entry = model_take(state, rank, symbol);
    const lanes high_half = class_slot(state, entry, run_class);
    model_update(state, entry, rank, run_class);
    return high_half << 16 | low_half;
}

/* Past a chunk's end the model steps over stale records, and nothing reads those tokens. */
KERNEL(TEAM_ITEMS)
model_chunks(const GLOBAL u32 *restrict runs, const GLOBAL coder_state *states, u32 stream_groups,
             GLOBAL u32 *restrict tokens)
{
    const u32 stream = group_id() / stream_groups;
    const u32 run_count = states[stream].run_count;
    const u32 chunk = (group_id() % stream_groups * TEAM_ITEMS + item_id()) * LANES;
    const u32 steps = runs_in_chunk(run_count, chunk);
    if (steps == 0)
        return;
    const u32 first = states[stream].base + chunk * CHUNK_RUNS;
    const u32 live = min_u32(LANES, divide_up(run_count, CHUNK_RUNS) - chunk);
    lane_array earlier = {lanes_of(0)};
    lane_array records[BUNCH_RUNS] = {{lanes_of(0)}};
    lane_array made[BUNCH_RUNS];
    model state;
    model_start(&state);
    for (u32 lane = 0; lane < LANES && lane < live; lane++)
        earlier.each[lane] = (i32)record_before(runs, first + lane * CHUNK_RUNS, chunk + lane);

    for (u32 step = first; step < first + steps; step += BUNCH_RUNS) {
        load_bunches(records, runs, step, live);
        UNROLL_ON_GPU
        for (u32 k = 0; k < BUNCH_RUNS; k++) {
            made[k].all = token_of_run(&state, earlier.all, records[k].all);
            earlier = records[k];
        }
        for (u32 lane = 0; lane < LANES && lane < live; lane++) {
            bunch stored;
            UNROLL
            for (u32 k = 0; k < BUNCH_RUNS; k++)
                stored.each[k] = (u32)made[k].each[lane];
            ((GLOBAL bunch *)tokens)[(step + lane * CHUNK_RUNS) / BUNCH_RUNS] = stored;
        }
    }
}

/* An escaped symbol is coded as two nibbles, given the previous run's high nibble. */
#define escape_nibbles(earlier, record, starts_chunk)                                              \
    (((earlier) & ((starts_chunk) ? 0 : 0xF0)) << 4 | ((record)&255))
#define high_nibble_slot(nibbles) (16 * (i32)HIGH_NIBBLE_TABLES + ((nibbles) >> 4))
#define low_nibble_slot(nibbles) (16 * (i32)LOW_NIBBLE_TABLES + (nibbles))

/* Two 16-bit counters share a word, so that they fit 32 KiB of local memory. */
#define count_slot(pairs, slot) local_add(&(pairs)[(slot) / 2], 1U << (slot) % 2 * 16)

KERNEL(GROUP_ITEMS)
count_tokens(const GLOBAL u32 *runs, const GLOBAL u32 *tokens, const GLOBAL coder_state *states,
             u32 stream_groups, GLOBAL u32 *counts)
{
    LOCAL u32 pairs[TABLE_SLOTS / 2];
    const u32 stream = group_id() / stream_groups;
    const u32 start = group_id() % stream_groups * CHUNKS_PER_COUNT * CHUNK_RUNS;
    const u32 end = min_u32(start + CHUNKS_PER_COUNT * CHUNK_RUNS, states[stream].run_count);
    const u32 base = states[stream].base;
    if (start >= end)
        return;
    for (u32 i = item_id(); i < TABLE_SLOTS / 2; i += GROUP_ITEMS)
        pairs[i] = 0;
    group_barrier();
    for (u32 i = base + start + item_id(); i < base + end; i += GROUP_ITEMS) {
        const u32 token = tokens[i];
        count_slot(pairs, token & 0xFFFF);
        count_slot(pairs, token >> 16);
        if ((token & 15) == ESCAPE) {
            const bool starts_chunk = i % CHUNK_RUNS == 0;
            const u32 nibbles = escape_nibbles(runs[i - !starts_chunk], runs[i], starts_chunk);
            count_slot(pairs, high_nibble_slot(nibbles));
            count_slot(pairs, low_nibble_slot(nibbles));
        }
    }
    group_barrier();
    for (u32 slot = item_id(); slot < TABLE_SLOTS; slot += GROUP_ITEMS) {
        const u32 count = pairs[slot / 2] >> slot % 2 * 16 & 0xFFFF;
        if (count)
            global_add(&counts[stream * TABLE_SLOTS + slot], count);
    }
}

/* Fills each lane's CHUNK_WORDS from the end. Too many words wrap round; the count shows it. */
typedef struct rans_writer {
    unsigned_lanes state;
    lanes count;
    GLOBAL u16 *words;
    u32 live;
} rans_writer;

INLINE void spill_word(rans_writer *writer, lanes is_due)
{
    const lane_array place = {~writer->count & (i32)(CHUNK_WORDS - 1)};
    const lane_array word = {.as_unsigned = writer->state};
#ifdef SHAPE_CPU
    /* Storing always is cheaper than a branch that cannot be predicted. */
    for (u32 lane = 0; lane < writer->live; lane++)
        writer->words[lane * CHUNK_WORDS + (u32)place.each[lane]] = (u16)word.each[lane];
#else
    if (is_due)
        writer->words[place.all] = (u16)word.all;
#endif
    writer->count -= is_due;
    writer->state >>= to_unsigned(is_due & 16);
}

INLINE void spill_state(rans_writer *writer)
{
    writer->state = writer->state << 16 | writer->state >> 16;
    spill_word(writer, lanes_of(-1));
    spill_word(writer, lanes_of(-1));
}

/* Outside the mask the symbol is certain, which leaves the state as it is. */
INLINE void put_symbol(rans_writer *writer, unsigned_lanes pairs, lanes mask)
{
    pairs &= to_unsigned(mask);
    const unsigned_lanes frequency = frequency_of(pairs);
    spill_word(writer, mask_of(to_signed(writer->state >> (32 - PROBABILITY_BITS)) >=
                               to_signed(frequency)));
    writer->state +=
        small_quotient(writer->state, frequency) * (PROBABILITY_ONE - frequency) + (pairs & 0xFFFF);
}

/* Some item of a warp nearly always needs a step, and with no branch its division starts early. */
#define may_matter(mask) (LANES == 1 || lane_bits(mask))

INLINE void put_run(rans_writer *writer, const GLOBAL u16 *cdf, lanes token, lanes length,
                    lanes nibbles, lanes mask)
{
    token &= mask;
    /* Loaded first: the stores below would otherwise hold these loads back. */
    const unsigned_lanes class_pairs = load_pairs(cdf, token >> 16);
    const unsigned_lanes rank_pairs = load_pairs(cdf, token & 0xFFFF);
    const lanes bits = class_bits(token >> 16 & 15);
    const lanes raw = (length - class_base(token >> 16 & 15, bits)) & mask;
    const lanes escapes = mask_of((token & 15) == ESCAPE);
    if (may_matter(mask_of(bits > 0))) {
        spill_word(writer, mask_of(writer->state >> 1 >> to_unsigned(31 - bits) != 0));
        writer->state = writer->state << to_unsigned(bits) | to_unsigned(raw);
    }
    put_symbol(writer, class_pairs, mask);
    if (may_matter(escapes)) {
        put_symbol(writer, load_pairs(cdf, low_nibble_slot(nibbles)), escapes);
        put_symbol(writer, load_pairs(cdf, high_nibble_slot(nibbles)), escapes);
    }
    put_symbol(writer, rank_pairs, mask);
}

/* load_bunches() for a reader that goes backwards. A GPU's item would wait for each load, so it
 * holds the next bunch in `coming`. */
INLINE void take_bunches(lane_array *target, lane_array *coming, const GLOBAL u32 *entries,
                         u32 first, u32 step, u32 live)
{
#ifdef SHAPE_CPU
    (void)coming;
    load_bunches(target, entries, first + step, live);
#else
    UNROLL
    for (u32 k = 0; k < BUNCH_RUNS; k++)
        target[k] = coming[k];
    load_bunches(coming, entries, first + sub_sat(step, BUNCH_RUNS), 1);
    (void)live;
#endif
}

/* Codes the chunks from run `first`, last run first, and returns the bytes that they stand for. */
INLINE lanes put_chunks(rans_writer *writer, const GLOBAL u32 *runs, const GLOBAL u32 *tokens,
                        const GLOBAL u16 *cdf, u32 first, u32 chunk, lane_array steps)
{
    lane_array records[BUNCH_RUNS] = {{lanes_of(0)}};
    lane_array made[BUNCH_RUNS] = {{lanes_of(0)}};
    lane_array before = {lanes_of(0)};
    lanes bytes = lanes_of(0);
    lane_array coming[2][BUNCH_RUNS];
#ifndef SHAPE_CPU
    load_bunches(coming[0], runs, first + (u32)steps.all - 1, 1);
    load_bunches(coming[1], tokens, first + (u32)steps.all - 1, 1);
#endif
    for (u32 left = divide_up((u32)steps.each[0], BUNCH_RUNS); left > 0; left--) {
        const u32 step = (left - 1) * BUNCH_RUNS;
        take_bunches(records, coming[0], runs, first, step, writer->live);
        take_bunches(made, coming[1], tokens, first, step, writer->live);
        for (u32 lane = 0; lane < LANES && lane < writer->live; lane++)
            before.each[lane] =
                (i32)record_before(runs, first + step + lane * CHUNK_RUNS, (chunk + lane) | step);
        UNROLL_ON_GPU
        for (u32 k = BUNCH_RUNS; k-- > 0;) {
            const lanes mask = mask_of(steps.all > (i32)(step + k));
            const lanes earlier = k ? records[k - 1].all : before.all;
            const lanes length = length_between(earlier, records[k].all);
            put_run(writer, cdf, made[k].all, length,
                    escape_nibbles(earlier, records[k].all, step + k == 0), mask);
            bytes += length & mask;
        }
    }
    spill_state(writer);
    return bytes;
}

KERNEL(TEAM_ITEMS)
code_chunks(const GLOBAL u32 *restrict runs, const GLOBAL u32 *restrict tokens,
            const GLOBAL coder_state *states, u32 stream_groups, const GLOBAL u16 *restrict cdfs,
            GLOBAL u16 *restrict words, GLOBAL chunk_size *sizes)
{
    const u32 stream = group_id() / stream_groups;
    const coder_state state = states[stream];
    const u32 chunk = (group_id() % stream_groups * TEAM_ITEMS + item_id()) * LANES;
    if (runs_in_chunk(state.run_count, chunk) == 0)
        return;
    const u32 first = states[stream].base + chunk * CHUNK_RUNS;
    rans_writer writer = {to_unsigned(lanes_of(RANS_LOW)), lanes_of(0), words + 2 * (u64)first,
                          min_u32(LANES, divide_up(state.run_count, CHUNK_RUNS) - chunk)};
    lane_array steps;
    for (u32 lane = 0; lane < LANES; lane++)
        steps.each[lane] = (i32)runs_in_chunk(state.run_count, chunk + lane);
    lane_array bytes = {lanes_of(0)};
    lane_array counts = {lanes_of(CHUNK_WORDS + 1)};
    if (state.estimated_size < state.limit) {
        bytes.all =
            put_chunks(&writer, runs, tokens, cdfs + (u64)stream * CDF_SLOTS, first, chunk, steps);
        counts.all = writer.count;
    }
    for (u32 lane = 0; lane < LANES && lane < writer.live; lane++) {
        const chunk_size size = {(u32)counts.each[lane], (u32)bytes.each[lane]};
        sizes[state.first_chunk + chunk + lane] = size;
    }
}

/* Closes up the chunks' words, which end where their room does. */
KERNEL(TEAM_ITEMS)
pack_chunks(const GLOBAL u8 *words, const GLOBAL chunk_move *moves, GLOBAL u8 *body)
{
    const chunk_move move = moves[group_id()];
    team_copy(body, move.to, words + 4 * (u64)move.first_run, 2 * CHUNK_WORDS - move.bytes,
              move.bytes);
}
