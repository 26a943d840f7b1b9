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
    u64 size;  /* so far */
    u64 chain; /* for format 1's end marker */
    u32 link;  /* the last header's check */
    /* The index, with room for the end marker. A short one costs no allocation. */
    u8 short_trailer[96];
    region trailer;
} frame_state;

/* The state must be zeroed, or have served another frame. */
void begin_frame(frame_state *frame, const frame_header *header);
bool add_segment(frame_state *frame, const segment_header *header, failure *failure);
/* Returns trailer_bytes() bytes. */
const u8 *end_frame(frame_state *frame);
void free_frame(frame_state *frame);

/* Whether the format allows the frame no more segments. */
bool is_full(const frame_state *frame);
/* Whether this segment can be the frame's next. */
bool continues_frame(const frame_state *frame, const segment_header *header);

#endif
