/* The two directions of the ST5 stage. */
#ifndef ST5_STAGES_ST5_STAGE_H
#define ST5_STAGES_ST5_STAGE_H

#include "stages/radix.h"

void plan_st5_sort(stage_plan *plan, block_limits limits);
void sort_st5(stage_run *run);

void plan_st5_inverse(stage_plan *plan, block_limits limits);
void invert_st5(stage_run *run);

#endif
