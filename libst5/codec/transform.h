/* The transform and its inverse over the sent blocks. The caller finishes the queue. */
#ifndef ST5_CODEC_TRANSFORM_H
#define ST5_CODEC_TRANSFORM_H

#include "codec/batch.h"

#define COLUMN LOW_1

/* The GPU shapes pack a row's number into 24 bits. */
#define MAX_GPU_INVERSE_BLOCK (16U << 20)

/* From `text` to COLUMN and INDICES. */
void sort_batch(batch *batch, enum buffer_name text);
/* In place in TEXT, from INDICES. */
void invert_batch(batch *batch);
/* Reverses each block that REVERSED marks. */
void reverse_batch(batch *batch, enum buffer_name text);

#endif
