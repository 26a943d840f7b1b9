/* Whether a device would end a call sooner. These choose routes, and never change the bytes. */
#ifndef ST5_SCHEDULE_ESTIMATE_H
#define ST5_SCHEDULE_ESTIMATE_H

#include "schedule/plan.h"

/* The size from which a GPU repays its start and its first batch. */
u64 least_for_gpu(const st5_context *context, const workload *work);
/* Whether a GPU would start and do the next segment sooner than the host, whatever follows. */
bool is_slow_to_begin_on_host(const st5_context *context, const workload *work);
/* The size from which an OpenCL CPU device's start no longer matters. */
u64 least_for_cpu_device(const st5_context *context, const workload *work);

bool suits_gpu_shapes(const workload *work);
/* Whether a GPU takes each block byte by byte, and so wins only with hundreds at once. */
bool is_serial_on_gpu(const workload *work);
/* The content that the host does during one such batch, given that it has just done `done` bytes
 * in `seconds`; 0 if that is too short to tell. */
u64 host_share(const workload *work, u64 done, double seconds);

#endif
