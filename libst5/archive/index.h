/* Where the frames and segments of a source that can seek are, and what each header must be. */
#ifndef ST5_ARCHIVE_INDEX_H
#define ST5_ARCHIVE_INDEX_H

#include "archive/records.h"
#include "base/list.h"

typedef struct segment_place {
    u64 position; /* in the source, like the next */
    u64 frame_start;
    u64 content_offset;
    u64 frame_offset; /* of its content, in its frame's */
    index_entry entry;
} segment_place;

typedef struct archive_index {
    u64 memory_limit;  /* one full frame may take more */
    list frames;       /* those that are neither loaded nor passed over, last first */
    u64 frames_offset; /* where their content starts */
    list segments;     /* of segment_place */
    u64 content_size;  /* of all frames */
    u32 largest_segment;
} archive_index;

/* Checks that the source begins and ends as an archive does, in a few reads. */
bool check_ends(const source *source, bool *is_one_frame, failure *failure);
/* Appends the segments of each frame that holds any byte of content from `first` to `last`. In
 * format 1 that takes all their headers. While frames are left, another call goes on with them. */
bool load_index(archive_index *index, const source *source, u64 first, u64 last, failure *failure);
/* Leaves it zeroed. */
void free_index(archive_index *index);

INLINE const segment_place *place_of(const archive_index *index, size_t number)
{
    return (const segment_place *)index->segments.room.bytes + number;
}

/* The first loaded segment that ends after `offset`, or their count. */
size_t find_segment(const archive_index *index, u64 offset);
/* Fails unless the header at this place is the one that the index lists. */
bool read_listed_header(const source *source, const segment_place *place, segment_header *header,
                        failure *failure);
/* How many segments of the frame at `start` come before the first that its trailer disowns. Format
 * 1 cannot say which that is, so there it is 0. If damage hides the trailer, it disowns none. */
bool count_owned_segments(const source *source, u64 start, const frame_header *header, u32 *owned,
                          failure *failure);

#endif
