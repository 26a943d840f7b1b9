/* Decodes on the host what a worker has just encoded, before any of it is delivered. Each of these
 * leaves its failure in the worker's queue, as a fault of the device would. */
#ifndef ST5_SCHEDULE_VERIFY_H
#define ST5_SCHEDULE_VERIFY_H

#include "schedule/transfer.h"

/* For a task whose header is complete. */
bool verify_task(worker *worker, task *task, const u8 *side);
bool refuse_result(worker *worker);

#endif
