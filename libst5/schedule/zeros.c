/* A sparse file is mostly whole segments of zeros, which all have the same payload. */
#include "schedule/pipeline.h"

#include <stdlib.h>

void remember_zeros(const task *task, const u8 *side, const u8 *body)
{
    const segment_header *header = &task->header;
    zero_segment *none = NULL;
    zero_segment *copy = task->job->zeros ? NULL : malloc(sizeof *copy + payload_size(header));
    if (!copy)
        return;
    copy->header = *header;
    memcpy(copy->payload, side, header->side_size);
    memcpy(copy->payload + header->side_size, body, header->body_size);
    if (!atomic_compare_exchange_strong(&task->job->zeros, &none, copy))
        free(copy);
}
