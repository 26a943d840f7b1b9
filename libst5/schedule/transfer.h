/* Moves bytes to and from a worker's buffers by the fewest copies. A device's go through two parts
 * of staging that take turns: the worker has one, in cache, while the other travels. Small segments
 * that lie close together share a part. A device's failure is left in the queue. */
#ifndef ST5_SCHEDULE_TRANSFER_H
#define ST5_SCHEDULE_TRANSFER_H

#include "schedule/worker.h"

typedef void load_fn(worker *worker, task *task);
typedef bool deliver_fn(worker *worker, task *task, failure *failure);

/* Forgets what the parts hold. The next two do that themselves. */
void begin_transfer(worker *worker);
/* Calls `load` for each task that needs the codec. False if the queue fails. */
bool upload_tasks(worker *worker, task *tasks, load_fn *load);
/* Settles each task by what `deliver` says, unless that gives up for the queue or a recall. */
void deliver_tasks(worker *worker, task *tasks, deliver_fn *deliver);

/* A piece of a task's input in host memory, or NULL. */
const u8 *fetch_piece(worker *worker, const task *task, piece wanted, failure *failure);
/* Also hashes the input, unless `hash` is NULL. */
bool upload(worker *worker, const source *source, piece input, buffer_span place, u64 *hash,
            failure *failure);

/* Queues a copy of a task's result, which is its body or its content, to a sink on the device. */
void copy_result(const worker *worker, const task *task, u64 offset);
/* Moves `part`, which starts as zeros, through the result. Returns false at the end, or if the
 * queue has failed. */
bool next_part(worker *worker, const task *task, piece *part);
/* The whole result, in `target` if that is not NULL, or NULL on failure. `hash` is optional. */
const u8 *download(worker *worker, const task *task, u8 *target, u64 *hash, failure *failure);

#endif
