#include "archive/scanner.h"

#include <xxhash.h>

#define MAX_FRAME_BYTES ((u64)1 << 46)
#define EFFORT_PER_BYTE 16U
#define HORIZON (2 * (u64)MAX_SEGMENT_BYTES)

bool can_afford(scanner *scanner, u64 bytes)
{
    if (scanner->effort / EFFORT_PER_BYTE > scanner->source->size)
        return false;
    scanner->effort += bytes;
    return true;
}

u64 position_in_frame(const record *record)
{
    if (record->kind == END_RECORD)
        return record->marker.frame_size -
               trailer_bytes(record->version, record->marker.segment_count);
    return record->kind == SEGMENT_RECORD ? record->segment.position : 0;
}

bool are_alike(const record *a, const record *b)
{
    return a->version == b->version &&
           (!a->block_size || !b->block_size || a->block_size == b->block_size);
}

/* The bytes from `position`, which is inside the source: a record's worth, or all that are left. */
static const u8 *view(scanner *scanner, u64 position, size_t *size, failure *failure)
{
    const u64 left = scanner->source->size - position;
    if (position < scanner->window_start || position + min_u64(left, SEGMENT_HEADER_BYTES) >
                                                scanner->window_start + scanner->window_size) {
        scanner->window_start = position;
        scanner->window_size = min_u64(left, sizeof scanner->window);
        if (!read_bytes_at(scanner->source, position, scanner->window, scanner->window_size,
                           failure))
            return NULL;
    }
    *size = scanner->window_start + scanner->window_size - position;
    return scanner->window + (position - scanner->window_start);
}

static bool parse_record(const u8 *bytes, size_t size, u64 start, record *found, failure *failure)
{
    const u32 tag = size >= FRAME_HEADER_BYTES ? get_u32(bytes) : 0;
    const u32 version = tag == END_TAG_1 ? 1 : 2;
    u64 size_before = 0;
    u64 span = FRAME_HEADER_BYTES;
    if (tag == FRAME_TAG && parse_frame_header(bytes, &found->frame, failure)) {
        found->kind = FRAME_RECORD;
        found->version = found->frame.version;
        found->block_size = found->frame.block_size;
        found->check = record_check(bytes, FRAME_HEADER_BYTES);
    } else if (is_segment_tag(tag) && size >= SEGMENT_HEADER_BYTES &&
               parse_segment_header(bytes, &found->segment, failure) &&
               (found->segment.offset | found->segment.position) < MAX_FRAME_BYTES) {
        found->kind = SEGMENT_RECORD;
        found->version = found->segment.version;
        found->block_size = found->segment.block_size;
        found->check = record_check(bytes, SEGMENT_HEADER_BYTES);
        size_before = found->segment.position;
        span = segment_span(&found->segment);
    } else if ((tag == END_TAG_1 || tag == END_TAG_2) && size >= end_marker_bytes(version) &&
               parse_end_marker(bytes, version, &found->marker, failure) &&
               found->marker.frame_size < MAX_FRAME_BYTES) {
        found->kind = END_RECORD;
        found->version = version;
        found->block_size = found->check = 0;
        span = end_marker_bytes(version);
        size_before = found->marker.frame_size - span;
    } else {
        return false;
    }
    found->start = start;
    found->end = start + span;
    found->frame_start = (int64_t)start - (int64_t)size_before;
    return true;
}

typedef enum kinship { STRANGER, SHIFTED_KIN, KIN } kinship;

static bool is_in_frame(const scanner *scanner)
{
    return scanner->last.kind == FRAME_RECORD || scanner->last.kind == SEGMENT_RECORD;
}

static bool may_come_later(const scanner *scanner, const record *found)
{
    const record *last = &scanner->last;
    return are_alike(last, found) &&
           position_in_frame(found) >= position_in_frame(last) + (last->end - last->start);
}

/* Lost bytes move a frame's later records down. An archive in its content starts further up. */
static kinship kinship_of(const scanner *scanner, const record *found)
{
    const record *last = &scanner->last;
    if (is_in_frame(scanner) && !may_come_later(scanner, found))
        return STRANGER;
    const int64_t frame_start = is_in_frame(scanner) ? last->frame_start : (int64_t)last->end;
    if (found->frame_start == frame_start ||
        (is_in_frame(scanner) && found->kind == SEGMENT_RECORD && found->version == 2 &&
         found->segment.link == last->check))
        return KIN;
    return found->frame_start < frame_start ? SHIFTED_KIN : STRANGER;
}

/* Finds the first record that starts in [start, end) and is at least that close. */
static bool search(scanner *scanner, u64 start, u64 end, kinship least, record *found,
                   failure *failure)
{
    struct failure ignored = {0};
    end = min_u64(end, scanner->source->size);
    while (start < end) {
        size_t size;
        const u8 *bytes = view(scanner, start, &size, failure);
        if (!bytes)
            return false;
        const size_t starts = min_u64(
            end - start, size < SEGMENT_HEADER_BYTES ? size : size - SEGMENT_HEADER_BYTES + 1);
        for (size_t i = 0; i < starts; i++)
            if (bytes[i] >= (u8)FRAME_TAG && bytes[i] <= (u8)END_TAG_2 &&
                parse_record(bytes + i, size - i, start + i, found, &ignored) &&
                kinship_of(scanner, found) >= least)
                return true;
        start += starts;
    }
    return false;
}

