/* Codes runs: a model pass turns them into tokens, which are counted for the tables and then fed
 * to rANS. Grids have `chunks` entries to a segment, enough for the batch's longest.
 *
 * A token is the class's slot << 16 | the rank's slot; a slot is table * 16 + symbol. */
#include "model.h"
#include "team.h"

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

/* A stand-in for the record before a segment's first: it ends just before offset 0. */
#define RECORD_BEFORE_START 0xFFFF00U

INLINE u32 record_before(const GLOBAL u32 *runs, u32 first, u32 chunk)
{
    return chunk ? runs[first - 1] : RECORD_BEFORE_START;
}

#define length_between(earlier, record) (((((record) >> 8) - ((earlier) >> 8) - 1) & 0xFFFF) + 1)

INLINE lanes token_of_run(model *state, lanes earlier, lanes record)
{
    const lanes symbol = record & 255;
    const lanes run_class = class_of_length(length_between(earlier, record));
    const lanes rank = model_rank_of(state, symbol);
    const lanes rank_slot = model_rank_table(state) * 16 + rank;
    const lanes entry = model_take(state, rank, symbol);
    const lanes class_slot = (model_class_table(state, entry) + (i32)CLASS_TABLES) * 16 + run_class;
    model_update(state, entry, rank, run_class);
    return class_slot << 16 | rank_slot;
}

