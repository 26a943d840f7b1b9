#include "archive/frame_writer.h"

static bool append(frame_writer *writer, const u8 *bytes, size_t size, failure *failure)
{
    writer->size += size;
    return write_sink(writer->sink, writer->size - size, bytes, size, failure);
}

static bool enter_frame(frame_writer *writer, failure *failure)
{
    if (writer->is_in_frame)
        return true;
    u8 bytes[FRAME_HEADER_BYTES];
    write_frame_header(bytes, &writer->header);
    writer->is_in_frame = true;
    return begin_frame(&writer->frame, &writer->header, failure) &&
           append(writer, bytes, sizeof bytes, failure);
}

bool finish_frames(frame_writer *writer, failure *failure)
{
    if (!enter_frame(writer, failure))
        return false;
    writer->is_in_frame = false;
    return append(writer, end_frame(&writer->frame), trailer_bytes(writer->frame.segment_count),
                  failure);
}

bool place_segment(frame_writer *writer, segment_header *header, u64 *offset, failure *failure)
{
    if (writer->frame.segment_count == MAX_FRAME_SEGMENTS && !finish_frames(writer, failure))
        return false;
    if (!enter_frame(writer, failure))
        return false;
    header->offset = writer->frame.content_size;
    header->position = writer->frame.size;
    add_segment(&writer->frame, header);
    *offset = writer->size;
    writer->size += segment_span(header);
    return has_room(writer->sink, writer->size, failure);
}
