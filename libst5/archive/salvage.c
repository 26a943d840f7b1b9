#include "archive/salvage.h"

#include <stdlib.h>

/* Room for each segment twice. It bounds the list, whatever the input. */
#define MAX_FOUND_SEGMENTS (2 * MAX_FRAME_SEGMENTS)

static u64 end_of(const found_segment *segment)
{
    return segment->header.offset + segment->header.length;
}

/* Whether another segment has been found for the same content. */
static bool has_rival(const salvaged_frame *frame, scanner *scanner, const record *found)
{
    if (!can_afford(scanner, frame->segments.count))
        return true;
    for (size_t i = 0; i < frame->segments.count; i++) {
        const found_segment *other = found_at(frame, i);
        if (other->check != found->check && found->segment.offset < end_of(other) &&
            other->header.offset < found->segment.offset + found->segment.length)
            return true;
    }
    return false;
}

/* A gap may have swallowed the end of one frame and the start of the next. */
static bool starts_next_frame(const salvaged_frame *frame, scanner *scanner, const record *before)
{
    const record *found = &scanner->last;
    if (found->kind == FRAME_RECORD || frame->segments.count == MAX_FOUND_SEGMENTS)
        return true;
    if (!found->follows_gap)
        return false;
    const u64 next_position = position_in_frame(before) + (before->end - before->start);
    const u64 known_end = found->start < before->end ? before->start : before->end;
    return !are_alike(&frame->first, found) ||
           (found->frame_start >= (int64_t)known_end &&
            position_in_frame(found) != next_position) ||
           (found->kind == SEGMENT_RECORD && has_rival(frame, scanner, found));
}

static bool take_record(salvaged_frame *frame, scanner *scanner, failure *failure)
{
    const record found = scanner->last;
    frame->gaps += found.follows_gap;
    frame->end = found.end;
    if (found.kind == END_RECORD)
        frame->marker = found;
    if (!scan_record(scanner, failure))
        return false;
    const found_segment segment = {found.segment, found.start, found.check, frame->gaps,
                                   .is_cut = scanner->last.start < found.end};
    return found.kind != SEGMENT_RECORD ||
           append_item(&frame->segments, &segment, sizeof segment, failure);
}

static bool may_be_stray(const salvaged_frame *frame, const record *found)
{
    return found->kind == SEGMENT_RECORD && !found->follows_gap &&
           are_alike(&frame->first, found) &&
           found->segment.offset + found->segment.length <= frame->marker.marker.content_size;
}

