/* What the GPU's sort and inverse for the full transform share. */
#ifndef ST5_STAGES_BWT_GPU_H
#define ST5_STAGES_BWT_GPU_H

#include "bwt/layout_gpu.h"
#include "stages/bwt.h"
#include "stages/radix.h"

#include "os/clock.h"

/* For sampling that no input can foresee. It changes the work, and never the result. */
INLINE u32 unforeseen_seed(void)
{
    return (u32)(u64)(seconds_now() * 1e9);
}

#endif
