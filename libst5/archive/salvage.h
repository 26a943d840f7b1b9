/* What is left of one frame: its records gathered, put in order, and rid of repeats and of
 * segments that the frame disowns. */
#ifndef ST5_ARCHIVE_SALVAGE_H
#define ST5_ARCHIVE_SALVAGE_H

#include "archive/scanner.h"
#include "base/list.h"

typedef struct found_segment {
    segment_header header;
    u64 start; /* in the source */
    u32 check;
    u32 gaps;       /* in the frame's bytes before it */
    bool is_cut;    /* the next record or the end of the source lies in its payload */
    bool is_listed; /* in the frame's index */
} found_segment;

typedef struct salvaged_frame {
    record first;  /* the frame header, if that was found */
    record marker; /* or NO_RECORD */
    u64 end;       /* of its last record, in the source */
    u32 gaps;
    list segments; /* of found_segment */
    u64 content_size;
    u64 lost_size;
    bool is_in_doubt; /* beyond the lost ranges, something may be missing or foreign */
} salvaged_frame;

/* Starts at the scanner's `last` record, and leaves that at the first of the next frame. */
bool salvage_frame(salvaged_frame *frame, scanner *scanner, failure *failure);

INLINE found_segment *found_at(const salvaged_frame *frame, size_t number)
{
    return (found_segment *)frame->segments.room.bytes + number;
}

#endif
