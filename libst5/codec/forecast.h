/* What an input will cost to compress, which its size does not tell: arrays and noise take a
 * thirtieth of the time of text. */
#ifndef ST5_CODEC_FORECAST_H
#define ST5_CODEC_FORECAST_H

#include "backend/host/host_queue.h"
#include "codec/plan.h"
#include "io/source.h"

/* Compresses samples from all over the source. If none needs a sort, it leaves the plan only the
 * stages that they took. Such a plan is good for its costs alone. */
void forecast_stages(batch_plan *plan, const encoding *encoding, const source *source,
                     const host_program *program, host_threads *threads);

#endif
