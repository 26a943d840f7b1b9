/* The director: it chooses where the backlog's tasks run, and runs them there. A call takes another
 * round when its segments outgrow the plan, when memory runs out, or when a device fails. */
#ifndef ST5_SCHEDULE_ROUTE_H
#define ST5_SCHEDULE_ROUTE_H

#include "schedule/pipeline.h"

/* Returns when the backlog is closed, and all its tasks are settled. */
void run_rounds(pipeline *pipeline);

#endif
