/* Gives segments their places in frames, and writes what goes around them. */
#ifndef ST5_ARCHIVE_FRAME_WRITER_H
#define ST5_ARCHIVE_FRAME_WRITER_H

#include "format/frame.h"
#include "io/sink.h"

typedef struct frame_writer {
    sink *sink;
    frame_header header;
    frame_state frame;
    bool is_in_frame;
    u64 size; /* written or reserved */
} frame_writer;

/* Call in the segments' order, once the content's hash and the sizes are known. Completes the
 * header, and reserves room from `*offset`. Starts a new frame where the format needs one. */
bool place_segment(frame_writer *writer, segment_header *header, u64 *offset, failure *failure);
/* Also frees `frame`, which is left to the caller after a failure. */
bool finish_frames(frame_writer *writer, failure *failure);

#endif
