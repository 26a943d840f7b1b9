/* The container's fixed records, as docs/format.md defines them: bytes in, fields out. */
#ifndef ST5_FORMAT_CONTAINER_H
#define ST5_FORMAT_CONTAINER_H

#include "format/recipe.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the kernels load little-endian words");

#define TAG_BYTES 4U
#define FRAME_HEADER_BYTES 24U
#define SEGMENT_HEADER_BYTES 56U
#define END_MARKER_BYTES 40U

#define FRAME_TAG 0x35545389U   /* 0x89 "ST5" */
#define SEGMENT_TAG 0x4745538AU /* 0x8A "SEG" */
#define INDEX_TAG 0x5844498BU   /* 0x8B "IDX" */
#define END_TAG 0x444E458CU     /* 0x8C "END" */

#define MAX_SEGMENT_BYTES ((u32)ST5_MAX_BLOCK_SIZE)
#define MAX_SEGMENT_BLOCKS 256U
#define MAX_FRAME_SEGMENTS 65536U /* bounds the index that writer and reader hold */

typedef struct frame_header {
    bool is_compressed;
    u32 block_size;
    u32 segment_size;
    u32 version;
} frame_header;

typedef struct segment_header {
    recipe recipe;
    u32 block_size;
    u32 length;
    u64 offset;   /* of the content, in the frame's content */
    u64 position; /* of this header, in the frame */
    u32 side_size;
    u32 body_size;
    u64 content_hash;
    u32 side_check;
} segment_header;

typedef struct end_marker {
    u32 segment_count;
    u64 content_size;
    u64 frame_size;
    u64 chain;
    u32 index_check;
} end_marker;

INLINE u32 get_u32(const u8 *bytes)
{
    u32 value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

INLINE void put_u32(u8 *bytes, u32 value)
{
    memcpy(bytes, &value, sizeof value);
}

/* What follows a header that has been parsed, so the sum cannot wrap. */
INLINE u32 payload_size(const segment_header *header)
{
    return header->side_size + header->body_size;
}

/* What the segment takes in the frame, which is its entry in the index. */
INLINE u32 segment_span(const segment_header *header)
{
    return SEGMENT_HEADER_BYTES + payload_size(header);
}

/* The index and the end marker. */
INLINE u64 trailer_bytes(u64 segment_count)
{
    return TAG_BYTES + 4 * segment_count + END_MARKER_BYTES;
}

u64 hash_bytes(const void *bytes, size_t size);
/* Folds the next header of a frame into the hash of those before it. */
u64 extend_chain(u64 chain, const u8 *header, size_t size);

u32 segment_size_for(u32 block_size);
/* The most that frames take for `size` bytes, or 0 if that overflows. */
u64 frame_bound(const frame_header *frame, u64 size);

void write_frame_header(u8 bytes[FRAME_HEADER_BYTES], const frame_header *header);
void write_segment_header(u8 bytes[SEGMENT_HEADER_BYTES], const segment_header *header);
void write_end_marker(u8 bytes[END_MARKER_BYTES], const end_marker *marker);

/* Each checks all that the record alone can show. */
bool parse_frame_header(const u8 bytes[FRAME_HEADER_BYTES], frame_header *header, failure *failure);
bool parse_segment_header(const u8 bytes[SEGMENT_HEADER_BYTES], segment_header *header,
                          failure *failure);
bool parse_end_marker(const u8 bytes[END_MARKER_BYTES], end_marker *marker, failure *failure);

/* Records that these first bytes are not a frame, and names their format if it is well known. */
void record_foreign_format(const u8 *bytes, size_t size, failure *failure);

#endif
