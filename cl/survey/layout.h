/* What the survey's kernel and the chooser agree on. */
#ifndef ST5_CL_SURVEY_LAYOUT_H
#define ST5_CL_SURVEY_LAYOUT_H

#include "common/layout.h"

#define LOOKED_BYTES 1024U /* of a slice */

/* The first five part the cells of tables. */
enum byte_class {
    COMMAS,
    SEMICOLONS,
    TABS,
    BARS,
    SPACES,
    LINE_ENDS,
    NUMERALS,
    SMALL_LETTERS,
    CAPITALS,
    QUOTES,
    POINTS,
    COLONS,
    OTHER_SIGNS,
    ZERO_BYTES,
    CONTROLS,
    HIGH_BYTES,
    BYTE_CLASSES
};

/* An anchor is the bytes after one of a certain value: three in slices that look like noise, and
 * eight in other binary ones, where three would often be equal by chance. */
enum { NOISE_ANCHORS, BINARY_ANCHORS, ANCHOR_KINDS };

typedef struct anchor_count {
    u32 all;
    u32 seen_before; /* in a set of 2^anchor_set_log() bits, so some by chance */
} anchor_count;

typedef struct slice_look {
    u16 classes[BYTE_CLASSES]; /* these two of the bytes that were looked at */
    u32 equal_pairs;
    u32 anchor_kind;
    anchor_count anchors;
} slice_look;

#define BYTES_PER_SET_BIT 8U /* of a stream, in each of its two sets */
#define BYTES_PER_SET_WORD (32U * BYTES_PER_SET_BIT)

INLINE u32 anchor_set_log(u32 stream_size)
{
    u32 log = 5;
    while (log < 24 && (2U << log) * BYTES_PER_SET_BIT <= stream_size)
        log++;
    return log;
}

/* Text has no control codes but for tabs, line ends, escapes and padding. Noise has 8%. */
INLINE bool looks_like_text(u32 controls, u32 zeros, u32 looked)
{
    return controls <= looked / 128 && zeros <= looked / 4;
}

INLINE u32 pairs_in_noise(u32 looked)
{
    return looked * (looked - 1) / 512;
}

/* Within four standard deviations, for a whole look. */
INLINE bool looks_like_noise(u32 equal_pairs, u32 looked)
{
    return equal_pairs <= pairs_in_noise(looked) + pairs_in_noise(looked) / 11;
}

#endif
