#include "format/frame.h"

#include "base/list.h"

static u8 *trailer_of(frame_state *frame)
{
    return frame->trailer.bytes ? frame->trailer.bytes : frame->short_trailer;
}

static size_t index_size(const frame_state *frame)
{
    return TAG_BYTES + (size_t)entry_bytes(frame->header.version) * frame->segment_count;
}

void begin_frame(frame_state *frame, const frame_header *header)
{
    u8 bytes[FRAME_HEADER_BYTES];
    write_frame_header(bytes, header);
    *frame = (frame_state){.header = *header,
                           .size = sizeof bytes,
                           .chain = extend_chain(0, bytes, sizeof bytes),
                           .link = record_check(bytes, sizeof bytes),
                           .trailer = frame->trailer};
    put_u32(trailer_of(frame), INDEX_TAG);
}

bool add_segment(frame_state *frame, const segment_header *header, failure *failure)
{
    const size_t used = index_size(frame);
    const size_t needed = used + sizeof(index_entry) + MAX_END_MARKER_BYTES;
    if (needed > sizeof frame->short_trailer &&
        !grow_region(&frame->trailer, needed, trailer_of(frame), used, failure))
        return false;
    u8 bytes[SEGMENT_HEADER_BYTES];
    write_segment_header(bytes, header);
    frame->link = record_check(bytes, sizeof bytes);
    frame->chain = extend_chain(frame->chain, bytes, sizeof bytes);
    const index_entry entry = {segment_span(header), header->length, frame->link};
    memcpy(trailer_of(frame) + used, &entry, entry_bytes(frame->header.version));
    frame->segment_count++;
    frame->content_size += entry.length;
    frame->size += entry.span;
    return true;
}

const u8 *end_frame(frame_state *frame)
{
    const u32 version = frame->header.version;
    u8 *index_end = trailer_of(frame) + index_size(frame);
    write_end_marker(
        index_end,
        &(end_marker){.segment_count = frame->segment_count,
                      .content_size = frame->content_size,
                      .frame_size = frame->size + trailer_bytes(version, frame->segment_count),
                      .chain = frame->chain,
                      .index_check = (u32)hash_bytes(trailer_of(frame), index_size(frame)),
                      .version = version});
    return index_end - index_bytes(version, frame->segment_count);
}

void free_frame(frame_state *frame)
{
    region_free(&frame->trailer);
}

bool is_full(const frame_state *frame)
{
    return frame->segment_count == MAX_FRAME_SEGMENTS ||
           (frame->header.version == 1 &&
            frame->content_size != (u64)frame->segment_count * frame->header.segment_size);
}

static bool is_linked(const frame_state *frame, const segment_header *header)
{
    return header->link == frame->link &&
           (frame->segment_count > 0 || (u32)header->content_hash == frame->header.first_hash);
}

bool continues_frame(const frame_state *frame, const segment_header *header)
{
    return !is_full(frame) && header->version == frame->header.version &&
           (header->version == 1 || is_linked(frame, header)) && header->position == frame->size &&
           header->offset == frame->content_size && header->length <= frame->header.segment_size &&
           header->block_size == frame->header.block_size &&
           (is_stored(header->recipe) || is_coded(header->recipe)) == frame->header.is_compressed;
}
