/* Reads single records at known positions of a source that can seek. */
#ifndef ST5_ARCHIVE_RECORDS_H
#define ST5_ARCHIVE_RECORDS_H

#include "format/container.h"
#include "io/source.h"

/* Whether this failure is the data's, rather than the machine's or a later format's. */
INLINE bool is_damage(const failure *failure)
{
    return failure->status == ST5_ERROR_FORMAT || failure->status == ST5_ERROR_CORRUPT ||
           failure->status == ST5_ERROR_TRUNCATED;
}

/* Passes `met` on to `failure` unless it is damage. Returns whether the caller may go on. */
bool excuse_damage(const failure *met, failure *failure);

bool read_bytes_at(const source *source, u64 position, void *bytes, size_t size, failure *failure);
bool read_header_at(const source *source, u64 position, segment_header *header, u32 *check,
                    failure *failure);
/* The marker, of either format, that ends at `end`. Its frame starts inside the source. */
bool read_marker_before(const source *source, u64 end, end_marker *marker, failure *failure);
/* Reads and checks the stored index of the frame that ends at `end`. Returns its entries. */
const void *read_index(const source *source, u64 end, const end_marker *marker, region *room,
                       failure *failure);

/* Where the zeros from `*position` on end. */
bool pass_padding(const source *source, u64 *position, failure *failure);
/* The marker that only padding parts from `*end`, which moves down to it, but not below `floor`. */
bool find_marker(const source *source, u64 floor, u64 *end, end_marker *marker, failure *failure);

/* Given the first bytes of an input, at most a header's worth, says why they are not a frame. */
bool parse_frame_start(const u8 *bytes, size_t size, frame_header *header, failure *failure);

#endif
