/* Whether a device would end a call sooner than the host, by the codec's rough costs. This chooses
 * routes, and never changes the bytes. Each `size` is of content. */
#ifndef ST5_SCHEDULE_ESTIMATE_H
#define ST5_SCHEDULE_ESTIMATE_H

#include "schedule/plan.h"

#define GPU_START_SECONDS 0.5

double host_seconds(const st5_context *context, const batch_plan *usual, u64 size);
bool repays_gpu(const st5_context *context, const workload *work, u64 size);
bool repays_cpu_device(const st5_context *context, const workload *work, u64 size);
/* What the host does while a GPU takes one batch through a stage that is serial there. */
u64 host_share(const st5_context *context, const workload *work, u64 size);

#endif
