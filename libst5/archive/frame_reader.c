#include "archive/frame_reader.h"

#include <inttypes.h>

#define SAMPLED_FRAMES 16U

static bool read_exactly(frame_reader *reader, u8 *bytes, size_t size, failure *failure)
{
    size_t got;
    return read_source(reader->source, bytes, size, &got, failure) &&
           (got == size || FAIL(failure, ST5_ERROR_TRUNCATED, "the data ends early"));
}

/* Returns false at a proper end of the input, or on failure. */
static bool enter_frame(frame_reader *reader, failure *failure)
{
    u8 bytes[FRAME_HEADER_BYTES];
    u8 tag[TAG_BYTES];
    size_t got;
    frame_header header;
    put_u32(tag, FRAME_TAG);
    if (!read_source(reader->source, bytes, sizeof bytes, &got, failure) ||
        (got == 0 && reader->frames > 0))
        return false;
    if (memcmp(bytes, tag, min_u64(got, sizeof tag)) != 0) {
        if (reader->frames > 0)
            return FAIL(failure, ST5_ERROR_CORRUPT, "what follows the last frame is not st5 data");
        record_foreign_format(bytes, got, failure);
        return false;
    }
    if (got < sizeof bytes)
        return FAIL(failure, ST5_ERROR_TRUNCATED,
                    got ? "the data ends early" : "the input is empty");
    if (!parse_frame_header(bytes, &header, failure) ||
        !begin_frame(&reader->frame, &header, failure))
        return false;
    reader->is_in_frame = true;
    reader->has_skipped_start = false;
    reader->frames++;
    reader->compressed_frames += header.is_compressed;
    return true;
}

/* The index's tag has been read. */
static bool leave_frame(frame_reader *reader, failure *failure)
{
    const size_t size = trailer_bytes(reader->frame.segment_count);
    u8 *found = region_reserve(&reader->found_trailer, size, failure);
    end_marker marker;
    if (!found || !read_exactly(reader, found + TAG_BYTES, size - TAG_BYTES, failure) ||
        !parse_end_marker(found + size - END_MARKER_BYTES, &marker, failure))
        return false;
    if (reader->has_skipped_start)
        reader->frame.chain = marker.chain;
    reader->is_in_frame = false;
    return memcmp(found + TAG_BYTES, end_frame(&reader->frame) + TAG_BYTES, size - TAG_BYTES) ==
               0 ||
           FAIL(failure, ST5_ERROR_CORRUPT, "the index does not match the segments");
}

static bool read_header(frame_reader *reader, u8 bytes[SEGMENT_HEADER_BYTES], segment_entry *entry,
                        failure *failure)
{
    if (!read_exactly(reader, bytes + TAG_BYTES, SEGMENT_HEADER_BYTES - TAG_BYTES, failure) ||
        !parse_segment_header(bytes, &entry->header, failure))
        return false;
    if (!continues_frame(&reader->frame, &entry->header))
        return FAIL(failure, ST5_ERROR_CORRUPT,
                    "the segment for offset %" PRIu64 " is missing or out of order",
                    reader->content_size);
    add_segment(&reader->frame, &entry->header);
    entry->content_offset = reader->content_size;
    entry->is_lost = false;
    reader->content_size += entry->header.length;
    return true;
}

found_record read_record(frame_reader *reader, segment_entry *entry, failure *failure)
{
    u8 bytes[SEGMENT_HEADER_BYTES];
    if ((!reader->is_in_frame && !enter_frame(reader, failure)) ||
        !read_exactly(reader, bytes, TAG_BYTES, failure))
        return FOUND_NOTHING;
    if (get_u32(bytes) == INDEX_TAG)
        return leave_frame(reader, failure) ? FOUND_FRAME_END : FOUND_NOTHING;
    return read_header(reader, bytes, entry, failure) ? FOUND_SEGMENT : FOUND_NOTHING;
}

bool read_segment(frame_reader *reader, segment_entry *entry, failure *failure)
{
    found_record found;
    do
        found = read_record(reader, entry, failure);
    while (found == FOUND_FRAME_END);
    return found == FOUND_SEGMENT;
}

void free_reader(frame_reader *reader)
{
    region_free(&reader->frame.trailer);
    region_free(&reader->found_trailer);
}

static bool read_marker_before(const source *source, u64 end, end_marker *marker, failure *failure)
{
    u8 bytes[END_MARKER_BYTES];
    if (end < sizeof bytes)
        return FAIL(failure, ST5_ERROR_TRUNCATED, "the data ends early");
    return read_piece(source, (piece){end - sizeof bytes, sizeof bytes, NULL}, bytes, failure) &&
           parse_end_marker(bytes, marker, failure) &&
           (marker->frame_size <= end ||
            FAIL(failure, ST5_ERROR_CORRUPT, "a frame is shorter than its end marker says"));
}

/* Enters the frame that ends at `end`, and passes over the segments before `offset` in it. */
static bool seek_in_frame(frame_reader *reader, u64 end, const end_marker *marker, u64 offset,
                          failure *failure)
{
    frame_state *frame = &reader->frame;
    const u64 size = trailer_bytes(marker->segment_count);
    const piece index = {end - size, size - END_MARKER_BYTES, NULL};
    reader->source->position = end - marker->frame_size;
    if (!enter_frame(reader, failure) ||
        !read_piece(reader->source, index, frame->trailer.bytes, failure))
        return false;
    const u8 *spans = (const u8 *)frame->trailer.bytes + TAG_BYTES;
    if ((u32)hash_bytes(frame->trailer.bytes, index.size) != marker->index_check ||
        units_in(marker->content_size, frame->header.segment_size) != marker->segment_count)
        return FAIL(failure, ST5_ERROR_CORRUPT, "the index is damaged");
    for (; frame->content_size + frame->header.segment_size <= offset; frame->segment_count++) {
        frame->size += get_u32(spans + sizeof(u32) * frame->segment_count);
        frame->content_size += frame->header.segment_size;
    }
    reader->has_skipped_start = true;
    reader->content_size += frame->content_size;
    reader->source->position += frame->size - FRAME_HEADER_BYTES;
    return true;
}

/* Frames link backwards only, so one walk finds the total and a second the frame. */
bool seek_reader(frame_reader *reader, u64 offset, failure *failure)
{
    end_marker marker;
    source *source = reader->source;
    if (!enter_frame(reader, failure))
        return false;
    for (u64 end = source->size; end > 0; end -= marker.frame_size) {
        if (!read_marker_before(source, end, &marker, failure))
            return false;
        reader->content_size += marker.content_size;
    }
    reader->is_in_frame = false;
    source->position = source->size;
    for (u64 end = source->size; offset < reader->content_size; end -= marker.frame_size) {
        if (!read_marker_before(source, end, &marker, failure))
            return false;
        reader->content_size -= marker.content_size;
        if (offset >= reader->content_size)
            return seek_in_frame(reader, end, &marker, offset - reader->content_size, failure);
    }
    return true;
}

/* The last few frames stand for all of them. */
u64 guess_remaining_content(const source *source)
{
    failure ignored = {0};
    end_marker marker;
    u64 archive = 0;
    u64 content = 0;
    for (u32 frames = 0; frames < SAMPLED_FRAMES && can_seek(source) &&
                         read_marker_before(source, source->size - archive, &marker, &ignored);
         frames++) {
        archive += marker.frame_size;
        content += marker.content_size;
    }
    if (content == 0)
        return UINT64_MAX;
    const double left = (double)bytes_after(source, source->position);
    const double guess = left * (double)content / (double)archive;
    return guess < 0x1p62 ? (u64)guess : UINT64_MAX;
}
