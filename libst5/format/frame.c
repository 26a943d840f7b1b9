#include "format/frame.h"

static u8 *index_end(const frame_state *frame)
{
    return (u8 *)frame->trailer.bytes + TAG_BYTES + sizeof(u32) * frame->segment_count;
}

bool begin_frame(frame_state *frame, const frame_header *header, failure *failure)
{
    u8 bytes[FRAME_HEADER_BYTES];
    write_frame_header(bytes, header);
    *frame = (frame_state){.header = *header,
                           .size = sizeof bytes,
                           .chain = extend_chain(0, bytes, sizeof bytes),
                           .trailer = frame->trailer};
    if (!region_reserve(&frame->trailer, trailer_bytes(MAX_FRAME_SEGMENTS), failure))
        return false;
    put_u32(frame->trailer.bytes, INDEX_TAG);
    return true;
}

void add_segment(frame_state *frame, const segment_header *header)
{
    u8 bytes[SEGMENT_HEADER_BYTES];
    write_segment_header(bytes, header);
    put_u32(index_end(frame), segment_span(header));
    frame->segment_count++;
    frame->content_size += header->length;
    frame->size += segment_span(header);
    frame->chain = extend_chain(frame->chain, bytes, sizeof bytes);
}

const u8 *end_frame(frame_state *frame)
{
    const u64 size = trailer_bytes(frame->segment_count);
    const end_marker marker = {frame->segment_count, frame->content_size, frame->size + size,
                               frame->chain,
                               (u32)hash_bytes(frame->trailer.bytes, size - END_MARKER_BYTES)};
    write_end_marker(index_end(frame), &marker);
    return frame->trailer.bytes;
}

bool continues_frame(const frame_state *frame, const segment_header *header)
{
    return frame->segment_count < MAX_FRAME_SEGMENTS && header->position == frame->size &&
           header->offset == frame->content_size &&
           header->offset == (u64)frame->segment_count * frame->header.segment_size &&
           header->length <= frame->header.segment_size &&
           header->block_size == frame->header.block_size &&
           (is_stored(header->recipe) || is_coded(header->recipe)) == frame->header.is_compressed;
}
