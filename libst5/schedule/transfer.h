/* Moves bytes to and from a worker's buffers by the fewest copies. A device's go through two parts
 * of staging that take turns: the worker has one, in cache, while the other travels. Small segments
 * that lie close together share a part. A device's failure is left in the queue. */
#ifndef ST5_SCHEDULE_TRANSFER_H
#define ST5_SCHEDULE_TRANSFER_H

#include "schedule/pipeline.h"

typedef struct transfer {
    worker *worker;
    size_t part_size;
    u8 *parts[2];         /* the first is the worker's */
    buffer_span spans[2]; /* what they stand for */
    const task *end;      /* downloading: of the batch's tasks */
} transfer;

transfer begin_transfer(worker *worker, const task *end);

/* Also hashes the input, unless `hash` is NULL. */
bool upload(transfer *transfer, const source *source, piece input, buffer_span place, u64 *hash,
            failure *failure);
void end_upload(transfer *transfer);

/* Where the codec has left a task's body or content. */
buffer_span result_of(const worker *worker, const task *task);
/* Queues a copy of that to a sink on the device. */
void copy_result(const worker *worker, const task *task, u64 offset);
/* Moves `part`, which starts as zeros, through the result. Returns false at the end, or if the
 * queue has failed. */
bool next_part(transfer *transfer, const task *task, piece *part);
/* The whole result, in `target` if that is not NULL, or NULL on failure. `hash` is optional. */
const u8 *download(transfer *transfer, const task *task, u8 *target, u64 *hash, failure *failure);

/* verify.c. Each leaves its failure in the worker's queue, as a fault of the device would. */

/* For a task whose header is complete. */
bool verify_task(transfer *transfer, task *task, const u8 *side);
bool refuse_result(worker *worker);

#endif
