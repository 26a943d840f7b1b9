/* The running state of one frame, from which its index and end marker follow. The writer writes
 * those, and the reader compares them with what it finds. */
#ifndef ST5_FORMAT_FRAME_H
#define ST5_FORMAT_FRAME_H

#include "base/region.h"
#include "format/container.h"

typedef struct frame_state {
    frame_header header;
    u32 segment_count;
    u64 content_size;
    u64 size; /* so far */
    u64 chain;
    region trailer; /* the index, with room for the end marker */
} frame_state;

bool begin_frame(frame_state *frame, const frame_header *header, failure *failure);
void add_segment(frame_state *frame, const segment_header *header);
/* Returns trailer_bytes() bytes. */
const u8 *end_frame(frame_state *frame);

/* Whether this segment can be the frame's next. */
bool continues_frame(const frame_state *frame, const segment_header *header);

#endif
