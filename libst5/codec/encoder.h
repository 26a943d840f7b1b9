/* Transforms or compresses the segments of a batch, on whatever queue it has. */
#ifndef ST5_CODEC_ENCODER_H
#define ST5_CODEC_ENCODER_H

#include "codec/batch.h"

typedef struct encoded_segment {
    segment_header header; /* `length` comes in; the method and the payload's fields go out */
    region side;
    enum buffer_name body_buffer; /* the body stays on the device */
    u32 body_offset;
    u32 first_block;
    bit_writer side_writer;
} encoded_segment;

/* Call after begin_batch(), with the segments in TEXT. A failure is in the queue. */
bool encode_batch(batch *batch, encoded_segment *segments);

#endif
