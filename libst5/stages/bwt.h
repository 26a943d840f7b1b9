/* The full transform in each shape. The list of blocks is ready when these run. A sort fills OUTPUT
 * and INDICES from INPUT, and an inverse restores INPUT in place from INDICES. */
#ifndef ST5_STAGES_BWT_H
#define ST5_STAGES_BWT_H

#include "stages/blocks.h"

void plan_bwt_on_cpu(stage_plan *plan);
void sort_bwt_on_cpu(stage_run *run);
void invert_bwt_on_cpu(stage_run *run);

void plan_bwt_on_gpu(stage_plan *plan);
void sort_bwt_on_gpu(stage_run *run);
void invert_bwt_on_gpu(stage_run *run);

#endif
