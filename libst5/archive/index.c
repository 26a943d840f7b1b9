#include "archive/index.h"

#include "format/frame.h"

#include <inttypes.h>

static frame_place *frame_at(const archive_index *index, size_t number)
{
    return (frame_place *)index->frames.room.bytes + number;
}

static bool refuse_index(failure *failure)
{
    return FAIL(failure, ST5_ERROR_CORRUPT, "the index does not match the segments");
}

/* Frames link backwards only, so they are listed last first, and then turned round. */
static bool list_frames(archive_index *index, const source *source, failure *failure)
{
    end_marker marker;
    for (u64 end = source->size; end > 0; end -= marker.frame_size) {
        if (!find_marker(source, 0, &end, &marker, failure))
            return false;
        if (__builtin_add_overflow(index->content_size, marker.content_size, &index->content_size))
            return refuse_index(failure);
        if (!append_item(&index->frames,
                         &(frame_place){end - marker.frame_size, end, index->content_size},
                         sizeof(frame_place), failure))
            return false;
    }
    for (size_t low = 0, high = index->frames.count; low < high--; low++) {
        const frame_place first = *frame_at(index, high);
        const frame_place last = *frame_at(index, low);
        *frame_at(index, low) =
            (frame_place){first.start, first.end, index->content_size - first.content_offset};
        *frame_at(index, high) =
            (frame_place){last.start, last.end, index->content_size - last.content_offset};
    }
    return true;
}

static bool add_place(archive_index *index, segment_place *next, index_entry entry,
                      failure *failure)
{
    next->entry = entry;
    if (!append_item(&index->segments, next, sizeof *next, failure))
        return false;
    next->position += entry.span;
    next->content_offset += entry.length;
    next->frame_offset += entry.length;
    index->largest_segment = max_u32(index->largest_segment, entry.length);
    return true;
}

/* Without checks in the index, only all the headers together show that each belongs here. */
static bool load_headers(archive_index *index, const source *source, frame_state *frame,
                         segment_place next, u64 end, const end_marker *marker, failure *failure)
{
    while (frame->segment_count < marker->segment_count) {
        segment_header header;
        u32 check;
        if (!read_header_at(source, next.position, &header, &check, failure))
            return false;
        if (!continues_frame(frame, &header))
            return refuse_index(failure);
        if (!add_segment(frame, &header, failure) ||
            !add_place(index, &next, (index_entry){segment_span(&header), header.length, check},
                       failure))
            return false;
    }
    u8 found[MAX_END_MARKER_BYTES];
    const u32 size = end_marker_bytes(marker->version);
    const u8 *expected = end_frame(frame) + index_bytes(marker->version, marker->segment_count);
    return read_bytes_at(source, end - size, found, size, failure) &&
           (memcmp(found, expected, size) == 0 || refuse_index(failure));
}

static bool load_entries(archive_index *index, const source *source, const frame_header *frame,
                         segment_place next, u64 end, const end_marker *marker, failure *failure)
{
    region room = {0};
    const index_entry *entries = read_index(source, end, marker, &room, failure);
    bool ok = entries != NULL;
    for (u32 i = 0; ok && i < marker->segment_count; i++)
        ok = entries[i].length > 0 && entries[i].length <= frame->segment_size
                 ? add_place(index, &next, entries[i], failure)
                 : refuse_index(failure);
    region_free(&room);
    return ok && ((next.frame_offset == marker->content_size &&
                   next.position + trailer_bytes(marker->version, marker->segment_count) == end) ||
                  refuse_index(failure));
}

bool load_frame(archive_index *index, const source *source, failure *failure)
{
    const frame_place place = *frame_at(index, index->next_frame++);
    u8 bytes[FRAME_HEADER_BYTES];
    frame_header header;
    end_marker marker;
    if (!read_marker_before(source, place.end, &marker, failure) ||
        !read_bytes_at(source, place.end - marker.frame_size, bytes, sizeof bytes, failure) ||
        !parse_frame_header(bytes, &header, failure))
        return false;
    if (header.version != marker.version)
        return refuse_index(failure);
    const segment_place first = {.position = place.end - marker.frame_size + sizeof bytes,
                                 .content_offset = place.content_offset};
    if (marker.version == 2 && index_bytes(marker.version, marker.segment_count))
        return load_entries(index, source, &header, first, place.end, &marker, failure);
    frame_state frame = {0};
    begin_frame(&frame, &header);
    const bool ok = load_headers(index, source, &frame, first, place.end, &marker, failure);
    free_frame(&frame);
    return ok;
}

