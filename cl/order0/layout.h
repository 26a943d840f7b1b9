/* What the order-0 coder's kernels and their binding agree on. A chunk is one slice, coded. */
#ifndef ST5_CL_ORDER0_LAYOUT_H
#define ST5_CL_ORDER0_LAYOUT_H

#include "common/layout.h"

/* The host has checked that both ranges lie inside their buffers. */
typedef struct order0_chunk {
    u32 plain; /* the slice's offset */
    u32 size;
    u32 coded; /* the chunk's, which is even */
    u32 words;
    u32 segment;
} order0_chunk;

/* A chunk's size tells its kind: this many words are its bytes as they are, and one word is a byte
 * that repeats. */
INLINE u32 stored_words(u32 size)
{
    return divide_up(size, 2);
}

#endif
