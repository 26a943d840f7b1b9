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

INLINE u32 index_size_of(const end_marker *marker)
{
    return index_bytes(marker->version, marker->segment_count);
}

INLINE bool has_checks_in_index(const end_marker *marker)
{
    return marker->version != 1 && index_size_of(marker) > 0;
}

/* Passes `met` on to `failure` unless it is damage. Returns whether the caller may go on. */
bool excuse_damage(const failure *met, failure *failure);

bool read_bytes_at(const source *source, u64 position, void *bytes, size_t size, failure *failure);
bool read_header_at(const source *source, u64 position, segment_header *header, failure *failure);
/* The marker, of any format, that ends at `end`. */
bool read_marker_before(const source *source, u64 end, end_marker *marker, failure *failure);
/* Reads and checks the stored index of the frame that ends at `end`. Returns its entries. */
const void *read_index(const source *source, u64 end, const end_marker *marker, region *room,
                       failure *failure);

/* The marker before `*end` and any padding above `floor`; `*end` moves to it. Its frame starts
 * inside the source. */
bool find_marker(const source *source, u64 floor, u64 *end, end_marker *marker, failure *failure);

/* At the position of any source. Only after a frame may the input end there without a failure. */
bool read_frame_header(source *source, bool follows_frame, frame_header *header, failure *failure);

#endif
