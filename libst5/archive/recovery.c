#include "archive/recovery.h"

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
static bool scan(const recovery *recovery, u64 start, u64 end, bool of_this_frame, record *found,
                 failure *failure)
{
    const source *source = recovery->source;
    u8 window[WINDOW_BYTES + SEGMENT_HEADER_BYTES];
    end = min_u64(end, source->size);
    for (; start < end; start += WINDOW_BYTES) {
        const size_t starts = min_u64(WINDOW_BYTES, end - start);
        const size_t size = min_u64(starts + SEGMENT_HEADER_BYTES, source->size - start);
        if (!read_piece(source, (piece){start, size, NULL}, window, failure))
            return false;
        for (size_t i = 0; i < starts; i++)
            if (parse_record(window + i, size - i, start + i, found) &&
                (!of_this_frame || found->frame_start == recovery->frame_start))
                return true;
    }
    found->tag = 0;
    return true;
}

/* Lost bytes can pull the next record into what the last header claims as its payload. But an
 * intact stored payload may be an archive itself, and must not be searched. */
static bool find_search_start(const recovery *recovery, u64 *start, failure *failure)
{
    const segment_header *last = &recovery->last;
    const size_t size = payload_size(last);
    *start = recovery->source->position - size;
    if (size == 0 || !is_stored(last->recipe))
        return true;
    region payload = {0};
    if (region_reserve(&payload, size, failure) &&
        read_piece(recovery->source, (piece){*start, size, NULL}, payload.bytes, failure) &&
        hash_bytes(payload.bytes, size) == last->content_hash)
        *start += size;
    region_free(&payload);
    return !has_failed(failure);
}

/* For the same reason, a later record of this frame beats an earlier stranger. The search for one
 * has a budget, so that hostile input cannot make it quadratic. */
static bool find_record(recovery *recovery, record *found, failure *failure)
{
    const source *source = recovery->source;
    u64 start = source->position;
    if (!scan(recovery, start, start + 1, false, found, failure))
        return false;
    if (found->tag)
        return true;
    const u64 index_end = start + trailer_bytes(MAX_FRAME_SEGMENTS);
    u8 tag[TAG_BYTES] = {0};
    if (start + sizeof tag <= source->size &&
        !read_piece(source, (piece){start, sizeof tag, NULL}, tag, failure))
        return false;
    if (get_u32(tag) == INDEX_TAG && !scan(recovery, start, index_end, false, found, failure))
        return false;
    if (found->tag)
        return true;
    if (!find_search_start(recovery, &start, failure) ||
        !scan(recovery, start, source->size, false, found, failure))
        return false;
    if (!found->tag || found->frame_start == recovery->frame_start ||
        recovery->looked_ahead > 16 * source->size)
        return true;
    record kin;
    const u64 end = min_u64(source->size, found->position + 2 * (u64)MAX_SEGMENT_BYTES);
    if (!scan(recovery, found->position, end, true, &kin, failure))
        return false;
    recovery->looked_ahead += (kin.tag ? kin.position : end) - found->position;
    *found = kin.tag ? kin : *found;
    return true;
}

static void start_frame(recovery *recovery, const record *found)
{
    /* A frame without its end, or bytes that belong to no frame, may hide lost content. */
    recovery->has_unknown_loss |=
        recovery->is_in_frame ||
        (found->tag == FRAME_TAG && found->position != recovery->frame_start);
    recovery->is_in_frame = true;
    recovery->frame_offset = 0;
}

static void accept_segment(recovery *recovery, const record *found)
{
    const segment_header *header = &found->segment;
    const u64 end = found->position + segment_span(header);
    const bool is_whole = end <= recovery->source->size;
    recovery->source->position = found->position + SEGMENT_HEADER_BYTES;
    if (!recovery->is_in_frame || (header->offset == 0 && recovery->frame_offset > 0 &&
                                   found->position >= recovery->frame_start + header->position +
                                                          segment_span(header) + trailer_bytes(1)))
        start_frame(recovery, found);
    recovery->frame_start = found->frame_start;
    if (is_whole)
        recovery->last = *header;
    if (header->offset < recovery->frame_offset) {
        recovery->source->position = is_whole ? end : recovery->source->position;
        return;
    }
    recovery->gap = header->offset - recovery->frame_offset + (is_whole ? 0 : header->length);
    recovery->frame_offset = header->offset + header->length;
    recovery->is_waiting = is_whole;
    recovery->waiting = *header;
}

static void accept_record(recovery *recovery, const record *found)
{
    recovery->has_records = true;
    recovery->last = (segment_header){0};
    if (found->tag == SEGMENT_TAG) {
        accept_segment(recovery, found);
        return;
    }
    if (found->tag == FRAME_TAG || !recovery->is_in_frame)
        start_frame(recovery, found);
    if (found->tag == FRAME_TAG) {
        recovery->frame_start = found->position;
        recovery->source->position = found->position + FRAME_HEADER_BYTES;
        return;
    }
    const u64 total = found->marker.content_size;
    recovery->gap = total - min_u64(total, recovery->frame_offset);
    recovery->has_unknown_loss |= total < recovery->frame_offset;
    recovery->is_in_frame = false;
    recovery->frame_start = recovery->source->position = found->position + END_MARKER_BYTES;
}

/* Returns false when there is nothing more, or on failure. */
static bool advance(recovery *recovery, failure *failure)
{
    source *source = recovery->source;
    record found;
    if (!find_record(recovery, &found, failure))
        return false;
    if (found.tag) {
        accept_record(recovery, &found);
        return true;
    }
    if (!recovery->has_records) {
        u8 start[TAG_BYTES];
        const size_t size = min_u64(sizeof start, source->size);
        if (read_piece(source, (piece){0, size, NULL}, start, failure))
            record_foreign_format(start, size, failure);
        return false;
    }
    recovery->has_unknown_loss = recovery->is_in_frame || recovery->frame_start != source->size;
    recovery->is_in_frame = false;
    recovery->last = (segment_header){0};
    recovery->frame_start = source->position = source->size;
    return recovery->has_unknown_loss;
}

bool recover_segment(recovery *recovery, segment_entry *entry, failure *failure)
{
    while (!recovery->has_unknown_loss && !recovery->gap && !recovery->is_waiting)
        if (!advance(recovery, failure))
            return false;
    *entry = (segment_entry){.content_offset = recovery->content_size, .is_lost = true};
    if (recovery->has_unknown_loss) {
        recovery->has_unknown_loss = false;
    } else if (recovery->gap) {
        entry->header.length = (u32)min_u64(recovery->gap, LOST_PIECE_BYTES);
        recovery->gap -= entry->header.length;
    } else {
        entry->header = recovery->waiting;
        entry->is_lost = false;
        recovery->is_waiting = false;
    }
    recovery->content_size += entry->header.length;
    return true;
}

bool has_sound_structure(source *source, failure *failure)
{
    frame_reader strict = {.source = source};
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
