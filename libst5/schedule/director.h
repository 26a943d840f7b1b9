/* The director plans for the backlog's tasks, and runs workers on them. A call takes another round
 * when its segments outgrow the plan, when memory runs out, or when a device fails. */
#ifndef ST5_SCHEDULE_DIRECTOR_H
#define ST5_SCHEDULE_DIRECTOR_H

#include "schedule/pipeline.h"

/* Returns when the backlog is closed, and all its tasks are settled. */
void run_rounds(pipeline *pipeline);

#endif
