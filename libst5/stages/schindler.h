/* The two directions of Schindler's transform. */
#ifndef ST5_STAGES_SCHINDLER_H
#define ST5_STAGES_SCHINDLER_H

#include "stages/radix.h"

void plan_schindler_sort(stage_plan *plan, block_limits limits, recipe stage);
void sort_schindler_blocks(stage_run *run);

void plan_schindler_inverse(stage_plan *plan, block_limits limits);
void invert_schindler_blocks(stage_run *run);

#endif
