/* What the GPU's sort and inverse for the full transform share. */
#ifndef ST5_STAGES_BWT_GPU_H
#define ST5_STAGES_BWT_GPU_H

#include "bwt/layout_gpu.h"
#include "stages/bwt.h"
#include "stages/radix.h"

#include <time.h>

/* The rows that a sort may move for each byte before it turns to prefix doubling. Only megabytes
 * of contrived input get that far, so the tests lower it. */
extern u32 bwt_effort_limit;

void plan_bwt_inverse_on_gpu(stage_plan *plan);

/* For sampling that no input can foresee. It changes the work, and never the result. */
INLINE u32 unforeseen_seed(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (u32)now.tv_nsec;
}

#endif
