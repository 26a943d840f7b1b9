#include "stages/bwt.h"

void plan_bwt_on_gpu(stage_plan *plan)
{
    (void)plan;
}

void sort_bwt_on_gpu(stage_run *run)
{
    record_failure(&run->queue->failure, ST5_ERROR_UNSUPPORTED, "this shape has no full transform");
}

void invert_bwt_on_gpu(stage_run *run)
{
    sort_bwt_on_gpu(run);
}
