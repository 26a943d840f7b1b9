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
    u64 frames;       /* so far; a seek counts as 1 */
    u64 compressed_frames;

    frame_state frame;
    bool is_in_frame;
    u32 owned_segments; /* of this frame */

    /* After seek_reader() the reader follows an index instead, and `frame` is not kept. The caller
     * may set a whole one before that. */
    const archive_index *index;
    archive_index own_index;
    size_t next_place;
} frame_reader;

/* A segment, and where its content goes among all frames'. */
typedef struct segment_entry {
    segment_header header;
    u64 content_offset;
    bool is_lost; /* in recovery: it has only a length */
} segment_entry;

typedef enum found_record { FOUND_NOTHING, FOUND_SEGMENT, FOUND_FRAME_END } found_record;

/* Like read_segment(), but also stops after each end marker, unless it follows an index. It
 * consumes nothing past what it finds. */
found_record read_record(frame_reader *reader, segment_entry *entry, failure *failure);

/* Returns false at the end of the input, or on failure. The caller must consume the payload. */
bool read_segment(frame_reader *reader, segment_entry *entry, failure *failure);
void free_reader(frame_reader *reader);

/* Uses the indexes to move a fresh reader on a source that can seek to the segment that holds
 * `offset`, or to the end. */
bool seek_reader(frame_reader *reader, u64 offset, failure *failure);
/* Ends a range, once its last payload is consumed. Without an index, that means reading on to
 * whatever ties the range's segments to their frame. */
bool finish_range(frame_reader *reader, failure *failure);

/* A guess, for planning, at the content that is still to come. UINT64_MAX if there is none. */
u64 guess_remaining_content(const source *source);

#endif
