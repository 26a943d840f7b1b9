/* A sparse file is mostly whole segments of zeros, which all have the same payload. A job keeps the
 * first that it meets, and the others skip the codec, in either direction. */
#ifndef ST5_SCHEDULE_ZEROS_H
#define ST5_SCHEDULE_ZEROS_H

#include "schedule/worker.h"

typedef struct zero_segment {
    segment_header header;
    u8 payload[];
} zero_segment;

/* Sets the task's `zeros` if the job's stand for it. */
void recall_zeros(worker *worker, task *task);
/* Each may do nothing. The first is for a hole that was encoded. */
void learn_encoded_zeros(const task *task, const u8 *side, const u8 *body);
void learn_decoded_zeros(worker *worker, const task *task, const u8 *content);

#endif
