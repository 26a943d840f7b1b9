/* Gives segments their places in frames, and writes what goes around them. */
#ifndef ST5_ARCHIVE_FRAME_WRITER_H
#define ST5_ARCHIVE_FRAME_WRITER_H

#include "format/frame.h"
#include "io/sink.h"

typedef struct frame_writer {
    const sink *sink;
    frame_header header;
    frame_state frame;
    bool is_in_frame;
    u64 size; /* written or reserved */
} frame_writer;

/* Call in the segments' order. Completes the header, and reserves room from `*offset`. */
bool place_segment(frame_writer *writer, segment_header *header, u64 *offset, failure *failure);
bool finish_frames(frame_writer *writer, failure *failure);

#endif
