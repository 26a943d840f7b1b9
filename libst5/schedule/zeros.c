#include "schedule/zeros.h"

#include "schedule/transfer.h"

#include <stdlib.h>

#define ZEROS_RATIO 1024U /* a segment of zeros shrinks at least this much */

/* Only the same header and payload are sure to decode to the same content. */
static bool is_same_segment(worker *worker, const task *task, const zero_segment *zeros)
{
    const segment_header *a = &task->header;
    const segment_header *b = &zeros->header;
    if (a->content_hash != b->content_hash || a->block_size != b->block_size ||
        a->side_size != b->side_size || a->side_check != b->side_check ||
        a->body_size != b->body_size || a->version != b->version || a->recipe != b->recipe)
        return false;
    const u8 *payload = fetch_piece(worker, task, task->input, &(failure){0});
    return payload && memcmp(payload, zeros->payload, task->input.size) == 0;
}

void recall_zeros(worker *worker, task *task)
{
    const zero_segment *zeros = task->job->zeros;
    if (zeros && zeros->header.length == task->header.length &&
        (task->plan.decodes ? is_same_segment(worker, task, zeros) : task->input.is_hole))
        task->zeros = zeros;
}

void learn_encoded_zeros(const task *task, const u8 *side, const u8 *body)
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

void learn_decoded_zeros(worker *worker, const task *task, const u8 *content)
{
    if (task->job->zeros || task->input.size > task->header.length / ZEROS_RATIO ||
        !is_all_zeros(content, task->header.length))
        return;
    const u8 *payload = fetch_piece(worker, task, task->input, &(failure){0});
    if (payload)
        learn_encoded_zeros(task, payload, payload + task->header.side_size);
}
