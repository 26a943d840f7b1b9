/* What the bindings of planes, tokens and ranks share. */
#ifndef ST5_STAGES_ITEMS_H
#define ST5_STAGES_ITEMS_H

#include "stages/stage.h"

#define ITEM_SIZE_BITS 3U

INLINE item_array array_of(const stream *stream)
{
    return (item_array){stream->offset, stream->size, stream->choice.array.type};
}

INLINE void write_item_places(bit_writer *out, item_type type)
{
    put_bits(out, type.size - 1, ITEM_SIZE_BITS);
    put_bits(out, type.head, ITEM_SIZE_BITS);
}

/* The stream must hold an item. */
INLINE bool read_item_places(bit_reader *in, stream *stream)
{
    const u32 size = get_bits(in, ITEM_SIZE_BITS) + 1, head = get_bits(in, ITEM_SIZE_BITS);
    stream->choice.array.type = (item_type){.size = (u8)size, .head = (u8)head};
    return (size <= 4 || size == MAX_ITEM_SIZE) && head < size && head + size <= stream->size;
}

/* Adds the outputs, and leaves each the stages that the chooser meant for it. */
INLINE bool add_item_outputs(stage_run *run, u32 s, const u32 *sizes, u32 count)
{
    const stream *stream = run->streams[s];
    if (!add_outputs(run, s, sizes, count))
        return false;
    for (u32 k = 0; k < count; k++)
        stream->outputs[k].choice.stages &= stream->choice.array.output_stages[k];
    return true;
}

#endif
