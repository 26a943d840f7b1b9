/* Walks the frames of a source from segment to segment, checking everything but the payloads. */
#ifndef ST5_ARCHIVE_FRAME_READER_H
#define ST5_ARCHIVE_FRAME_READER_H

#include "archive/index.h"
#include "format/frame.h"

typedef struct frame_reader {
    source *source;
    /* Of the headers by the trailer, for a caller that passes nothing on unless all is sound. */
    bool skips_precheck;
    u64 content_size; /* of all frames so far */
    u64 payload_end;  /* of the last segment, in the source */
    bool has_begun;   /* it has entered a frame, or sought */

    frame_state frame;
    bool is_in_frame;
    u32 owned_segments; /* of this frame */

    /* After seek_reader() the reader follows an index instead, and `frame` is not kept. The caller
     * may set a whole one before that. */
    const archive_index *index;
    archive_index own_index; /* holds one frame's segments at a time */
    size_t next_place;
} frame_reader;

typedef enum found_record { FOUND_NOTHING, FOUND_SEGMENT, FOUND_FRAME_END } found_record;

/* Stops after the next segment's header or, unless it follows an index, the next end marker. It
 * passes over what the caller has left of the last payload, and consumes nothing past what it
 * finds. It finds nothing at the end of the input, while that is starved, or on failure. */
found_record read_record(frame_reader *reader, segment_header *header, failure *failure);
void free_reader(frame_reader *reader);

/* Uses the indexes to move a fresh reader on a source that can seek to the segment that holds
 * `offset`, or to the end. */
bool seek_reader(frame_reader *reader, u64 offset, failure *failure);
/* Ends a range. Without an index, that means reading on to whatever ties the range's segments to
 * their frame. */
bool finish_range(frame_reader *reader, failure *failure);

/* A guess, for planning, at the content that is still to come. UINT64_MAX if there is none. */
u64 guess_remaining_content(const source *source);

#endif
