#include "codec/encoding.h"

bool choose_encoding(const settings *settings, bool compresses, encoding *chosen, failure *failure)
{
    *chosen = (encoding){choose_frame(settings, compresses), *settings};
    const frame_header *frame = &chosen->frame;
    if (header_for(chosen, frame->segment_size).recipe & ~stages_of_format(frame->version))
        return FAIL(failure, ST5_ERROR_ARGUMENT, "format %u has no %s", frame->version,
                    frame->version == 1 ? "full transform, other orders, filters or adaptive coder"
                                        : "such order, filter or coder");
    return divide_up(frame->segment_size, frame->block_size) <= MAX_SEGMENT_BLOCKS ||
           FAIL(failure, ST5_ERROR_ARGUMENT,
                "a segment holds at most %u blocks, which is %u bytes here", MAX_SEGMENT_BLOCKS,
                MAX_SEGMENT_BLOCKS * frame->block_size);
}

segment_header header_for(const encoding *encoding, u32 length)
{
    return open_segment(&encoding->settings, &encoding->frame, length);
}

segment_header bare_header_for(const encoding *encoding, u32 length)
{
    segment_header header = header_for(encoding, length);
    header.block_size = header.body_size = length;
    return header;
}

u32 read_bare_index(const u8 *side)
{
    return get_u32(side);
}

u32 write_bare_side(const encoding *encoding, u32 length, u64 index, u8 side[MAX_BARE_SIDE_BYTES])
{
    const recipe sort = header_for(encoding, length).recipe;
    const u32 order = named_order(&encoding->settings);
    const u64 lowest = length > 0 && sort == BWT_STAGE;
    put_u32(side, (u32)index);
    side[sizeof(u32)] = (u8)((order ? order : 5) - 1);
    return index - lowest < max_u32(length, 1) ? sizeof(u32) + (sort == SCHINDLER_STAGE) : 0;
}
