/* What a sample would take once coded, without running a coder. All is in integers, so that every
 * machine chooses alike. Results are in bits, for the sample's own bytes. */
#ifndef ST5_CHOOSER_ESTIMATE_H
#define ST5_CHOOSER_ESTIMATE_H

#include "base/numbers.h"

#define MAX_SAMPLE_BYTES (1U << 18)

/* Words of scratch for a sample of that many bytes. */
#define ESTIMATE_WORDS(size) (4 * (size_t)(size) + (size) / 4 + 64)

/* Order 0 is no sort, 1 to MAX_ORDER are Schindler's, and this one is the full transform. */
enum { FULL_ORDER = MAX_ORDER + 1 };

/* The sample's neighbouring bytes should be neighbours in the stream: a few long pieces at most. */
typedef struct stream_sample {
    const u8 *bytes;
    u32 size;   /* at most MAX_SAMPLE_BYTES */
    u32 length; /* of the stream that it stands for */
} stream_sample;

/* In 256ths. */
u32 fixed_log2(u32 value);

/* The entropy of these counts, or of the counts of these bytes, with no allowance for a table. */
u64 entropy_bits(const u32 *counts, u32 symbols);
u64 unsorted_bits(const u8 *bytes, u32 size);

/* Whether so few unsorted bits are no guide. Unless a slice is all one byte, the order-0 coder pays
 * for its table, its states and a slot for each rare value: up to a seventh of a bit a byte. */
INLINE bool is_too_skewed(u64 bits, u32 size)
{
    return bits > 0 && bits < size / 2;
}

/* Fills bits[0] to bits[last] for one direction, under a coder of runs. An order takes about 2 ns
 * a byte, and the full transform as much as four. Orders past one that is clearly worse than a
 * lower one get UINT32_MAX. */
void estimate_orders(stream_sample sample, bool is_reversed, u32 last, u32 *scratch,
                     u32 bits[FULL_ORDER + 1]);

/* The least of those, in the direction that suits text: what to judge a split of a stream by. */
u32 least_bits(stream_sample sample, u32 last, u32 *scratch);

#endif
