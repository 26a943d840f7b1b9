/* Finds the segments of a damaged source that can seek. Every record checks itself, and a segment
 * says where it belongs, so the search needs neither frame header nor index. */
#ifndef ST5_ARCHIVE_RECOVERY_H
#define ST5_ARCHIVE_RECOVERY_H

#include "archive/frame_reader.h"
#include "archive/salvage.h"

#include <stdatomic.h>

typedef struct recovery {
    source *source;
    u64 max_zeros; /* that may stand in for lost content, in all */
    _Atomic u64 zeros;
    bool has_doubt; /* to report after the frame's content */
    scanner scanner;
    salvaged_frame frame;
    size_t next_segment;
    u64 frame_offset; /* the frame's content so far */
} recovery;

/* Finds the next segment in the order of the content. A lost range comes as segments that are
 * `is_lost`, and have only a length; one of length 0 says that an unknown amount may be missing. If
 * the lost ranges add up to more than `max_zeros`, the first call fails. */
bool recover_segment(recovery *recovery, segment_header *header, bool *is_lost, failure *failure);
/* For a segment whose payload turns out to be damaged. Thread-safe. */
bool count_zeros(recovery *recovery, u64 length, failure *failure);
void free_recovery(recovery *recovery);

/* Whether the strict reader accepts the whole structure. Leaves the position at 0. */
bool has_sound_structure(source *source, failure *failure);

#endif
