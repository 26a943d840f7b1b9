/* Chooses where a round's work runs: on the host, on devices, or on one and then the other. */
#ifndef ST5_SCHEDULE_ROUTE_H
#define ST5_SCHEDULE_ROUTE_H

#include "schedule/crew.h"

/* Adds the workers, or sets the crew's failure. It may start some, and then take long to return. */
void choose_route(crew *crew, const source *next_input);

#endif
