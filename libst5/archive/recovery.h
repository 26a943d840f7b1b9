/* Finds the segments of a damaged source that can seek. Every record checks itself, and a segment
 * says where it belongs, so the search needs neither frame header nor index. */
#ifndef ST5_ARCHIVE_RECOVERY_H
#define ST5_ARCHIVE_RECOVERY_H

#include "archive/frame_reader.h"

typedef struct recovery {
    source *source;
    u64 max_zeros; /* that may stand in for lost content, in all */
    bool has_records;
    bool is_in_frame;
    u64 frame_start;  /* in the source */
    u64 frame_offset; /* the frame's content so far */
    u64 content_size; /* all frames' */
    u64 gap;          /* zeros that are due before `waiting` */
    bool has_unknown_loss;
    bool is_waiting;
    segment_header waiting;
    segment_header last; /* the record just before the position, if it is a segment */
    u64 looked_ahead;
} recovery;

/* Like read_segment(). A lost range comes as entries that are `is_lost`, with no payload; one of
 * length 0 says that an unknown amount may be missing. */
bool recover_segment(recovery *recovery, segment_entry *entry, failure *failure);

/* Whether the strict reader accepts the whole structure. Leaves the position at 0. */
bool has_sound_structure(source *source, failure *failure);

#endif
