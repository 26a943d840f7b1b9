/* A segment's side information: what the host reads and writes, while the device has the body. */
#ifndef ST5_FORMAT_SIDE_H
#define ST5_FORMAT_SIDE_H

#include "base/region.h"
#include "format/bits.h"
#include "format/container.h"

#define INDEX_BITS 31U /* the 32nd says that the block is reversed */

enum match_field { MATCH_GAP, MATCH_AGE, MATCH_DISTANCE, MATCH_LENGTH, MATCH_FIELDS };

/* The room that the three writers below need together. */
size_t side_bound(u32 match_count, u32 segment_size);

/* First joins, in place, the matches that continue one another. */
void write_matches(bit_writer *out, match_span *matches, u32 count);
void write_blocks(bit_writer *out, const u32 *indices, const u8 *is_reversed, u32 count);
void write_coding(bit_writer *out, const u8 *codes, u32 run_count, const chunk_size *chunks);

/* Once parsed, every count, offset and size in it is consistent with the header. */
typedef struct side_info {
    u32 literal_size;
    u32 match_count;
    u32 run_count;
    region matches; /* of match_span */
    region chunks;  /* of chunk_size */
    u32 indices[MAX_SEGMENT_BLOCKS];
    u8 is_reversed[MAX_SEGMENT_BLOCKS];
    u8 codes[TABLE_SLOTS];
} side_info;

bool parse_side(side_info *side, const segment_header *header, const u8 *bytes, failure *failure);
/* The first part of a compressed segment's side information. */
bool parse_matches(side_info *side, bit_reader *reader, u32 length, failure *failure);
void free_side(side_info *side);

#endif