static bool read_last_header(const source *source, u64 end, const end_marker *marker,
                             segment_header *header, failure *failure)
{
    const u64 index_end = end - end_marker_bytes(marker->version);
    const u32 size = index_bytes(marker->version, marker->segment_count);
    u64 position = end - marker->frame_size + FRAME_HEADER_BYTES;
    u32 span;
    u32 check;
    if (size) {
        if (!read_bytes_at(source, index_end - entry_bytes(marker->version), &span, sizeof span,
                           failure))
            return false;
        position = index_end - size - span;
    }
    return read_header_at(source, position, header, &check, failure);
}

/* A false length would shift all that follows, so the frame's last header must confirm it. If that
 * one is damaged, or there is none, the frame has to load. */
static bool confirm_length(archive_index *index, const source *source, size_t number,
                           failure *failure)
{
    const u64 end = frame_at(index, number)->end;
    struct failure met = {0};
    end_marker marker;
    segment_header last;
    if (!read_marker_before(source, end, &marker, failure))
        return false;
    if (marker.segment_count > 0 && read_last_header(source, end, &marker, &last, &met))
        return last.offset + last.length == marker.content_size || refuse_index(failure);
    archive_index alone = {.frames = index->frames, .next_frame = number};
    const bool ok = excuse_damage(&met, failure) && load_frame(&alone, source, failure);
    free_list(&alone.segments);
    return ok;
}

static u64 content_end(const archive_index *index, size_t frame)
{
    return frame + 1 < index->frames.count ? frame_at(index, frame + 1)->content_offset
                                           : index->content_size;
}

static bool check_start(const source *source, failure *failure)
{
    u8 bytes[FRAME_HEADER_BYTES];
    const size_t size = min_u64(sizeof bytes, source->size);
    frame_header header;
    return read_bytes_at(source, 0, bytes, size, failure) &&
           parse_frame_start(bytes, size, &header, failure);
}

bool check_ends(const source *source, bool *is_one_frame, failure *failure)
{
    u64 end = source->size;
    end_marker marker;
    if (!check_start(source, failure))
        return false;
    if (find_marker(source, 0, &end, &marker, failure))
        *is_one_frame = marker.frame_size == end;
    /* Callers can still read a cut file's start as a stream, so tell that from a false index. */
    else if (is_damage(failure))
        failure->status = ST5_ERROR_TRUNCATED;
    return !has_failed(failure);
}

bool open_index(archive_index *index, const source *source, u64 offset, failure *failure)
{
    if (!check_start(source, failure) || !list_frames(index, source, failure))
        return false;
    while (index->next_frame < index->frames.count &&
           content_end(index, index->next_frame) <= offset)
        if (!confirm_length(index, source, index->next_frame++, failure))
            return false;
    return true;
}

bool load_whole_index(archive_index *index, const source *source, failure *failure)
{
    if (!open_index(index, source, UINT64_MAX, failure))
        return false;
    for (index->next_frame = 0; index->next_frame < index->frames.count;)
        if (!load_frame(index, source, failure))
            return false;
    return true;
}

void free_index(archive_index *index)
{
    free_list(&index->frames);
    free_list(&index->segments);
}

size_t find_segment(const archive_index *index, u64 offset)
{
    size_t low = 0;
    for (size_t high = index->segments.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const segment_place *place = place_of(index, middle);
        if (place->content_offset + place->entry.length <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

u64 find_frame_start(const archive_index *index, const segment_place *place)
{
    size_t low = 0;
    for (size_t high = index->frames.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (frame_at(index, middle)->end <= place->position)
            low = middle + 1;
        else
            high = middle;
    }
    return frame_at(index, low)->start;
}

bool read_listed_header(const source *source, const segment_place *place, segment_header *header,
                        failure *failure)
{
    u32 check;
    return read_header_at(source, place->position, header, &check, failure) &&
           ((check == place->entry.check && segment_span(header) == place->entry.span &&
             header->length == place->entry.length && header->offset == place->frame_offset) ||
            FAIL(failure, ST5_ERROR_CORRUPT,
                 "the segment for offset %" PRIu64 " is not the one that the index lists",
                 place->content_offset));
}
