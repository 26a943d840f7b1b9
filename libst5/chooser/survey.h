/* What the survey found in one stream, and how that is cut into parts. */
#ifndef ST5_CHOOSER_SURVEY_H
#define ST5_CHOOSER_SURVEY_H

#include "chooser/chooser.h"
#include "survey/layout.h"

typedef struct survey {
    const slice_look *looks;
    u32 count;
    bool noise_repeats;
    bool binary_repeats;
} survey;

/* The sum of some slices' looks. */
typedef struct byte_mix {
    u32 classes[BYTE_CLASSES];
    u32 bytes;
} byte_mix;

INLINE void add_look(byte_mix *mix, const slice_look *look)
{
    for (u32 k = 0; k < BYTE_CLASSES; k++) {
        mix->classes[k] += look->classes[k];
        mix->bytes += look->classes[k];
    }
}

INLINE bool is_text(const byte_mix *mix)
{
    return looks_like_text(mix->classes[CONTROLS], mix->classes[ZERO_BYTES], mix->bytes);
}

/* Whether the bytes that were looked at in a slice are all the same. */
bool is_padding(const survey *survey, u32 slice);
/* Fills in each slice's part, and returns how many parts there are. */
u32 choose_parts(const survey *survey, u8 *parts);

#endif
