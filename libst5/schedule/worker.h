/* A worker is a queue and its buffers, run by a thread of the pool. It takes a batch from the
 * backlog through the codec, and delivers it. A context keeps its workers from call to call. */
#ifndef ST5_SCHEDULE_WORKER_H
#define ST5_SCHEDULE_WORKER_H

#include "schedule/crew.h"
#include "schedule/job.h"

#include <xxhash.h>

/* transfer.h explains it. */
typedef struct staging {
    size_t part_size;
    u8 *parts[2];         /* the first is the worker's */
    buffer_span spans[2]; /* what they stand for */
} staging;

typedef struct worker {
    worker_plan plan;
    crew *crew;
    batch batch;
    batch checker; /* on the host, if it verifies */
    staging staging;
    XXH3_state_t *hash;
    region room; /* for side information that is read, and for a segment that is put together */
    batch_extent capacity; /* the last answer of batch_capacity() */
} worker;

/* Keeps what the worker has, if that suits the plan. */
bool prepare_worker(worker **place, crew *crew, const worker_plan *plan, failure *failure);
/* Frees the context's workers from this one on. */
void free_workers(st5_context *context, u32 first);
/* A thread's body; the argument is its worker. */
void run_worker(void *argument);

/* Whether the content never comes to the host. */
INLINE bool stays_on_device(const worker *worker)
{
    return worker->plan.device && worker->crew->work.stays_on_device;
}

/* encode_tasks.c and decode_tasks.c. The batch has been begun. Each stops, with tasks unsettled, if
 * the queue fails or tasks are recalled. */

void encode_tasks(worker *worker, task *tasks);
void decode_tasks(worker *worker, task *tasks);

#endif
