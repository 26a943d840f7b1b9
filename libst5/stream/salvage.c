#include "stream/salvage.h"

#define WINDOW_BYTES (16 * KIB)
#define LOST_PIECE_BYTES (16 * MIB)
#define MAX_FRAME_CONTENT ((u64)MAX_FRAME_SEGMENTS * MAX_SEGMENT_BYTES)

typedef struct record {
    u32 tag; /* 0 if there is none */
    u64 position;
    u64 frame_start; /* that it implies; it wraps below 0 if the frame's start is cut off */
    segment_header segment;
    end_marker marker;
} record;

static bool parse_record(const u8 *bytes, size_t size, u64 position, record *found)
{
    const u32 tag = size >= FRAME_HEADER_BYTES ? get_u32(bytes) : 0;
    if (tag != FRAME_TAG && tag != SEGMENT_TAG && tag != END_TAG)
        return false;
    failure ignored = {0};
    frame_header frame;
    *found = (record){.tag = tag, .position = position, .frame_start = position};
    if (tag == FRAME_TAG)
        return parse_frame_header(bytes, &frame, &ignored);
    if (size < (tag == END_TAG ? END_MARKER_BYTES : SEGMENT_HEADER_BYTES))
        return false;
    if (tag == END_TAG) {
        const bool is_valid = parse_end_marker(bytes, &found->marker, &ignored);
        found->frame_start += END_MARKER_BYTES - found->marker.frame_size;
        return is_valid;
    }
    const bool is_valid = parse_segment_header(bytes, &found->segment, &ignored);
    found->frame_start -= found->segment.position;
    return is_valid && found->segment.offset < MAX_FRAME_CONTENT;
}

/* The first record that starts in [start, end), and, if asked, belongs to the current frame. */
static bool scan(const salvager *salvager, u64 start, u64 end, bool of_this_frame, record *found,
                 failure *failure)
{
    const source *source = salvager->source;
    u8 window[WINDOW_BYTES + SEGMENT_HEADER_BYTES];
    end = min_u64(end, source->size);
    for (; start < end; start += WINDOW_BYTES) {
        const size_t starts = min_u64(WINDOW_BYTES, end - start);
        const size_t size = min_u64(starts + SEGMENT_HEADER_BYTES, source->size - start);
        if (!read_piece(source, (piece){start, size, NULL}, window, failure))
            return false;
        for (size_t i = 0; i < starts; i++)
            if (parse_record(window + i, size - i, start + i, found) &&
                (!of_this_frame || found->frame_start == salvager->frame_start))
                return true;
    }
    found->tag = 0;
    return true;
}

/* Lost bytes can pull the next record into what the last header claims as its payload. But an
 * intact stored payload may be an archive itself, and must not be searched. */
static bool find_search_start(const salvager *salvager, u64 *start, failure *failure)
{
    const segment_header *last = &salvager->last;
    const size_t size = payload_size(last);
    *start = salvager->source->position - size;
    if (size == 0 || last->method != METHOD_STORED)
        return true;
    region payload = {0};
    if (region_reserve(&payload, size, failure) &&
        read_piece(salvager->source, (piece){*start, size, NULL}, payload.bytes, failure) &&
        hash_bytes(payload.bytes, size) == last->content_hash)
        *start += size;
    region_free(&payload);
    return !has_failed(failure);
}

/* For the same reason, a later record of this frame beats an earlier stranger. The search for one
 * has a budget, so that hostile input cannot make it quadratic. */
static bool find_record(salvager *salvager, record *found, failure *failure)
{
    const source *source = salvager->source;
    u64 start = source->position;
    if (!scan(salvager, start, start + 1, false, found, failure))
        return false;
    if (found->tag)
        return true;
    const u64 index_end = start + trailer_bytes(MAX_FRAME_SEGMENTS);
    u8 tag[TAG_BYTES] = {0};
    if (start + sizeof tag <= source->size &&
        !read_piece(source, (piece){start, sizeof tag, NULL}, tag, failure))
        return false;
    if (get_u32(tag) == INDEX_TAG && !scan(salvager, start, index_end, false, found, failure))
        return false;
    if (found->tag)
        return true;
    if (!find_search_start(salvager, &start, failure) ||
        !scan(salvager, start, source->size, false, found, failure))
        return false;
    if (!found->tag || found->frame_start == salvager->frame_start ||
        salvager->looked_ahead > 16 * source->size)
        return true;
    record kin;
    const u64 end = min_u64(source->size, found->position + 2 * (u64)MAX_SEGMENT_BYTES);
    if (!scan(salvager, found->position, end, true, &kin, failure))
        return false;
    salvager->looked_ahead += (kin.tag ? kin.position : end) - found->position;
    *found = kin.tag ? kin : *found;
    return true;
}

