#include "archive/remains.h"

#include <stdlib.h>

/* Room for each segment twice. It bounds the list, whatever the input. */
#define MAX_FOUND_SEGMENTS (2 * MAX_FRAME_SEGMENTS)

static u64 end_of(const found_segment *segment)
{
    return segment->header.offset + segment->header.length;
}

/* Whether another segment has been found for the same content. */
static bool has_rival(const remains *remains, scanner *scanner, const record *found)
{
    if (!can_afford(scanner, remains->segments.count))
        return true;
    for (size_t i = 0; i < remains->segments.count; i++) {
        const found_segment *other = found_at(remains, i);
        if (other->check != found->check && found->segment.offset < end_of(other) &&
            other->header.offset < found->segment.offset + found->segment.length)
            return true;
    }
    return false;
}

/* A gap may have swallowed the end of one frame and the start of the next. */
static bool starts_next_frame(const remains *remains, scanner *scanner, const record *before)
{
    const record *found = &scanner->last;
    if (found->kind == FRAME_RECORD || remains->segments.count == MAX_FOUND_SEGMENTS)
        return true;
    if (!found->follows_gap)
        return false;
    const u64 next_position = position_in_frame(before) + (before->end - before->start);
    const u64 known_end = found->start < before->end ? before->start : before->end;
    return !are_alike(&remains->first, found) ||
           (found->frame_start >= (int64_t)known_end &&
            position_in_frame(found) != next_position) ||
           (found->kind == SEGMENT_RECORD && has_rival(remains, scanner, found));
}

static bool take_record(remains *remains, scanner *scanner, failure *failure)
{
    const record found = scanner->last;
    remains->gaps += found.follows_gap;
    remains->end = found.end;
    if (found.kind == END_RECORD)
        remains->marker = found;
    if (!scan_record(scanner, failure))
        return false;
    const found_segment segment = {found.segment, found.start, found.check, remains->gaps,
                                   scanner->last.start < found.end};
    return found.kind != SEGMENT_RECORD ||
           append_item(&remains->segments, &segment, sizeof segment, failure);
}

static bool may_be_stray(const remains *remains, const record *found)
{
    return found->kind == SEGMENT_RECORD && !found->follows_gap &&
           are_alike(&remains->first, found) &&
           found->segment.offset + found->segment.length <= remains->marker.marker.content_size;
}

/* Segments right after the end marker are this frame's too, unless they have a frame's end. */
static bool take_strays(remains *remains, scanner *scanner, failure *failure)
{
    if (!may_be_stray(remains, &scanner->last))
        return true;
    struct scanner ahead = *scanner;
    size_t count = 0;
    for (; may_be_stray(remains, &ahead.last); count++)
        if (!scan_record(&ahead, failure))
            return false;
    scanner->effort = ahead.effort;
    if (ahead.last.kind != NO_RECORD && ahead.last.kind != FRAME_RECORD)
        return true;
    for (; count > 0 && remains->segments.count < MAX_FOUND_SEGMENTS &&
           may_be_stray(remains, &scanner->last);
         count--)
        if (!take_record(remains, scanner, failure))
            return false;
    return true;
}

static int compare_segments(const void *left, const void *right)
{
    const found_segment *a = left;
    const found_segment *b = right;
    if (a->header.offset != b->header.offset)
        return a->header.offset < b->header.offset ? -1 : 1;
    if (a->is_cut != b->is_cut)
        return a->is_cut - b->is_cut;
    return (a->start > b->start) - (a->start < b->start);
}

typedef struct index_cursor {
    const index_entry *entry, *end;
    u64 offset;
} index_cursor;

/* Ask in the order of the offsets. */
static bool is_listed(index_cursor *cursor, const found_segment *segment)
{
    while (cursor->entry < cursor->end && cursor->offset < segment->header.offset)
        cursor->offset += cursor->entry++->length;
    return cursor->entry < cursor->end && cursor->entry->check == segment->check;
}

