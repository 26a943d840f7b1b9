#include "archive/frame_writer.h"

static bool append(frame_writer *writer, const u8 *bytes, size_t size, failure *failure)
{
    writer->size += size;
    return write_sink(writer->sink, writer->size - size, bytes, size, failure);
}

static bool enter_frame(frame_writer *writer, u64 first_hash, failure *failure)
{
    if (writer->is_in_frame)
        return true;
    u8 bytes[FRAME_HEADER_BYTES];
    writer->header.first_hash = (u32)first_hash;
    write_frame_header(bytes, &writer->header);
    begin_frame(&writer->frame, &writer->header);
    writer->is_in_frame = true;
    return append(writer, bytes, sizeof bytes, failure);
}

bool finish_frames(frame_writer *writer, failure *failure)
{
    if (!enter_frame(writer, 0, failure))
        return false;
    writer->is_in_frame = false;
    const u32 size = trailer_bytes(writer->header.version, writer->frame.segment_count);
    const bool ok = append(writer, end_frame(&writer->frame), size, failure);
    free_frame(&writer->frame);
    return ok;
}

bool place_segment(frame_writer *writer, segment_header *header, u64 *offset, failure *failure)
{
    frame_state *frame = &writer->frame;
    if ((writer->is_in_frame && is_full(frame) && !finish_frames(writer, failure)) ||
        !enter_frame(writer, header->content_hash, failure))
        return false;
    header->version = frame->header.version;
    header->offset = frame->content_size;
    header->position = frame->size;
    header->link = frame->link;
    if (!add_segment(frame, header, failure))
        return false;
    *offset = writer->size;
    writer->size += segment_span(header);
    return has_room(writer->sink, writer->size, failure);
}
