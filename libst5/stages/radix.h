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

/* A sort of neighbouring blocks of the list, which must lie in that order in the batch too. */
typedef struct radix_sort {
    stage_run *run;
    u32 first_block;
    u32 block_count;
    u32 largest_block;
    u32 passes; /* so far, and at most TICKET_WORDS */
} radix_sort;

/* The entries of an array that first_tile_of() indexes: for any batch, and up to a listed block. */
u64 tile_limit(const batch_extent *extent, block_limits limits, u32 tile_bytes);
u64 tiles_before(const stage_run *run, u32 end_block, u32 tile_bytes);

/* For passes up to the moment `last`. */
void plan_radix(stage_plan *plan, block_limits limits, u32 last);

/* Counts the bytes of INPUT, which serves every pass on them. Leaves in `indices` the row of each
 * block's rotation 0 under Schindler's transform. */
void count_digits(stage_run *run, buffer indices);
radix_sort begin_radix(stage_run *run, u32 first_block, u32 end_block);
void radix_pass(radix_sort *sort, pass_launcher *launch, planes from, planes to, digit_place digit);
/* The one pass with which both inverses begin. `spare` has a word for each block. */
void sort_column(stage_run *run, pass_launcher *launch, buffer sorted, buffer spare);
/* Of tuples of that many bytes. */
digit_place top_byte(planes tuples, u32 bytes);

#endif