/* Only such a payload can show the records of an archive in the content. */
static bool is_verbatim(const record *record)
{
    return record->kind == SEGMENT_RECORD && !is_coded(record->segment.recipe) &&
           (is_stored(record->segment.recipe) || record->block_size == 1);
}

static bool is_intact(scanner *scanner, const record *verbatim, failure *failure)
{
    const u32 length = verbatim->segment.length;
    if (verbatim->end > scanner->source->size || !can_afford(scanner, length))
        return false;
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return FAIL(failure, ST5_ERROR_MEMORY, "out of memory");
    XXH3_64bits_reset(state);
    size_t size = 0;
    for (u64 at = verbatim->end - length; at < verbatim->end && !has_failed(failure); at += size) {
        const u8 *bytes = view(scanner, at, &size, failure);
        if (bytes)
            XXH3_64bits_update(state, bytes, min_u64(size, verbatim->end - at));
    }
    const bool is_same = XXH3_64bits_digest(state) == verbatim->segment.content_hash;
    XXH3_freeState(state);
    return is_same;
}

/* An archive that was appended to a cut one starts inside the payload that the cut one claims.
 * Unlike one that is content, it runs on past that claim unbroken. */
static void rewind_to_frame(scanner *scanner, record *found, failure *failure)
{
    const u64 floor = max_u64(scanner->rewind_floor, scanner->last.start + SEGMENT_HEADER_BYTES);
    struct failure met = {0};
    end_marker marker = {0};
    record first;
    scanner->rewind_floor = found->start;
    for (int64_t start = found->frame_start;
         start >= (int64_t)floor && search(scanner, start, start + 1, STRANGER, &first, failure) &&
         first.kind == FRAME_RECORD;
         start -= (int64_t)marker.frame_size) {
        *found = first;
        if (!read_marker_before(scanner->source, start, &marker, &met))
            break;
    }
    (void)excuse_damage(&met, failure);
}

/* A stranger that lies before more of this frame is content whose header was lost. */
static bool prefer_kin(scanner *scanner, record *found, failure *failure)
{
    if (kinship_of(scanner, found) != STRANGER)
        return true;
    if (!can_afford(scanner, 0))
        return false;
    /* Inserted bytes make strangers of this frame's own records. */
    const kinship least =
        is_in_frame(scanner) && may_come_later(scanner, found) ? KIN : SHIFTED_KIN;
    const u64 end = min_u64(scanner->source->size, found->start + HORIZON);
    record kin;
    const bool has_kin = search(scanner, found->start, end, least, &kin, failure);
    scanner->effort += (has_kin ? kin.start : end) - found->start;
    if (has_kin)
        *found = kin;
    return has_kin;
}

static bool search_past_damage(scanner *scanner, record *found, failure *failure)
{
    const record *last = &scanner->last;
    /* Lost bytes can pull the next record into what the last header claims. */
    u64 start = last->kind == SEGMENT_RECORD ? last->start + SEGMENT_HEADER_BYTES : last->end;
    if (is_verbatim(last)) {
        if (search(scanner, start, last->end, SHIFTED_KIN, found, failure) &&
            !is_intact(scanner, last, failure))
            return true;
        start = last->end;
    }
    if (has_failed(failure) || !search(scanner, start, UINT64_MAX, STRANGER, found, failure))
        return false;
    if (!prefer_kin(scanner, found, failure) && is_verbatim(last) && !has_failed(failure))
        rewind_to_frame(scanner, found, failure);
    return true;
}

static bool find_next(scanner *scanner, record *found, failure *failure)
{
    const u64 expected = scanner->last.end;
    if (expected >= scanner->source->size)
        return expected > scanner->source->size && search_past_damage(scanner, found, failure);
    size_t size;
    const u8 *bytes = view(scanner, expected, &size, failure);
    struct failure met = {0};
    if (!bytes)
        return false;
    if (parse_record(bytes, size, expected, found, &met))
        return true;
    /* Zeros are no answer to a later format. */
    if (met.status == ST5_ERROR_UNSUPPORTED) {
        *failure = met;
        return false;
    }
    if (size >= TAG_BYTES && get_u32(bytes) == INDEX_TAG)
        return search(scanner, expected, UINT64_MAX, STRANGER, found, failure);
    return search_past_damage(scanner, found, failure);
}

/* Zeros after an end marker count as part of it, if a frame or the source's end comes next. */
static void take_padding(scanner *scanner, record *marker, failure *failure)
{
    u64 end = marker->end;
    record next;
    if (pass_padding(scanner->source, &end, failure) &&
        (end == scanner->source->size ||
         (search(scanner, end, end + 1, STRANGER, &next, failure) && next.kind == FRAME_RECORD)))
        marker->end = end;
}

bool scan_record(scanner *scanner, failure *failure)
{
    record found = {0};
    if (!find_next(scanner, &found, failure))
        found = (record){.start = scanner->source->size, .end = scanner->source->size};
    const u32 index =
        found.kind == END_RECORD ? index_bytes(found.version, found.marker.segment_count) : 0;
    found.follows_gap = found.start != scanner->last.end + index;
    if (found.kind == END_RECORD)
        take_padding(scanner, &found, failure);
    scanner->last = found;
    return !has_failed(failure);
}
