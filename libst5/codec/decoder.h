/* Decodes and inverts the segments of a batch, on whatever queue it has. It leaves each segment's
 * literals in TEXT; format/expansion.h does the rest. */
#ifndef ST5_CODEC_DECODER_H
#define ST5_CODEC_DECODER_H

#include "codec/batch.h"

typedef struct decoded_segment {
    segment_method method; /* METHOD_LOST skips the segment */
    side_info side;
    bool is_damaged; /* out: a chunk did not add up */
} decoded_segment;

/* The buffer in which segment s must have its body, at s * stride. */
INLINE enum buffer_name body_buffer_for(segment_method method)
{
    return method == METHOD_COMPRESSED ? LOW_1 : TEXT;
}

/* Call after begin_batch(). A failure is in the queue. */
bool decode_batch(batch *batch, decoded_segment *segments);

#endif
