/* The full transform in each shape. The list of blocks is ready when these run. A sort fills OUTPUT
 * and INDICES from INPUT, and an inverse restores INPUT in place from INDICES. */
#ifndef ST5_STAGES_BWT_H
#define ST5_STAGES_BWT_H

#include "stages/blocks.h"

void plan_bwt_on_cpu(stage_plan *plan, block_limits limits);
void sort_bwt_on_cpu(stage_run *run);
void invert_bwt_on_cpu(stage_run *run);

void plan_bwt_sort_on_gpu(stage_plan *plan, block_limits limits);
/* Returns false if it gave up, which takes megabytes of contrived input. The next never does. */
bool sort_mixed_buckets(stage_run *run);
void sort_by_doubling(stage_run *run);
void write_columns(stage_run *run);

void plan_bwt_inverse_on_gpu(stage_plan *plan, block_limits limits);
void invert_bwt_on_gpu(stage_run *run);

#endif
