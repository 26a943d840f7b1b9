/* Finds the records of a damaged source that can seek, in the order of their bytes, and passes
 * over those of any archive that is itself content. Its time is linear in the source's size. */
#ifndef ST5_ARCHIVE_SCANNER_H
#define ST5_ARCHIVE_SCANNER_H

#include "archive/records.h"

typedef struct record {
    enum { NO_RECORD, FRAME_RECORD, SEGMENT_RECORD, END_RECORD } kind;
    u32 version;
    u32 block_size; /* 0 in an end marker */
    u32 check;
    bool follows_gap;    /* it is not where the record before it leads */
    u64 start;           /* in the source, like the next two */
    u64 end;             /* with the payload that it claims, or a marker's padding */
    int64_t frame_start; /* that it implies: below 0 if the source's start is cut off */
    union {
        frame_header frame;
        segment_header segment;
        end_marker marker;
    };
} record;

typedef struct scanner {
    const source *source;
    record last;
    u64 effort;       /* bytes spent on second looks */
    u64 rewind_floor; /* it goes back over no byte twice */
} scanner;

/* Moves `last` on to the next record, or to NO_RECORD. */
bool scan_record(scanner *scanner, failure *failure);

/* Charges for optional work, unless hostile input has used up the allowance. */
bool can_afford(scanner *scanner, u64 bytes);

/* Where a segment, or the trailer before an end marker, says that it is in its frame. */
u64 position_in_frame(const record *record);
/* Whether both can belong to one frame, by their format and block size. */
bool are_alike(const record *a, const record *b);

#endif
