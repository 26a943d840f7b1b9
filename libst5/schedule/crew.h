/* The workers of a round: what they follow, and what they leave for the next. */
#ifndef ST5_SCHEDULE_CREW_H
#define ST5_SCHEDULE_CREW_H

#include "schedule/pipeline.h"
#include "schedule/plan.h"

typedef struct crew {
    st5_context *context;
    pipeline *pipeline;
    workload work;
    atomic_bool retires_host; /* a device has taken over */
    _Atomic u64 bad_devices;  /* a bit for each that has failed */
    atomic_uint most_tasks;   /* to a batch; these two are halved when memory runs out */
    atomic_uint most_workers;

    u64 budget; /* host memory that no worker has taken; from here on, only for the director */
    u32 prepared;
    u32 started;
    thread_group threads;
    failure failure; /* that keeps all from starting */
} crew;

/* Short of memory or threads, a call goes on with the workers that it has. */
void add_workers(crew *crew, const worker_plan *plan);
void add_host(crew *crew, u64 budget);
void start_workers(crew *crew);

#endif
