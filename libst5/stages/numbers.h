/* The number stage takes numbers out of a text, into lists. It has three outputs. */
#ifndef ST5_STAGES_NUMBERS_H
#define ST5_STAGES_NUMBERS_H

#include "stages/pieces.h"

enum { SKELETON_OUTPUT, TOKEN_OUTPUT, RAW_OUTPUT, NUMBER_OUTPUTS };
enum { NUMBER_STREAMS = FIRST_OWN_BUFFER, NUMBER_LISTS, NUMBER_PIECES, FIRST_NUMBER_TABLE };

/* The format gives short streams and short pieces few lists, which keeps the tables in proportion.
 */
#define BYTES_PER_LIST 256U
#define STRIDE_PER_LIST (MAX_NUMBER_STRIDE / MAX_LISTS)

INLINE u32 list_limit(u32 size)
{
    return min_u32(1 + size / BYTES_PER_LIST, MAX_LISTS);
}

/* For all the streams of one segment. */
INLINE u64 segment_lists(const batch_extent *extent)
{
    return min_u64(extent->room / BYTES_PER_LIST + extent->streams,
                   (u64)MAX_LISTS * extent->streams);
}

INLINE number_stream *record_of(const stage_run *run, u32 s)
{
    return (number_stream *)run->buffers[NUMBER_STREAMS].host + s;
}

INLINE number_list *lists_of(const stage_run *run, u32 s)
{
    return (number_list *)run->buffers[NUMBER_LISTS].host + record_of(run, s)->first_list;
}

INLINE number_piece *pieces_of(const stage_run *run, u32 s)
{
    return (number_piece *)run->buffers[NUMBER_PIECES].host + record_of(run, s)->first_piece;
}

/* Lists a stream and its pieces after stream s - 1, as its choice says. Its lists get only room. */
void open_number_stream(const stage_run *run, u32 s);
/* Adds the outputs, and gives the pieces their places there. */
bool place_numbers(stage_run *run, u32 s, u32 tokens);

void write_number_side(const stage_run *run, u32 s, bit_writer *out);
bool read_number_side(stage_run *run, u32 s, bit_reader *in);

#endif