/* What lies beyond a gap from all that the index lists may be an earlier frame's, and stays. */
static void keep_listed(remains *remains, const index_entry *entries)
{
    const index_cursor start = {entries, entries + remains->marker.marker.segment_count, 0};
    index_cursor cursor = start;
    u32 gaps = remains->gaps;
    for (size_t i = 0; i < remains->segments.count; i++)
        if (is_listed(&cursor, found_at(remains, i)))
            gaps = min_u32(gaps, found_at(remains, i)->gaps);
    size_t kept = 0;
    cursor = start;
    for (size_t i = 0; i < remains->segments.count; i++) {
        const found_segment segment = *found_at(remains, i);
        remains->is_in_doubt |= segment.gaps < gaps && !is_listed(&cursor, &segment);
        if (segment.gaps < gaps || is_listed(&cursor, &segment))
            *found_at(remains, kept++) = segment;
    }
    remains->segments.count = kept;
}

static bool apply_index(remains *remains, const source *source, failure *failure)
{
    const record *end = &remains->marker;
    if (end->version != 2 || index_bytes(end->version, end->marker.segment_count) == 0 ||
        end->start < index_bytes(end->version, end->marker.segment_count))
        return true;
    region room = {0};
    struct failure met = {0};
    const index_entry *entries =
        read_index(source, end->start + end_marker_bytes(end->version), &end->marker, &room, &met);
    if (entries)
        keep_listed(remains, entries);
    region_free(&room);
    return excuse_damage(&met, failure);
}

static bool next_links_to(const remains *remains, size_t number)
{
    return number + 1 < remains->segments.count &&
           found_at(remains, number + 1)->header.link == found_at(remains, number)->check;
}

/* Keeps one whole segment for each offset, but none that both its neighbours disown. */
static void keep_usable(remains *remains)
{
    bool has_link = remains->first.kind == FRAME_RECORD;
    u32 link = remains->first.check;
    size_t kept = 0;
    u64 found_size = 0;
    for (size_t i = 0; i < remains->segments.count; i++) {
        const found_segment segment = *found_at(remains, i);
        if (segment.header.offset < remains->content_size) {
            remains->is_in_doubt |= segment.check != link;
            continue;
        }
        if (segment.header.version == 2 && segment.header.offset == remains->content_size &&
            has_link && segment.header.link != link) {
            remains->is_in_doubt = true;
            if (!next_links_to(remains, i))
                continue;
        }
        has_link = true;
        link = segment.check;
        remains->content_size = end_of(&segment);
        if (!segment.is_cut) {
            *found_at(remains, kept++) = segment;
            found_size += segment.header.length;
        }
    }
    remains->segments.count = kept;
    const u64 stated_size = remains->marker.marker.content_size;
    remains->is_in_doubt |= !remains->marker.kind || stated_size < remains->content_size;
    remains->content_size = max_u64(remains->content_size, stated_size);
    remains->lost_size = remains->content_size - found_size;
}

/* Format 1 can tell that a segment is foreign only if it has them all, and never which. */
static bool breaks_chain(const remains *remains)
{
    if (remains->first.kind != FRAME_RECORD || remains->marker.version != 1 || remains->lost_size)
        return false;
    u8 bytes[SEGMENT_HEADER_BYTES];
    write_frame_header(bytes, &remains->first.frame);
    u64 chain = extend_chain(0, bytes, FRAME_HEADER_BYTES);
    for (size_t i = 0; i < remains->segments.count; i++) {
        write_segment_header(bytes, &found_at(remains, i)->header);
        chain = extend_chain(chain, bytes, sizeof bytes);
    }
    return chain != remains->marker.marker.chain;
}

bool gather_remains(remains *remains, scanner *scanner, failure *failure)
{
    *remains = (struct remains){.first = scanner->last, .segments.room = remains->segments.room};
    record before;
    do {
        before = scanner->last;
        if (!take_record(remains, scanner, failure))
            return false;
    } while (!remains->marker.kind && scanner->last.kind &&
             !starts_next_frame(remains, scanner, &before));
    if (remains->marker.kind && !take_strays(remains, scanner, failure))
        return false;
    if (remains->segments.count > 1)
        qsort(found_at(remains, 0), remains->segments.count, sizeof(found_segment),
              compare_segments);
    /* Markers may stand back to back, and each claim a large index. */
    if (remains->segments.count > 0 &&
        can_afford(scanner, sizeof(index_entry) * remains->marker.marker.segment_count) &&
        !apply_index(remains, scanner->source, failure))
        return false;
    keep_usable(remains);
    remains->is_in_doubt |= breaks_chain(remains);
    return true;
}