/* Segments right after the end marker are this frame's too, unless they have a frame's end. */
static bool take_strays(salvaged_frame *frame, scanner *scanner, failure *failure)
{
    struct scanner ahead = *scanner;
    bool ok = true;
    while (ok && may_be_stray(frame, &ahead.last))
        ok = scan_record(&ahead, failure);
    scanner->effort = ahead.effort;
    while (ok && (ahead.last.kind == NO_RECORD || ahead.last.kind == FRAME_RECORD) &&
           scanner->last.start < ahead.last.start && frame->segments.count < MAX_FOUND_SEGMENTS &&
           may_be_stray(frame, &scanner->last))
        ok = take_record(frame, scanner, failure);
    return ok;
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

/* What lies beyond a gap from all that the index lists may be an earlier frame's, and stays. */
static void keep_listed(salvaged_frame *frame, const index_entry *entry)
{
    const index_entry *end = entry + frame->marker.marker.segment_count;
    u64 offset = 0;
    u32 gaps = frame->gaps;
    for (size_t i = 0; i < frame->segments.count; i++) {
        found_segment *segment = found_at(frame, i);
        while (entry < end && offset < segment->header.offset)
            offset += entry++->length;
        segment->is_listed = entry < end && entry->check == segment->check;
        gaps = segment->is_listed ? min_u32(gaps, segment->gaps) : gaps;
    }
    size_t kept = 0;
    for (size_t i = 0; i < frame->segments.count; i++) {
        const found_segment segment = *found_at(frame, i);
        frame->is_in_doubt |= segment.gaps < gaps && !segment.is_listed;
        if (segment.gaps < gaps || segment.is_listed)
            *found_at(frame, kept++) = segment;
    }
    frame->segments.count = kept;
}

static bool apply_index(salvaged_frame *frame, scanner *scanner, failure *failure)
{
    const record *end = &frame->marker;
    const u32 size = index_size_of(&end->marker);
    /* Markers may stand back to back, and each claim a large index. */
    if (!end->kind || !has_checks_in_index(&end->marker) || end->start < size ||
        frame->segments.count == 0 || !can_afford(scanner, size))
        return true;
    region room = {0};
    struct failure met = {0};
    const index_entry *entries = read_index(
        scanner->source, end->start + end_marker_bytes(end->version), &end->marker, &room, &met);
    if (entries)
        keep_listed(frame, entries);
    region_free(&room);
    return excuse_damage(&met, failure);
}

/* Keeps one whole segment for each offset, but none that both its neighbours disown. */
static void keep_usable(salvaged_frame *frame)
{
    bool has_link = frame->first.kind == FRAME_RECORD;
    u32 link = frame->first.check;
    size_t kept = 0;
    u64 found_size = 0;
    for (size_t i = 0; i < frame->segments.count; i++) {
        const found_segment segment = *found_at(frame, i);
        if (segment.header.offset < frame->content_size) {
            frame->is_in_doubt |= segment.check != link;
            continue;
        }
        if (segment.header.version != 1 && segment.header.offset == frame->content_size &&
            has_link && segment.header.link != link) {
            frame->is_in_doubt = true;
            if (i + 1 == frame->segments.count ||
                found_at(frame, i + 1)->header.link != segment.check)
                continue;
        }
        has_link = true;
        link = segment.check;
        frame->content_size = end_of(&segment);
        if (!segment.is_cut) {
            *found_at(frame, kept++) = segment;
            found_size += segment.header.length;
        }
    }
    frame->segments.count = kept;
    const u64 stated_size = frame->marker.marker.content_size;
    frame->is_in_doubt |= !frame->marker.kind || stated_size < frame->content_size;
    frame->content_size = max_u64(frame->content_size, stated_size);
    frame->lost_size = frame->content_size - found_size;
}

/* Format 1 can tell that a segment is foreign only if it has them all, and never which. */
static bool breaks_chain(const salvaged_frame *frame)
{
    if (frame->first.kind != FRAME_RECORD || frame->marker.version != 1 || frame->lost_size)
        return false;
    u8 bytes[SEGMENT_HEADER_BYTES];
    write_frame_header(bytes, &frame->first.frame);
    u64 chain = extend_chain(0, bytes, FRAME_HEADER_BYTES);
    for (size_t i = 0; i < frame->segments.count; i++) {
        write_segment_header(bytes, &found_at(frame, i)->header);
        chain = extend_chain(chain, bytes, sizeof bytes);
    }
    return chain != frame->marker.marker.chain;
}

bool salvage_frame(salvaged_frame *frame, scanner *scanner, failure *failure)
{
    *frame = (salvaged_frame){.first = scanner->last, .segments.room = frame->segments.room};
    record before;
    do {
        before = scanner->last;
        if (!take_record(frame, scanner, failure))
            return false;
    } while (!frame->marker.kind && scanner->last.kind &&
             !starts_next_frame(frame, scanner, &before));
    if (frame->marker.kind && !take_strays(frame, scanner, failure))
        return false;
    if (frame->segments.count > 1)
        qsort(found_at(frame, 0), frame->segments.count, sizeof(found_segment), compare_segments);
    if (!apply_index(frame, scanner, failure))
        return false;
    keep_usable(frame);
    frame->is_in_doubt |= breaks_chain(frame);
    return true;
}
