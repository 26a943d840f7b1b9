/* What the batch calls on buffers and on descriptors share. */
#ifndef ST5_API_BATCH_H
#define ST5_API_BATCH_H

#include "api/call.h"

typedef struct ranked_item {
    u64 size;
    size_t number;
} ranked_item;

/* Opens the pipeline, and tells it what to expect. Each long run of items is sorted largest
 * first, so that one plan serves it, and the segments of a batch are of a size. */
void open_batch_call(pipeline *pipeline, st5_context *context, st5_operation operation,
                     ranked_item *ranks, size_t count);
/* The item's part in what is expected. */
u64 expected_content_of(const pipeline *pipeline, ranked_item item);
/* Counts a finished job. The context keeps the failure of the lowest number, which `*first` holds.
 */
void note_item(st5_context *context, const job *job, size_t number, size_t *first);

#endif
