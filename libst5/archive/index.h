/* Where the frames and segments of a source that can seek are, and what each header must be. */
#ifndef ST5_ARCHIVE_INDEX_H
#define ST5_ARCHIVE_INDEX_H

#include "archive/records.h"
#include "base/list.h"

typedef struct frame_place {
    u64 start;
    u64 end;
    u64 content_offset;
} frame_place;

typedef struct segment_place {
    u64 position;
    u64 content_offset;
    u64 frame_offset; /* of its content, in its frame's */
    index_entry entry;
} segment_place;

typedef struct archive_index {
    list frames;   /* of frame_place */
    list segments; /* of segment_place: those of the frames that were loaded last */
    size_t next_frame;
    u64 content_size;
    u32 largest_segment;
} archive_index;

/* Checks that the source begins and ends as an archive does, in a few reads. */
bool check_ends(const source *source, bool *is_one_frame, failure *failure);
/* Finds the frames, and passes over those whose content lies before `offset`. */
bool open_index(archive_index *index, const source *source, u64 offset, failure *failure);
/* Appends the next frame's segments. In format 1 that takes all their headers. */
bool load_frame(archive_index *index, const source *source, failure *failure);
/* Opens the index, and loads every frame. */
bool load_whole_index(archive_index *index, const source *source, failure *failure);
void free_index(archive_index *index);

INLINE const segment_place *place_of(const archive_index *index, size_t number)
{
    return (const segment_place *)index->segments.room.bytes + number;
}

/* The first loaded segment that ends after `offset`, or their count. */
size_t find_segment(const archive_index *index, u64 offset);
/* Where the frame that holds this segment starts in the source. */
u64 find_frame_start(const archive_index *index, const segment_place *place);
/* Fails unless the header at this place is the one that the index lists. */
bool read_listed_header(const source *source, const segment_place *place, segment_header *header,
                        failure *failure);

#endif
