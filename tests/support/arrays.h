/* Seeded arrays, for the tests of their stages and of their chooser. */
#ifndef ST5_TESTS_ARRAYS_H
#define ST5_TESTS_ARRAYS_H

#include "support/chains.h"

typedef enum texture {
    WEIGHTS,  /* floats with random signs, and exponents that differ by a few */
    TERRAIN,  /* integers that follow their left neighbour and the row above */
    WAVES,    /* floats that do so, and cross zero */
    MEASURED, /* the same in coarse steps, with patches of a fill value */
    CHANNELS, /* three slow integer signals, interleaved */
    SPECIALS, /* NaNs, infinities, zeros of both signs, denormals and noise, and then zeros */
    TEXTURE_COUNT
} texture;

typedef struct array_spec {
    texture texture;
    u32 item_size;
    bool is_big_endian;
    u32 row;
    u32 count;
    u32 head; /* bytes of text before the items */
    u32 tail;
    u64 seed;
} array_spec;

u32 draw_below(u64 *state, u32 limit);
bytes make_array(array_spec spec);
void hint_at(st5_context *context, array_spec spec);

#endif
