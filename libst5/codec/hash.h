/* Hashes content that stays on a device. It plans and runs like a stage, on the segments' first
 * streams, but makes no outputs. */
#ifndef ST5_CODEC_HASH_H
#define ST5_CODEC_HASH_H

#include "stages/stage.h"

#define HASH_KERNELS "WITH_HASH"

void plan_hash(stage_plan *plan);
void hash_content(const stage_run *run);
/* Sets each segment's `content_hash`, once the queue has finished. */
void collect_hashes(const stage_run *run);

#endif
