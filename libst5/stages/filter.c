#include "stages/stage.h"

/* With no plan, no recipe may use it. */
const stage filter_stage = {
    .name = "filters", .kernels = "WITH_FILTERS", .step = FILTER_STEP, .id = REGION_FILTERS};
