/* Finding, cutting and copying text a word at a time, for one work-item. */
#ifndef ST5_CL_TABLES_PIECES_H
#define ST5_CL_TABLES_PIECES_H

#include "common/platform.h"
#include "tables/layout.h"

#ifdef SHAPE_CPU
#define PIECE_ITEMS 1
#define group_pieces(count) 1
#else
#define PIECE_ITEMS GPU_PIECE_ITEMS
#define group_pieces(count) gpu_group_pieces(count)
#endif

/* The work-item's piece. If it has none, not below `count`. */
INLINE u32 piece_number(u32 count)
{
    return item_id() < group_pieces(count) ? group_id() * group_pieces(count) + item_id() : count;
}

#define EACH_BYTE 0x0101010101010101UL
#define TOP_BITS 0x8080808080808080UL

INLINE u32 span_end(block_span span)
{
    return span.start + span.size;
}

/* The top bit of each byte that is a newline or the delimiter. */
INLINE u64 ends_in(u64 word, u32 delimiter)
{
    return TOP_BITS ^
           (nonzero_bytes(word ^ '\n' * EACH_BYTE) & nonzero_bytes(word ^ delimiter * EACH_BYTE));
}

/* The bytes below the first that has its top bit set, or 8. */
INLINE u32 bytes_before(u64 top_bits)
{
    return (trailing_zeros(top_bits >> 7 | (u64)1 << 63) + 1) / 8;
}

INLINE u32 cut_near(const GLOBAL u8 *text, block_span stream, u32 edge, u32 stride, u32 delimiter)
{
    const u32 end = min_u32(edge + cut_reach(stride), span_end(stream) - 1);
    for (u32 at = edge; at < end && edge > stream.start; at += 8) {
        const u32 before = bytes_before(ends_in(load_u64(text, at), delimiter));
        if (before < 8 && at + before < end)
            return at + before + 1;
    }
    return edge;
}

/* The piece that starts at or soon after `edge`. It is never empty. */
INLINE block_span piece_at(const GLOBAL u8 *text, block_span stream, u32 edge, u32 stride,
                           u32 delimiter)
{
    const u32 start = cut_near(text, stream, edge, stride, delimiter);
    const u32 next = min_u32(edge + stride, span_end(stream));
    const block_span piece = {start, cut_near(text, stream, next, stride, delimiter) - start};
    return piece;
}

/* Writes up to 8 bytes. Those after them, below `end`, may be overwritten. */
INLINE void put_bytes(GLOBAL u8 *target, u32 at, u32 end, u64 word, u32 count)
{
#ifdef SHAPE_CPU
    if (at + 8 <= end) {
        store_u64(target, at, word);
        return;
    }
#endif
    (void)end;
    UNROLL_ON_GPU
    for (u32 i = 0; i < 8; i++)
        if (i < count)
            target[at + i] = (u8)(word >> 8 * i);
}

#endif
