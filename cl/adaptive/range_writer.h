/* The range coder's side of encoding a chunk. */
#ifndef ST5_CL_ADAPTIVE_RANGE_WRITER_H
#define ST5_CL_ADAPTIVE_RANGE_WRITER_H

#include "adaptive/cdf.h"

#define LOW_BITS 40U /* the range's 32, and a byte that absorbs most carries */
#define FINAL_BYTES 5U
#define MAX_RUN_BYTES 8U

/* Its first byte is always 0, and is not part of the chunk. */
typedef struct range_writer {
    GLOBAL u8 *bytes;
    u32 count;
    u32 range;
    u64 low;
} range_writer;

/* What a symbol does to the bottom of the range. */
typedef struct range_step {
    u32 rise;
    u32 shift;
} range_step;

INLINE range_step narrow_range(range_writer *writer, u32 unit, u32 start, u32 size)
{
    const range_step step = {unit * start, zeros_above(unit * size) & 24};
    writer->range = unit * size << step.shift;
    return step;
}

/* Adds one to the number that the first `count` bytes make. */
INLINE void carry(GLOBAL u8 *bytes, u32 count)
{
    for (u32 at = count - 1; ++bytes[at] == 0;)
        at--;
}

/* Returns what the step brings to the top: a carry, and two bytes, which are final if shifted out.
 */
INLINE u32 raise_low(range_writer *writer, range_step step)
{
    const u64 low = writer->low + step.rise;
    writer->low = low << step.shift & (((u64)1 << LOW_BITS) - 1);
    writer->count += step.shift / 8;
    return (u32)(low >> (LOW_BITS - 16));
}

/* Whether a run may start after `count` bytes. If not, the chunk is stored. */
#define has_room(count, room) ((count) + MAX_RUN_BYTES + FINAL_BYTES <= (room))

/* Returns the chunk's size. */
INLINE u32 finish_range(range_writer *writer)
{
    for (u32 k = 0; k < FINAL_BYTES; k++)
        writer->bytes[writer->count + k] = (u8)(writer->low >> (LOW_BITS - 8 - 8 * k));
    return writer->count + FINAL_BYTES - 1;
}

#endif
