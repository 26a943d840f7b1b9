/* The context model, shared by encoder and decoder; docs/format.md defines it.
 *
 * Keys and the clock are held less 32768, which lets every comparison be a signed one. */
#ifndef ST5_CL_MODEL_H
#define ST5_CL_MODEL_H

#include "common/lanes.h"

#define LIST_SIZE 15
#define ESCAPE 15
#define KEY_BIAS 32768
#define CLASS_TABLES 128U
#define HIGH_NIBBLE_TABLES 384U
#define LOW_NIBBLE_TABLES 400U
#define PROBABILITY_BITS 13U
#define PROBABILITY_ONE (1U << PROBABILITY_BITS)
#define RANS_LOW 65536U

/* An entry is key << 16 | the symbol's average run class << 8 | the symbol. */
typedef struct model {
    lanes list[LIST_SIZE]; /* in descending order */
    lanes previous;        /* the last run's entry, outside the list */
    lanes clock;
    lanes average_rank;
    lanes average_class;
    lanes previous_led; /* mask: the last insertion went to the front */
} model;

#define first_entry(rank) ((1047 - KEY_BIAS - (rank)) * 65536 + (rank) + 1)

INLINE void model_start(model *state)
{
    UNROLL
    for (i32 j = 0; j < LIST_SIZE; j++)
        state->list[j] = lanes_of(first_entry(j));
    state->previous = lanes_of((1048 - KEY_BIAS) * 65536);
    state->clock = lanes_of(2048 - KEY_BIAS);
    state->average_rank = lanes_of(1024);
    state->average_class = lanes_of(512);
    state->previous_led = lanes_of(0);
}

INLINE lanes model_rank_table(const model *state)
{
    const lanes lead = (state->list[0] >> 16) - (state->list[1] >> 16);
    return (state->average_rank >> 8) * 8 -
           (mask_of(lead > 14) + mask_of(lead > 36) + mask_of(lead > 104)) * 2 -
           state->previous_led;
}

INLINE lanes model_rank_of(const model *state, lanes symbol)
{
    lanes rank = lanes_of(ESCAPE);
    UNROLL
    for (i32 j = LIST_SIZE - 1; j >= 0; j--)
        rank = choose((state->list[j] & 255) == symbol, lanes_of(j), rank);
    return rank;
}

INLINE lanes fresh_entry(const model *state, lanes symbol)
{
    return (state->clock - 1000) * 65536 + 32 * 256 + symbol;
}

/* Takes the entry at `rank` out of the list and puts the previous run's in. `symbol` matters only
 * after an escape. */
INLINE lanes model_take(model *state, lanes rank, lanes symbol)
{
    const lanes fresh = fresh_entry(state, symbol);
    lanes entry = state->list[0];
    lanes above = state->previous;
    UNROLL
    for (i32 j = 0; j < LIST_SIZE - 1; j++) {
        const lanes kept = choose(rank > j, state->list[j], state->list[j + 1]);
        entry = choose(rank > j, state->list[j + 1], entry);
        state->list[j] = lanes_max(kept, above);
        above = lanes_min(kept, state->previous);
    }
    state->list[LIST_SIZE - 1] = above;
    state->previous_led = mask_of(state->list[0] == state->previous);
    return choose(rank == ESCAPE, fresh, entry);
}

/* Counted from CLASS_TABLES. */
INLINE lanes model_class_table(const model *state, lanes entry)
{
    const lanes gap = (state->list[0] >> 16) - (entry >> 16);
    const lanes own = ((entry >> 8 & 255) + 14) >> 4;
    const lanes recent = state->average_class;
    return lanes_min(own, lanes_of(15)) * 16 -
           (mask_of(gap > -10) + mask_of(gap > 20) + mask_of(gap > 200)) * 4 -
           (mask_of(recent > 256) + mask_of(recent > 768) + mask_of(recent > 1536));
}

INLINE void model_update(model *state, lanes entry, lanes rank, lanes run_class)
{
    const lanes is_long = mask_of(run_class > 0);
    const lanes weight = lanes_min(run_class * 24 + 80, lanes_of(255)) & is_long;
    const lanes own = entry >> 8 & 255;
    const lanes key = ((state->clock + (entry >> 16)) >> 1) + 20 + (is_long & 6);
    state->average_rank += (rank * 272 - state->average_rank) >> 4;
    state->average_class += (weight * 16 - state->average_class) >> 2;
    state->previous = key * 65536 + (own + ((weight - own) >> 3)) * 256 + (entry & 255);
    state->clock += (rank >> 2) + 2 + (mask_of(run_class > 3) & 10);
}

INLINE lanes class_of_length(lanes length)
{
    return lanes_min(length, lanes_of(5)) - 1 -
           (mask_of(length > 6) + mask_of(length > 8) + mask_of(length > 12) +
            mask_of(length > 16) + mask_of(length > 24) + mask_of(length > 32) +
            mask_of(length > 64) + mask_of(length > 128) + mask_of(length > 256) +
            mask_of(length > 512) + mask_of(length > 1024));
}

/* A table of sixteen nibbles, in two words. A GPU would serve a warp's reads of a constant array
 * one at a time. */
INLINE lanes nibble_at(lanes index, i32 high, i32 low)
{
    return choose(index > 7, lanes_of(high), lanes_of(low)) >> (index & 7) * 4 & 15;
}

/* A run's length is its class's base plus a field of raw bits. */
INLINE lanes class_bits(lanes run_class)
{
    return nibble_at(run_class, 0x09876533, 0x22110000) | (mask_of(run_class == 15) & 16);
}

INLINE lanes class_base(lanes run_class, lanes bits)
{
    return (nibble_at(run_class, 0x01111132, 0x32323210) << bits) + 1;
}

/* Of the slots in `pairs`, each with the next slot above it. A table's last symbol ends at the
 * next table's leading 0, which stands for PROBABILITY_ONE. */
#define frequency_of(pairs) (((((pairs) >> 16) - (pairs)-1) & (PROBABILITY_ONE - 1)) + 1)

#endif
