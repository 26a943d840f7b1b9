#include "archive/index.h"

#include "format/frame.h"

#include <inttypes.h>

#define FULL_FRAME_MEMORY (8 * MIB)

typedef struct frame_place {
    u64 start, end; /* in the source */
    end_marker marker;
} frame_place;

static bool refuse_index(failure *failure)
{
    return FAIL(failure, ST5_ERROR_CORRUPT, "the index does not match the segments");
}

static bool check_start(const source *source, failure *failure)
{
    struct source start = *source;
    start.position = 0;
    return read_frame_header(&start, false, &(frame_header){0}, failure);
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

/* No header bounds the number of frames. A list that grows is there twice for a moment. */
static bool may_grow(const archive_index *index, failure *failure)
{
    const u64 need = 2 * (index->frames.count * sizeof(frame_place) +
                          index->segments.count * sizeof(segment_place));
    return need <= max_u64(index->memory_limit, FULL_FRAME_MEMORY) ||
           FAIL(failure, ST5_ERROR_LIMIT, "the index needs more memory than the limit allows");
}

/* Only its end marker gives a frame's size, so frames are found last first. */
static bool list_frames(archive_index *index, const source *source, failure *failure)
{
    for (frame_place frame = {.end = source->size}; frame.end > 0; frame.end = frame.start) {
        if (!find_marker(source, 0, &frame.end, &frame.marker, failure))
            return false;
        frame.start = frame.end - frame.marker.frame_size;
        index->content_size += frame.marker.content_size;
        if (index->content_size < frame.marker.content_size)
            return refuse_index(failure);
        if (!may_grow(index, failure) ||
            !append_item(&index->frames, &frame, sizeof frame, failure))
            return false;
    }
    return true;
}

static bool add_place(archive_index *index, segment_place *next, index_entry entry,
                      failure *failure)
{
    next->entry = entry;
    if (!may_grow(index, failure) || !append_item(&index->segments, next, sizeof *next, failure))
        return false;
    next->position += entry.span;
    next->content_offset += entry.length;
    next->frame_offset += entry.length;
    index->largest_segment = max_u32(index->largest_segment, entry.length);
    return true;
}

/* Without checks in the index, only all the headers together show that each belongs here. */
static bool load_headers(archive_index *index, const source *source, const frame_place *place,
                         const frame_header *start, segment_place next, failure *failure)
{
    frame_state frame = {0};
    bool ok = true;
    begin_frame(&frame, start);
    for (segment_header header; ok && frame.segment_count < place->marker.segment_count;)
        ok = read_header_at(source, next.position, &header, failure) &&
             (continues_frame(&frame, &header) || refuse_index(failure)) &&
             add_segment(&frame, &header, failure) &&
             add_place(index, &next,
                       (index_entry){segment_span(&header), header.length, frame.link}, failure);
    u8 found[MAX_END_MARKER_BYTES];
    const u32 size = end_marker_bytes(place->marker.version);
    ok = ok && read_bytes_at(source, place->end - size, found, size, failure) &&
         (memcmp(found, end_frame(&frame) + index_size_of(&place->marker), size) == 0 ||
          refuse_index(failure));
    free_frame(&frame);
    return ok;
}

static bool load_entries(archive_index *index, const source *source, const frame_place *place,
                         const frame_header *start, segment_place next, failure *failure)
{
    const end_marker *marker = &place->marker;
    region room = {0};
    const index_entry *entries = read_index(source, place->end, marker, &room, failure);
    bool ok = entries != NULL;
    for (u32 i = 0; ok && i < marker->segment_count; i++)
        ok = entries[i].length > 0 && entries[i].length <= start->segment_size
                 ? add_place(index, &next, entries[i], failure)
                 : refuse_index(failure);
    region_free(&room);
    return ok &&
           ((next.frame_offset == marker->content_size &&
             next.position + trailer_bytes(marker->version, marker->segment_count) == place->end) ||
            refuse_index(failure));
}

static bool load_frame(archive_index *index, const source *source, const frame_place *place,
                       u64 content_offset, failure *failure)
{
    u8 bytes[FRAME_HEADER_BYTES];
    frame_header header;
    if (!read_bytes_at(source, place->start, bytes, sizeof bytes, failure) ||
        !parse_frame_header(bytes, &header, failure))
        return false;
    if (header.version != place->marker.version)
        return refuse_index(failure);
    const segment_place first = {place->start + sizeof bytes, place->start, content_offset, 0, {0}};
    return (has_checks_in_index(&place->marker) ? load_entries : load_headers)(
        index, source, place, &header, first, failure);
}

static bool read_last_header(const source *source, const frame_place *place, segment_header *header,
                             failure *failure)
{
    const u32 version = place->marker.version;
    const u64 index_end = place->end - end_marker_bytes(version);
    const u32 size = index_size_of(&place->marker);
    u32 span = 0;
    if (size &&
        !read_bytes_at(source, index_end - entry_bytes(version), &span, sizeof span, failure))
        return false;
    const u64 position = size ? index_end - size - span : place->start + FRAME_HEADER_BYTES;
    return read_header_at(source, position, header, failure);
}

/* A false length would shift all that follows, so the frame's last header must confirm it. If
 * that one is damaged, or there is none, the frame has to load. */
static bool confirm_length(const source *source, const frame_place *place, failure *failure)
{
    struct failure met = {0};
    segment_header last;
    if (place->marker.segment_count > 0 && read_last_header(source, place, &last, &met))
        return last.offset + last.length == place->marker.content_size || refuse_index(failure);
    archive_index alone = {0};
    const bool ok = excuse_damage(&met, failure) && load_frame(&alone, source, place, 0, failure);
    free_index(&alone);
    return ok;
}

bool load_index(archive_index *index, const source *source, u64 first, u64 last, failure *failure)
{
    list *frames = &index->frames;
    bool ok =
        frames->count > 0 || (check_start(source, failure) && list_frames(index, source, failure));
    while (ok && frames->count > 0 && index->frames_offset <= last) {
        const frame_place *place = (const frame_place *)frames->room.bytes + --frames->count;
        const u64 start = index->frames_offset;
        const u64 next = index->frames_offset += place->marker.content_size;
        ok = (next > last || confirm_length(source, place, failure)) &&
             (next <= first || load_frame(index, source, place, start, failure));
    }
    return ok;
}

void free_index(archive_index *index)
{
    free_list(&index->frames);
    free_list(&index->segments);
    *index = (archive_index){0};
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

bool read_listed_header(const source *source, const segment_place *place, segment_header *header,
                        failure *failure)
{
    u8 bytes[SEGMENT_HEADER_BYTES];
    return read_bytes_at(source, place->position, bytes, sizeof bytes, failure) &&
           parse_segment_header(bytes, header, failure) &&
           ((record_check(bytes, sizeof bytes) == place->entry.check &&
             segment_span(header) == place->entry.span && header->length == place->entry.length &&
             header->offset == place->frame_offset) ||
            FAIL(failure, ST5_ERROR_CORRUPT,
                 "the segment for offset %" PRIu64 " is not the one that the index lists",
                 place->content_offset));
}

static void compare_with_trailer(const source *source, u64 start, frame_state *frame, u32 *owned,
                                 failure *failure)
{
    const u64 end =
        start + frame->size + trailer_bytes(frame->header.version, frame->segment_count);
    end_marker marker;
    if (!read_marker_before(source, end, &marker, failure) ||
        marker.version != frame->header.version || marker.segment_count != frame->segment_count)
        return;
    if (marker.version == 1 && marker.chain != frame->chain)
        *owned = 0;
    region room = {0};
    const index_entry *listed =
        has_checks_in_index(&marker) ? read_index(source, end, &marker, &room, failure) : NULL;
    const index_entry *found = (const void *)(end_frame(frame) + TAG_BYTES);
    for (u32 i = 0; listed && i < min_u32(marker.segment_count, *owned); i++)
        if (listed[i].check != found[i].check)
            *owned = i;
    region_free(&room);
}

bool count_owned_segments(const source *source, u64 start, const frame_header *header, u32 *owned,
                          failure *failure)
{
    struct failure met = {0};
    frame_state frame = {0};
    segment_header next;
    *owned = MAX_FRAME_SEGMENTS;
    begin_frame(&frame, header);
    /* Follows headers whether or not they fit together, since a foreign one may have any size. */
    while (frame.segment_count < MAX_FRAME_SEGMENTS &&
           read_header_at(source, start + frame.size, &next, &met) &&
           add_segment(&frame, &next, failure)) {
    }
    /* The frame reader will refuse a bad header in its turn, after the segments before it. */
    if (is_damage(&met) || met.status == ST5_ERROR_UNSUPPORTED || met.status == ST5_ERROR_LIMIT)
        clear_failure(&met);
    if (!has_failed(&met) && !has_failed(failure))
        compare_with_trailer(source, start, &frame, owned, &met);
    free_frame(&frame);
    return excuse_damage(&met, failure);
}
