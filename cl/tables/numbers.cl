/* A stream's tokens are its lists, one after the other, and each list is in the order of the text.
 * So a piece learns where its entries go, and what came before them, from sums down a table with a
 * row for each piece and a column for each list. */
#include "common/team.h"
#include "tables/number.h"
#include "tokens/token.h"

INLINE u32 table_row(const number_stream *stream, u32 piece)
{
    return stream->first_entry + (piece - stream->first_piece) * stream->lists;
}

/* Turns each entry into the sum of those above it. A group takes a stream. */
KERNEL(GROUP_ITEMS)
sum_lists(const GLOBAL number_stream *streams, GLOBAL u64 *table)
{
    const number_stream stream = streams[group_id()];
    for (u32 list = item_id(); list < stream.lists; list += GROUP_ITEMS) {
        GLOBAL u64 *entry = table + stream.first_entry + list;
        u64 sum = 0;
        for (u32 piece = 0; piece < stream.pieces; piece++, entry += stream.lists) {
            const u64 own = *entry;
            *entry = sum;
            sum += own;
        }
        *entry = sum;
    }
}

/* Turns a piece's summed sizes into places in the tokens. Returns whether the lists fill those. */
INLINE bool place_lists(const number_stream *stream, u32 piece, GLOBAL u64 *cursors)
{
    const u32 row = table_row(stream, piece);
    const u32 totals = table_row(stream, stream->first_piece + stream->pieces);
    u64 start = stream->tokens.start;
    for (u32 list = 0; list < stream->lists; list++) {
        cursors[row + list] += start;
        start += cursors[totals + list];
    }
    return start == span_end(stream->tokens);
}

#ifdef ENCODES
#include "tables/take.cl"
#endif

#ifdef DECODES
#include "tables/restore.cl"
#endif
