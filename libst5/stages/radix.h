/* The GPU shapes' radix passes, over all the blocks of a transform's run. */
#ifndef ST5_STAGES_RADIX_H
#define ST5_STAGES_RADIX_H

#include "stages/blocks.h"

enum { DIGIT_STARTS = FIRST_TRANSFORM_BUFFER, TILE_COUNTS, FIRST_SORT_BUFFER };

/* A tuple's first four bytes, and the rest. */
typedef struct planes {
    buffer low;
    buffer high;
} planes;

/* Where the portable shape finds a pass's digit; see count_tile(). */
typedef struct digit_place {
    buffer buffer;
    u32 width;
    u32 byte;
    u32 ahead;
} digit_place;

/* Any of the kernels that RADIX_PASS defines. */
typedef __typeof__(launch_sort_rows) pass_launcher;

/* For passes up to the moment `last`. */
void plan_radix(stage_plan *plan, block_limits limits, u32 last);

/* Counts the bytes of INPUT, which serves up to five passes on them. Leaves in `indices` the row of
 * each block's rotation 0 under ST5. */
void begin_radix(stage_run *run, buffer indices);
void radix_pass(stage_run *run, pass_launcher *launch, planes from, planes to, digit_place digit);
/* Of tuples of that many bytes. */
digit_place top_byte(planes tuples, u32 bytes);

#endif
