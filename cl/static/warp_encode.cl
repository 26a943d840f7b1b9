/* model_chunks() and code_chunks() with a warp to each chunk. Each item prepares one of 32 runs,
 * and then all step through them together. */
#include "static/warp_model.h"

KERNEL(TEAM_ITEMS)
model_by_warps(const GLOBAL u32 *restrict runs, const GLOBAL coder_state *states, u32 stream_groups,
               GLOBAL u32 *restrict tokens)
{
    const coder_state stream = states[group_id() / stream_groups];
    const u32 chunk = group_id() % stream_groups;
    const u32 first = stream.base + chunk * CHUNK_RUNS;
    warp_model state;
    warp_model_start(&state);
    for (u32 step = 0; step < runs_in_chunk(stream.run_count, chunk); step += TEAM_ITEMS) {
        const u32 run = first + step + item_id();
        const i32 earlier = (i32)record_before(runs, run, run - stream.base);
        const i32 own_class = class_of_length(length_between(earlier, (i32)runs[run]));
        const u32 own_run = (u32)own_class << 8 | (runs[run] & 255);
        model before = state.common, after = state.common;
        i32 own_rank = 0, own_entry = 0;
#pragma unroll 8
        for (u32 k = 0; k < TEAM_ITEMS; k++) {
            const i32 next = (i32)warp_read(own_run, k);
            const i32 rank = warp_model_rank_of(&state, next & 255);
            if (k == item_id())
                before = state.common;
            const i32 entry = warp_model_take(&state, rank, next & 255);
            if (k == item_id()) {
                after = state.common;
                own_rank = rank;
                own_entry = entry;
            }
            model_update(&state.common, entry, rank, next >> 8);
        }
        tokens[run] =
            (u32)(class_slot(&after, own_entry, own_class) << 16 | rank_slot(&before, own_rank));
    }
}

/* All that rANS needs of a symbol, or of raw bits. */
typedef struct rans_step {
    u32 most; /* a higher state first spills a word */
    u32 frequency;
    u32 reciprocal;
    u32 others; /* the total less the frequency */
    u32 start;
} rans_step;

#define MOST_RUN_STEPS 5U

INLINE rans_step symbol_step(const GLOBAL u16 *cdf, i32 slot)
{
    const u32 pair = load_pairs(cdf, slot), frequency = frequency_of(pair);
    const rans_step step = {(frequency << (32 - PROBABILITY_BITS)) - 1, frequency, ~0U / frequency,
                            PROBABILITY_ONE - frequency, pair & 0xFFFF};
    return step;
}

/* In the order of put_run(). */
INLINE void list_steps(LOCAL rans_step *steps, const GLOBAL u16 *cdf, i32 token, i32 length,
                       i32 nibbles)
{
    const i32 bits = class_bits(token >> 16 & 15);
    const rans_step raw = {~0U >> bits, 1, ~0U, (1U << bits) - 1,
                           (u32)(length - class_base(token >> 16 & 15, bits))};
    if (bits > 0)
        *steps++ = raw;
    *steps++ = symbol_step(cdf, token >> 16);
    if ((token & 15) == ESCAPE) {
        *steps++ = symbol_step(cdf, low_nibble_slot(nibbles));
        *steps++ = symbol_step(cdf, high_nibble_slot(nibbles));
    }
    *steps = symbol_step(cdf, token & 0xFFFF);
}

/* The reciprocal's quotient is at most one too low. */
INLINE void take_step(rans_writer *writer, rans_step step)
{
    spill_word(writer, mask_of(writer->state > step.most));
    const u32 quotient = mul_hi(writer->state, step.reciprocal);
    const bool is_low = writer->state - quotient * step.frequency >= step.frequency;
    writer->state += quotient * step.others + step.start + (is_low ? step.others : 0);
}

KERNEL(TEAM_ITEMS)
code_by_warps(const GLOBAL u32 *restrict runs, const GLOBAL u32 *restrict tokens,
              const GLOBAL coder_state *states, u32 stream_groups, const GLOBAL u16 *restrict cdfs,
              GLOBAL u16 *restrict words, GLOBAL chunk_size *sizes)
{
    LOCAL rans_step steps[MOST_RUN_STEPS * TEAM_ITEMS];
    LOCAL u32 shared[TEAM_ITEMS];
    const coder_state stream = states[group_id() / stream_groups];
    const GLOBAL u16 *cdf = cdfs + (u64)(group_id() / stream_groups) * CDF_SLOTS;
    const u32 chunk = group_id() % stream_groups;
    const u32 first = stream.base + chunk * CHUNK_RUNS;
    const bool is_coded = stream.estimated_size < stream.limit;
    if (runs_in_chunk(stream.run_count, chunk) == 0)
        return;
    rans_writer writer = {RANS_LOW, 0, words + 2 * (u64)first, 1};
    u32 own_bytes = 0;
    for (u32 left = is_coded ? runs_in_chunk(stream.run_count, chunk) : 0; left > 0;
         left = sub_sat(left, (u32)TEAM_ITEMS)) {
        const bool is_live = item_id() < left;
        const u32 run = first + sub_sat(left, item_id() + 1);
        const i32 earlier = (i32)record_before(runs, run, run - stream.base);
        const i32 record = (i32)runs[run], token = (i32)tokens[run];
        const u32 own_steps = 2 + (class_bits(token >> 16 & 15) > 0) + 2 * ((token & 15) == ESCAPE);
        u32 count = 0;
        const u32 place = team_scan(shared, is_live ? own_steps : 0, &count);
        if (is_live) {
            list_steps(steps + place, cdf, token, length_between(earlier, record),
                       escape_nibbles(earlier, record, run == first));
            own_bytes += (u32)length_between(earlier, record);
        }
        group_barrier();
#pragma unroll 4
        for (u32 i = 0; i < count; i++)
            take_step(&writer, steps[i]);
        group_barrier();
    }
    spill_state(&writer);
    chunk_size size = {is_coded ? (u32)writer.count : CHUNK_WORDS + 1, 0};
    team_scan(shared, own_bytes, &size.bytes);
    if (item_id() == 0)
        sizes[stream.first_chunk + chunk] = size;
}
