#include "archive/frame_reader.h"

#include <inttypes.h>

#define SAMPLED_FRAMES 16U
#define USUAL_PADDING_BYTES MIB

/* Returns false at a proper end of the input, or on failure. */
static bool enter_frame(frame_reader *reader, failure *failure)
{
    frame_header header;
    /* Tapes, and tools made for them, fill their last record with zeros. A frame may follow. */
    if ((reader->has_begun && !skip_zeros(reader->source, failure)) ||
        !read_frame_header(reader->source, reader->has_begun, &header, failure))
        return false;
    begin_frame(&reader->frame, &header);
    reader->is_in_frame = reader->has_begun = true;
    reader->owned_segments = MAX_FRAME_SEGMENTS;
    return true;
}

/* A source that is starved loses nothing, since a record is read only once all of it is there. */
static bool leave_frame(frame_reader *reader, u32 tag, failure *failure)
{
    const u8 *expected = end_frame(&reader->frame);
    const size_t size = trailer_bytes(reader->frame.header.version, reader->frame.segment_count);
    if (!has_arrived(reader->source, size, failure))
        return false;
    bool is_same = tag == get_u32(expected);
    u8 found[4 * KIB];
    for (size_t done = 0; is_same && done < size; done += sizeof found) {
        const size_t part = min_u64(sizeof found, size - done);
        if (!read_source(reader->source, found, part, failure))
            return false;
        is_same = memcmp(found, expected + done, part) == 0;
    }
    reader->is_in_frame = false;
    return is_same || FAIL(failure, ST5_ERROR_CORRUPT,
                           "the index or the end marker does not match the segments");
}

/* After format 1, the frame header vouches for the first segment, which spares small frames the
 * precheck. */
static bool check_owner(frame_reader *reader, failure *failure)
{
    const frame_state *frame = &reader->frame;
    const source *source = reader->source;
    if (can_seek(source) && !reader->skips_precheck &&
        frame->segment_count == (frame->header.version == 1 ? 0 : 1) &&
        !count_owned_segments(source, source->position - SEGMENT_HEADER_BYTES - frame->size,
                              &frame->header, &reader->owned_segments, failure))
        return false;
    return frame->segment_count < reader->owned_segments ||
           FAIL(failure, ST5_ERROR_CORRUPT,
                "a segment from offset %" PRIu64 " on does not belong to its frame",
                reader->content_size);
}

static found_record follow_frames(frame_reader *reader, segment_header *header, failure *failure)
{
    u8 bytes[SEGMENT_HEADER_BYTES];
    if ((!reader->is_in_frame && !enter_frame(reader, failure)) ||
        !peek_source(reader->source, bytes, TAG_BYTES, failure))
        return FOUND_NOTHING;
    const u32 tag = get_u32(bytes);
    if (tag == INDEX_TAG || format_of_end(tag) > 1)
        return leave_frame(reader, tag, failure) ? FOUND_FRAME_END : FOUND_NOTHING;
    const bool ok = read_source(reader->source, bytes, sizeof bytes, failure) &&
                    parse_segment_header(bytes, header, failure) &&
                    (continues_frame(&reader->frame, header) ||
                     FAIL(failure, ST5_ERROR_CORRUPT,
                          "the segment for offset %" PRIu64 " is missing or out of order",
                          reader->content_size)) &&
                    check_owner(reader, failure) && add_segment(&reader->frame, header, failure);
    return ok ? FOUND_SEGMENT : FOUND_NOTHING;
}

static found_record follow_index(frame_reader *reader, segment_header *header, failure *failure)
{
    source *source = reader->source;
    archive_index *own = &reader->own_index;
    source->position = source->size;
    if (reader->next_place == own->segments.count && own->frames.count > 0) {
        reader->next_place = own->segments.count = 0;
        (void)load_index(own, source, own->frames_offset, own->frames_offset, failure);
    }
    if (has_failed(failure) || reader->next_place == reader->index->segments.count)
        return FOUND_NOTHING;
    const segment_place *place = place_of(reader->index, reader->next_place++);
    source->position = place->position + SEGMENT_HEADER_BYTES;
    return read_listed_header(source, place, header, failure) ? FOUND_SEGMENT : FOUND_NOTHING;
}

found_record read_record(frame_reader *reader, segment_header *header, failure *failure)
{
    source *source = reader->source;
    if (source->position < reader->payload_end)
        skip_source(source, reader->payload_end - source->position);
    const found_record found =
        (reader->index ? follow_index : follow_frames)(reader, header, failure);
    if (found == FOUND_SEGMENT) {
        reader->content_size += header->length;
        reader->payload_end = source->position + payload_size(header);
    }
    return found;
}

void free_reader(frame_reader *reader)
{
    free_frame(&reader->frame);
    free_index(&reader->own_index);
}

bool seek_reader(frame_reader *reader, u64 offset, failure *failure)
{
    if (!reader->index && !load_index(&reader->own_index, reader->source, offset, offset, failure))
        return false;
    const archive_index *index = reader->index = reader->index ? reader->index : &reader->own_index;
    const size_t first = reader->next_place = find_segment(index, offset);
    const segment_place *place = first < index->segments.count ? place_of(index, first) : NULL;
    reader->has_begun = true;
    reader->content_size = place ? place->content_offset : index->content_size;
    reader->source->position = place ? place->position : reader->source->size;
    return true;
}

bool finish_range(frame_reader *reader, failure *failure)
{
    const frame_state *frame = &reader->frame;
    segment_header header;
    if (!reader->is_in_frame || (frame->header.version != 1 && frame->segment_count < 2))
        return true;
    while (read_record(reader, &header, failure) == FOUND_SEGMENT && frame->header.version == 1)
        continue;
    return !has_failed(failure);
}

/* The last few frames stand for all of them. */
u64 guess_remaining_content(const source *source)
{
    end_marker marker;
    u64 end = source->size;
    u64 archive = 0;
    u64 content = 0;
    for (u32 frames = 0;
         can_seek(source) && frames < SAMPLED_FRAMES &&
         find_marker(source, end - min_u64(end, USUAL_PADDING_BYTES), &end, &marker, &(failure){0});
         frames++, end -= marker.frame_size) {
        archive += marker.frame_size;
        content += marker.content_size;
    }
    if (content == 0)
        return UINT64_MAX;
    const double left = (double)bytes_after(source, source->position);
    const double guess = left * (double)content / (double)archive;
    return guess < 0x1p62 ? (u64)guess : UINT64_MAX;
}
