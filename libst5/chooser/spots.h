/* A sample, as equal spots spread evenly over a stream. */
#ifndef ST5_CHOOSER_SPOTS_H
#define ST5_CHOOSER_SPOTS_H

#include "chooser/samples.h"

#define MAX_SPOTS 16U
#define MIN_TABLE_BYTES 4096U /* a shorter stream cannot pay for more streams */
#define STREAM_BITS 1200U     /* about what one more stream costs */
#define COLUMN_ORDER 3U       /* short cells need no deeper sort */

typedef struct spot_list {
    u32 count;
    u32 size; /* of each */
    const u8 *each[MAX_SPOTS];
} spot_list;

/* Fewer and shorter ones if the stream cannot hold them. */
INLINE void request_spots(stage_run *run, const stream *stream, u32 count, u32 size,
                          spot_list *spots)
{
    spots->size = max_u32(min_u32(size, stream->size), 1);
    spots->count = max_u32(min_u32(count, stream->size / spots->size), 1);
    const u32 stride = stream->size / spots->count;
    for (u32 k = 0; k < spots->count; k++)
        spots->each[k] =
            request_sample(run, stream, k * stride + (stride - spots->size) / 2, spots->size);
}

/* Up to `count` of them, evenly spread. */
INLINE spot_list some_spots(const spot_list *spots, u32 count)
{
    spot_list some = {.count = min_u32(spots->count, count), .size = spots->size};
    for (u32 k = 0; k < some.count; k++)
        some.each[k] = spots->each[(2 * k + 1) * spots->count / (2 * some.count)];
    return some;
}

/* What is sorted, to compare a stream with and without a step. A short trial comes first, and
 * settles all but the close calls. */
#define TRIAL_SPOTS 4U
#define SHORT_TRIAL_SHARE 4U
#define MAX_TRIAL_BYTES 32768U

INLINE u32 trial_bytes(const stream *stream)
{
    const u32 bytes = min_u32(max_u32(stream->size / 512, MAX_TRIAL_BYTES / 2), MAX_TRIAL_BYTES);
    return min_u32(bytes, stream->size);
}

/* A first look, which is enough to dismiss most streams. */
#define GLANCE_BYTES 4096U

INLINE void request_glance(stage_run *run, const stream *stream, u32 count, spot_list *spots)
{
    const u32 wanted = stream->choice.is_column ? 0 : stream->size / 32;
    const u32 size = min_u32(max_u32(wanted, 512), GLANCE_BYTES);
    request_spots(run, stream, count, size, spots);
}

INLINE bool may_be_table(const stream *stream)
{
    const stream_kind kind = stream->choice.kind;
    return stream->size >= MIN_TABLE_BYTES && (kind == ANY_BYTES || kind == TEXT_BYTES);
}

#endif
