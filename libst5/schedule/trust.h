/* No driver is believed on trust. One that this release was not tested on must first give the
 * host's bytes for a sample, with the very program that the job will run. */
#ifndef ST5_SCHEDULE_TRUST_H
#define ST5_SCHEDULE_TRUST_H

#include "schedule/plan.h"

/* That test, once for each program. Wrong results are ST5_ERROR_DEVICE. */
bool check_program(const st5_context *context, const worker_plan *plan, failure *failure);

#endif