static void start_frame(salvager *salvager, const record *found)
{
    /* A frame without its end, or bytes that belong to no frame, may hide lost content. */
    salvager->has_unknown_loss |=
        salvager->is_in_frame ||
        (found->tag == FRAME_TAG && found->position != salvager->frame_start);
    salvager->is_in_frame = true;
    salvager->frame_offset = 0;
}

static void accept_segment(salvager *salvager, const record *found)
{
    const segment_header *header = &found->segment;
    const u64 end = found->position + segment_span(header);
    const bool is_whole = end <= salvager->source->size;
    salvager->source->position = found->position + SEGMENT_HEADER_BYTES;
    if (!salvager->is_in_frame || (header->offset == 0 && salvager->frame_offset > 0 &&
                                   found->position >= salvager->frame_start + header->position +
                                                          segment_span(header) + trailer_bytes(1)))
        start_frame(salvager, found);
    salvager->frame_start = found->frame_start;
    if (is_whole)
        salvager->last = *header;
    if (header->offset < salvager->frame_offset) {
        salvager->source->position = is_whole ? end : salvager->source->position;
        return;
    }
    salvager->gap = header->offset - salvager->frame_offset + (is_whole ? 0 : header->length);
    salvager->frame_offset = header->offset + header->length;
    salvager->is_waiting = is_whole;
    salvager->waiting = *header;
}

static void accept_record(salvager *salvager, const record *found)
{
    salvager->has_records = true;
    salvager->last = (segment_header){0};
    if (found->tag == SEGMENT_TAG) {
        accept_segment(salvager, found);
        return;
    }
    if (found->tag == FRAME_TAG || !salvager->is_in_frame)
        start_frame(salvager, found);
    if (found->tag == FRAME_TAG) {
        salvager->frame_start = found->position;
        salvager->source->position = found->position + FRAME_HEADER_BYTES;
        return;
    }
    const u64 total = found->marker.content_size;
    salvager->gap = total - min_u64(total, salvager->frame_offset);
    salvager->has_unknown_loss |= total < salvager->frame_offset;
    salvager->is_in_frame = false;
    salvager->frame_start = salvager->source->position = found->position + END_MARKER_BYTES;
}

/* Returns false when there is nothing more, or on failure. */
static bool advance(salvager *salvager, failure *failure)
{
    source *source = salvager->source;
    record found;
    if (!find_record(salvager, &found, failure))
        return false;
    if (found.tag) {
        accept_record(salvager, &found);
        return true;
    }
    if (!salvager->has_records) {
        u8 start[TAG_BYTES];
        const size_t size = min_u64(sizeof start, source->size);
        if (read_piece(source, (piece){0, size, NULL}, start, failure))
            record_foreign_format(start, size, failure);
        return false;
    }
    salvager->has_unknown_loss = salvager->is_in_frame || salvager->frame_start != source->size;
    salvager->is_in_frame = false;
    salvager->last = (segment_header){0};
    salvager->frame_start = source->position = source->size;
    return salvager->has_unknown_loss;
}

bool salvage_segment(salvager *salvager, segment_entry *entry, failure *failure)
{
    while (!salvager->has_unknown_loss && !salvager->gap && !salvager->is_waiting)
        if (!advance(salvager, failure))
            return false;
    *entry = (segment_entry){{.method = METHOD_LOST}, salvager->content_size};
    if (salvager->has_unknown_loss) {
        salvager->has_unknown_loss = false;
    } else if (salvager->gap) {
        entry->header.length = (u32)min_u64(salvager->gap, LOST_PIECE_BYTES);
        salvager->gap -= entry->header.length;
    } else {
        entry->header = salvager->waiting;
        salvager->is_waiting = false;
    }
    salvager->content_size += entry->header.length;
    return true;
}

bool has_sound_structure(source *source, failure *failure)
{
    reader strict = {.source = source};
    struct failure found = {0};
    segment_entry entry;
    while (read_segment(&strict, &entry, &found))
        (void)skip_source(source, payload_size(&entry.header), &found);
    free_reader(&strict);
    source->position = 0;
    /* Zeros are no answer to a later format, or to a failure that is not the data's. */
    if (has_failed(&found) && found.status != ST5_ERROR_FORMAT &&
        found.status != ST5_ERROR_CORRUPT && found.status != ST5_ERROR_TRUNCATED)
        *failure = found;
    return !has_failed(&found);
}
