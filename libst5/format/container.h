/* The container's fixed records, as docs/format.md defines them: bytes in, fields out. */
#ifndef ST5_FORMAT_CONTAINER_H
#define ST5_FORMAT_CONTAINER_H

#include "format/recipe.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the kernels load little-endian words");

#define TAG_BYTES 4U
#define FRAME_HEADER_BYTES 24U
#define SEGMENT_HEADER_BYTES 56U
#define MAX_END_MARKER_BYTES 40U

#define FRAME_TAG 0x35545389U     /* 0x89 "ST5" */
#define INDEX_TAG 0x5844498BU     /* 0x8B "IDX" */
#define SEGMENT_TAG_1 0x4745538AU /* 0x8A "SEG" */
#define END_TAG_1 0x444E458CU     /* 0x8C "END" */
#define SEGMENT_TAG_2 0x4745538DU /* 0x8D "SEG" */
#define END_TAG_2 0x444E458EU     /* 0x8E "END" */
#define SEGMENT_TAG_3 0x4745538FU /* 0x8F "SEG" */
#define END_TAG_3 0x444E4588U     /* 0x88 "END" */
#define LATEST_FORMAT 3U

#define MAX_SEGMENT_BYTES ((u32)ST5_MAX_BLOCK_SIZE)
#define MAX_SEGMENT_BLOCKS 256U
#define MIN_SCHINDLER_LOG 16U
#define MAX_SCHINDLER_LOG 29U
#define MAX_FRAME_SEGMENTS 65536U /* bounds the index that writer and reader hold */

typedef struct frame_header {
    bool is_compressed;
    u32 block_size;
    u32 segment_size;
    u32 version;
    u32 first_hash; /* from format 2: the low half of the first segment's content_hash */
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
    u32 version;
    u32 link;          /* from format 2: the check of the header before this one */
    u32 schindler_log; /* format 3: see schindler_block_size() */
} segment_header;

/* An index is an array of these. Format 1's holds only the spans. */
typedef struct index_entry {
    u32 span;
    u32 length;
    u32 check; /* of the segment's header */
} index_entry;

typedef struct end_marker {
    u32 segment_count;
    u64 content_size;
    u64 frame_size;
    u64 chain; /* format 1 */
    u32 index_check;
    u32 version;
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

/* A walk through one of Schindler's blocks is serial, so format 3 may keep them shorter. */
INLINE u32 schindler_block_size(const segment_header *header)
{
    return header->version < 3 ? header->block_size
                               : min_u32(header->block_size, 1U << header->schindler_log);
}

/* The format whose segments, or whose end markers, have this tag; or 0. */
INLINE u32 format_of_segment(u32 tag)
{
    return tag == SEGMENT_TAG_1 ? 1 : tag == SEGMENT_TAG_2 ? 2 : tag == SEGMENT_TAG_3 ? 3 : 0;
}

INLINE u32 format_of_end(u32 tag)
{
    return tag == END_TAG_1 ? 1 : tag == END_TAG_2 ? 2 : tag == END_TAG_3 ? 3 : 0;
}

/* Every record ends with a check of all before it. */
INLINE u32 record_check(const u8 *bytes, size_t size)
{
    return get_u32(bytes + size - sizeof(u32));
}

INLINE u32 entry_bytes(u32 version)
{
    return version == 1 ? sizeof(u32) : sizeof(index_entry);
}

/* As stored. Later formats leave out an index that has nothing to seek in. */
INLINE u32 index_bytes(u32 version, u32 segment_count)
{
    return version > 1 && segment_count < 2 ? 0 : TAG_BYTES + entry_bytes(version) * segment_count;
}

INLINE u32 end_marker_bytes(u32 version)
{
    return version == 1 ? MAX_END_MARKER_BYTES : 28;
}

INLINE u32 trailer_bytes(u32 version, u32 segment_count)
{
    return index_bytes(version, segment_count) + end_marker_bytes(version);
}

u64 hash_bytes(const void *bytes, size_t size);
/* Folds the next header of a frame into the hash of those before it. */
u64 extend_chain(u64 chain, const u8 *header, size_t size);

u32 segment_size_for(u32 block_size);
/* The most that frames of any format take for `size` bytes, or 0 if that overflows. */
u64 frame_bound(const frame_header *frame, u64 size);

void write_frame_header(u8 bytes[FRAME_HEADER_BYTES], const frame_header *header);
void write_segment_header(u8 bytes[SEGMENT_HEADER_BYTES], const segment_header *header);
void write_end_marker(u8 *bytes, const end_marker *marker);

/* Each checks all that the record alone can show. */
bool parse_frame_header(const u8 bytes[FRAME_HEADER_BYTES], frame_header *header, failure *failure);
bool parse_segment_header(const u8 bytes[SEGMENT_HEADER_BYTES], segment_header *header,
                          failure *failure);
bool parse_end_marker(const u8 *bytes, u32 version, end_marker *marker, failure *failure);

bool check_side(const segment_header *header, const u8 *side, failure *failure);

/* Records that these first bytes are not a frame, and names their format if it is well known. */
void record_foreign_format(const u8 *bytes, size_t size, failure *failure);

#endif
