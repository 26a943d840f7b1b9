/* No driver is believed on trust. One that this release was not tested on must first give the
 * host's bytes for a sample, with the very program that the job will run. */
#ifndef ST5_SCHEDULE_TRUST_H
#define ST5_SCHEDULE_TRUST_H

#include "schedule/plan.h"

/* That test, once for each program. Wrong results are ST5_ERROR_DEVICE. */
bool check_program(const st5_context *context, const worker_plan *plan, failure *failure);
/* plan_device(), and then check_program(). */
bool plan_trusted_device(const st5_context *context, device *device, const workload *work,
                         u64 budget, worker_plan *plan, failure *failure);

#endif
