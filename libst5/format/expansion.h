/* Puts a segment's matches back among its literals, which may come in parts. */
#ifndef ST5_FORMAT_EXPANSION_H
#define ST5_FORMAT_EXPANSION_H

#include "format/side.h"

#include <xxhash.h>

typedef struct expansion {
    const side_info *side;
    u8 *content;
    XXH3_state_t *hash; /* takes the content while it is in cache */
    u32 next_match;
    u32 done;
    u32 hashed;
} expansion;

expansion begin_expansion(const side_info *side, u8 *content, XXH3_state_t *hash);
/* The parts must add up to the side's `literal_size`. */
void expand_literals(expansion *expansion, const u8 *literals, u32 size);
/* Returns the content's hash. */
u64 end_expansion(expansion *expansion);

#endif