/* Past a chunk's end the model steps over stale records, and nothing reads those tokens. */
KERNEL(TEAM_ITEMS)
model_chunks(const GLOBAL u32 *restrict runs, const GLOBAL segment_state *segments, u32 stride,
             u32 segment_groups, GLOBAL u32 *restrict tokens)
{
    const u32 segment = group_id() / segment_groups;
    const u32 run_count = segments[segment].run_count;
    const u32 chunk = (group_id() % segment_groups * TEAM_ITEMS + item_id()) * LANES;
    const u32 steps = runs_in_chunk(run_count, chunk);
    if (steps == 0)
        return;
    const u32 first = segment * stride + chunk * CHUNK_RUNS;
    const u32 live = min_u32(LANES, divide_up(run_count, CHUNK_RUNS) - chunk);
    lane_array earlier = {lanes_of(0)};
    lane_array records[BUNCH_RUNS] = {{lanes_of(0)}};
    lane_array made[BUNCH_RUNS];
    model state;
    model_start(&state);
    for (u32 lane = 0; lane < LANES && lane < live; lane++)
        earlier.each[lane] = (i32)record_before(runs, first + lane * CHUNK_RUNS, chunk + lane);

    for (u32 step = first; step < first + steps; step += BUNCH_RUNS) {
        for (u32 lane = 0; lane < LANES && lane < live; lane++) {
            const bunch loaded = ((const GLOBAL bunch *)runs)[(step + lane * CHUNK_RUNS) / BUNCH_RUNS];
            UNROLL
            for (u32 k = 0; k < BUNCH_RUNS; k++)
                records[k].each[lane] = (i32)loaded.each[k];
        }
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
INLINE u32 escape_nibbles(u32 earlier, u32 record, bool starts_chunk)
{
    return (starts_chunk ? 0 : (earlier & 0xF0) << 4) | (record & 255);
}

#define high_nibble_slot(nibbles) (16 * HIGH_NIBBLE_TABLES + ((nibbles) >> 4))
#define low_nibble_slot(nibbles) (16 * LOW_NIBBLE_TABLES + (nibbles))

/* Two 16-bit counters share a word, so that they fit 32 KiB of local memory. */
#define count_slot(pairs, slot) local_add(&(pairs)[(slot) / 2], 1U << (slot) % 2 * 16)

KERNEL(GROUP_ITEMS)
count_tokens(const GLOBAL u32 *runs, const GLOBAL u32 *tokens, const GLOBAL segment_state *segments,
             u32 stride, u32 segment_groups, GLOBAL u32 *counts)
{
    LOCAL u32 pairs[TABLE_SLOTS / 2];
    const u32 segment = group_id() / segment_groups;
    const u32 start = group_id() % segment_groups * CHUNKS_PER_COUNT * CHUNK_RUNS;
    const u32 end = min_u32(start + CHUNKS_PER_COUNT * CHUNK_RUNS, segments[segment].run_count);
    const u32 base = segment * stride;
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
            global_add(&counts[segment * TABLE_SLOTS + slot], count);
    }
}

/* Fills a chunk's CHUNK_WORDS from the end. Too many words wrap round, and the count shows it. */
typedef struct rans_writer {
    GLOBAL u16 *words;
    u32 count;
    u32 state;
} rans_writer;

INLINE void spill_word(rans_writer *writer, bool is_due)
{
#ifdef SHAPE_CPU
    /* Storing always is cheaper than a branch that cannot be predicted. */
    writer->words[~writer->count % CHUNK_WORDS] = (u16)writer->state;
#else
    if (is_due)
        writer->words[~writer->count % CHUNK_WORDS] = (u16)writer->state;
#endif
    writer->count += is_due;
    writer->state >>= 16 * is_due;
}

INLINE void put_symbol(rans_writer *writer, u32 start, u32 frequency)
{
    spill_word(writer, writer->state >> (32 - PROBABILITY_BITS) >= frequency);
    writer->state += writer->state / frequency * (PROBABILITY_ONE - frequency) + start;
}

INLINE void put_slot(rans_writer *writer, const GLOBAL u16 *cdf, u32 slot)
{
    put_symbol(writer, cdf[slot], frequency_of(cdf + slot));
}

INLINE void put_run(rans_writer *writer, const GLOBAL u16 *cdf, u32 token, u32 length, u32 nibbles)
{
    /* Loaded first: the stores below would otherwise hold these loads back. */
    const u32 class_start = cdf[token >> 16];
    const u32 class_frequency = frequency_of(cdf + (token >> 16));
    const u32 rank_start = cdf[token & 0xFFFF];
    const u32 rank_frequency = frequency_of(cdf + (token & 0xFFFF));
    const u32 range = class_range(token >> 16 & 15);
    const u32 bits = range & 255;
    spill_word(writer, writer->state >> 1 >> (31 - bits) != 0);
    writer->state = writer->state << bits | (length - (range >> 8));
    put_symbol(writer, class_start, class_frequency);
    if ((token & 15) == ESCAPE) {
        put_slot(writer, cdf, low_nibble_slot(nibbles));
        put_slot(writer, cdf, high_nibble_slot(nibbles));
    }
    put_symbol(writer, rank_start, rank_frequency);
}

KERNEL(TEAM_ITEMS)
code_chunks(const GLOBAL u32 *restrict runs, const GLOBAL u32 *restrict tokens,
            const GLOBAL segment_state *segments, u32 stride, u32 chunks, u32 segment_groups,
            const GLOBAL u16 *restrict cdfs, GLOBAL u16 *restrict words, GLOBAL chunk_size *sizes)
{
    const u32 segment = group_id() / segment_groups;
    const u32 chunk = group_id() % segment_groups * TEAM_ITEMS + item_id();
    const u32 steps = runs_in_chunk(segments[segment].run_count, chunk);
    if (steps == 0)
        return;
    chunk_size size = {CHUNK_WORDS + 1, 0};
    if (segments[segment].estimated_size < segments[segment].size) {
        const u32 first = segment * stride + chunk * CHUNK_RUNS;
        const GLOBAL u16 *cdf = cdfs + (u64)segment * CDF_SLOTS;
        rans_writer writer = {words + 2 * (u64)first, 0, RANS_LOW};
        for (u32 left = divide_up(steps, BUNCH_RUNS); left > 0; left--) {
            const u32 step = (left - 1) * BUNCH_RUNS;
            const bunch records = ((const GLOBAL bunch *)runs)[(first + step) / BUNCH_RUNS];
            const bunch made = ((const GLOBAL bunch *)tokens)[(first + step) / BUNCH_RUNS];
            const u32 before = record_before(runs, first + step, chunk | step);
            UNROLL_ON_GPU
            for (u32 k = BUNCH_RUNS; k-- > 0;) {
                if (step + k >= steps)
                    continue;
                const u32 earlier = k ? records.each[k - 1] : before;
                const u32 length = length_between(earlier, records.each[k]);
                put_run(&writer, cdf, made.each[k], length,
                        escape_nibbles(earlier, records.each[k], step + k == 0));
                size.bytes += length;
            }
        }
        writer.state = writer.state << 16 | writer.state >> 16;
        spill_word(&writer, true);
        spill_word(&writer, true);
        size.words = writer.count;
    }
    sizes[segment * chunks + chunk] = size;
}

/* Closes up the chunks' words. `places` has a word offset for each entry of the grid and one more;
 * the chunks of a stored segment have no words. */
KERNEL(TEAM_ITEMS)
pack_chunks(const GLOBAL u8 *words, u32 stride, u32 chunks, const GLOBAL u32 *places,
            GLOBAL u8 *body)
{
    const u32 size = 2 * (places[group_id() + 1] - places[group_id()]);
    const u32 first = group_id() / chunks * stride + group_id() % chunks * CHUNK_RUNS;
    if (size)
        team_copy(body, 2 * places[group_id()], words + 4 * (u64)first, 2 * CHUNK_WORDS - size, size);
}
