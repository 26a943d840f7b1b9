/* What the options come to for one operation: a frame, and the stages that it may use. */
#ifndef ST5_CODEC_ENCODING_H
#define ST5_CODEC_ENCODING_H

#include "chooser/levels.h"

typedef struct encoding {
    frame_header frame;
    settings settings;
} encoding;

/* Fills `chosen` even if the settings contradict each other, which is a failure. */
bool choose_encoding(const settings *settings, bool compresses, encoding *chosen, failure *failure);

/* Of a segment that is yet to be encoded. Its recipe has every stage that it may be given. */
segment_header header_for(const encoding *encoding, u32 length);

/* A bare block is a segment of one block with no frame, whose side information is its index. */
#define MAX_BARE_SIDE_BYTES 8U
segment_header bare_header_for(const encoding *encoding, u32 length);
u32 read_bare_index(const u8 *side);
/* Returns the size, or 0 if a block of that length has no such index. */
u32 write_bare_side(const encoding *encoding, u32 length, u64 index, u8 side[MAX_BARE_SIDE_BYTES]);

#endif
