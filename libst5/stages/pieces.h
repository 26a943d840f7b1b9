/* What the drivers of columns and numbers share. See cl/tables/layout.h. */
#ifndef ST5_STAGES_PIECES_H
#define ST5_STAGES_PIECES_H

#include "stages/stage.h"
#include "tables/layout.h"

INLINE u32 piece_groups(const queue *queue, u32 pieces)
{
    return divide_up(pieces, queue->traits.shape == ST5_SHAPE_CPU ? 1 : gpu_group_pieces(pieces));
}

INLINE block_span span_of(const stream *stream)
{
    return (block_span){stream->offset, stream->size};
}

INLINE u32 longest_piece(u32 stride)
{
    return stride + cut_reach(stride);
}

/* One size of each piece in turn, coded by how it differs from the last. */
typedef struct size_series {
    u32 last;
    u32 order;
} size_series;

#define NEW_SERIES ((size_series){0, 12})

INLINE void advance_series(size_series *series, u32 size, u32 folded)
{
    *series = (size_series){size, (series->order + bit_width(folded)) / 2};
}

INLINE void put_size(bit_writer *out, size_series *series, u32 size)
{
    const u32 last = series->last;
    const u32 folded = size < last ? 2 * (last - size) - 1 : 2 * (size - last);
    put_number(out, folded, series->order);
    advance_series(series, size, folded);
}

/* Returns false if the size is negative, or above `limit`. */
INLINE bool get_size(bit_reader *in, size_series *series, u32 limit, u32 *size)
{
    const u64 folded = get_number(in, series->order);
    const u64 value = folded % 2 ? series->last - (folded + 1) / 2 : series->last + folded / 2;
    if (value > limit)
        return false;
    *size = (u32)value;
    advance_series(series, *size, (u32)folded);
    return true;
}

#endif
