#include "stages/stage.h"

/* With no plan, no recipe may use it. */
const stage adaptive_stage = {
    .name = "adaptive", .kernels = "WITH_ADAPTIVE", .step = CODER_STEP, .id = ADAPTIVE_CODER};
