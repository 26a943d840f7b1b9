#include "archive/scanner.h"

#include <xxhash.h>

#define MAX_FRAME_BYTES ((u64)1 << 46)
#define EFFORT_PER_BYTE 16U
#define WINDOW_BYTES (8 * KIB)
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

static u32 index_before(const record *record)
{
    return record->kind == END_RECORD ? index_size_of(&record->marker) : 0;
}

bool are_alike(const record *a, const record *b)
{
    return a->version == b->version &&
           (!a->block_size || !b->block_size || a->block_size == b->block_size);
}

static bool parse_record(const u8 *bytes, size_t size, u64 start, record *found, failure *failure)
{
    const u32 tag = size >= FRAME_HEADER_BYTES ? get_u32(bytes) : 0;
    const u32 version = format_of_end(tag);
    frame_header frame;
    segment_header segment;
    end_marker marker;
    if (tag == FRAME_TAG && parse_frame_header(bytes, &frame, failure))
        *found = (record){FRAME_RECORD, frame.version, frame.block_size, .frame = frame};
    else if (format_of_segment(tag) && size >= SEGMENT_HEADER_BYTES &&
             parse_segment_header(bytes, &segment, failure) &&
             (segment.offset | segment.position) < MAX_FRAME_BYTES)
        *found = (record){SEGMENT_RECORD, segment.version, segment.block_size, .segment = segment};
    else if (version && size >= end_marker_bytes(version) &&
             parse_end_marker(bytes, version, &marker, failure) &&
             marker.frame_size < MAX_FRAME_BYTES)
        *found = (record){END_RECORD, version, .marker = marker};
    else
        return false;
    const u32 sizes[] = {0, FRAME_HEADER_BYTES, SEGMENT_HEADER_BYTES, end_marker_bytes(version)};
    found->check = record_check(bytes, sizes[found->kind]);
    found->start = start;
    found->end =
        start + (format_of_segment(tag) ? segment_span(&found->segment) : sizes[found->kind]);
    found->frame_start = (int64_t)(start - index_before(found) - position_in_frame(found));
    return true;
}

/* How well a record's own account of its place fits the records before it. */
typedef enum fit { FOREIGN, SHIFTED, IN_PLACE } fit;

/* Whether both may be of one frame, in this order. */
static bool may_follow(const record *last, const record *found)
{
    return (last->kind == FRAME_RECORD || last->kind == SEGMENT_RECORD) && are_alike(last, found) &&
           position_in_frame(found) >= position_in_frame(last) + (last->end - last->start);
}

/* Lost bytes move a frame's later records down. An archive in its content starts further up. */
static fit fit_of(const record *last, const record *found)
{
    const bool is_in_frame = last->kind == FRAME_RECORD || last->kind == SEGMENT_RECORD;
    if (is_in_frame && !may_follow(last, found))
        return FOREIGN;
    const int64_t frame_start = is_in_frame ? last->frame_start : (int64_t)last->end;
    if (found->frame_start == frame_start ||
        (is_in_frame && found->kind == SEGMENT_RECORD && found->version != 1 &&
         found->segment.link == last->check))
        return IN_PLACE;
    return found->frame_start < frame_start ? SHIFTED : FOREIGN;
}

/* Finds the first record that starts in [start, end) and fits at least that well. */
static bool search(scanner *scanner, u64 start, u64 end, fit least, record *found, failure *failure)
{
    u8 bytes[WINDOW_BYTES + SEGMENT_HEADER_BYTES];
    struct failure ignored = {0};
    end = min_u64(end, scanner->source->size);
    /* The steps grow, so that a record nearby costs a short read. */
    for (size_t step = 64; start < end; start += step) {
        step = min_u64(min_u64(2 * step, WINDOW_BYTES), end - start);
        const size_t size = min_u64(step + SEGMENT_HEADER_BYTES, scanner->source->size - start);
        if (!read_bytes_at(scanner->source, start, bytes, size, failure))
            return false;
        for (size_t i = 0; i < step; i++)
            if (bytes[i] >> 3 == (u8)FRAME_TAG >> 3 && /* as in every tag */
                parse_record(bytes + i, size - i, start + i, found, &ignored) &&
                fit_of(&scanner->last, found) >= least)
                return true;
    }
    return false;
}

static bool find_frame_at(scanner *scanner, u64 start, record *found, failure *failure)
{
    return search(scanner, start, start + 1, FOREIGN, found, failure) &&
           found->kind == FRAME_RECORD;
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
    u8 bytes[WINDOW_BYTES];
    for (u64 at = verbatim->end - length; at < verbatim->end && !has_failed(failure);
         at += WINDOW_BYTES) {
        const size_t size = min_u64(verbatim->end - at, sizeof bytes);
        if (read_bytes_at(scanner->source, at, bytes, size, failure))
            XXH3_64bits_update(state, bytes, size);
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
         start >= (int64_t)floor && find_frame_at(scanner, start, &first, failure);
         start -= (int64_t)marker.frame_size) {
        *found = first;
        if (!read_marker_before(scanner->source, start, &marker, &met))
            break;
    }
    (void)excuse_damage(&met, failure);
}

/* A foreign record that lies before more of this frame is content whose header was lost. */
static bool prefer_own(scanner *scanner, record *found, failure *failure)
{
    if (fit_of(&scanner->last, found) != FOREIGN)
        return true;
    if (!can_afford(scanner, 0))
        return false;
    /* Inserted bytes make this frame's own records look foreign. */
    const fit least = may_follow(&scanner->last, found) ? IN_PLACE : SHIFTED;
    const u64 end = min_u64(scanner->source->size, found->start + HORIZON);
    record own;
    const bool has_own = search(scanner, found->start, end, least, &own, failure);
    scanner->effort += (has_own ? own.start : end) - found->start;
    if (has_own)
        *found = own;
    return has_own;
}

static bool search_past_damage(scanner *scanner, record *found, failure *failure)
{
    const record *last = &scanner->last;
    /* Lost bytes can pull the next record into what the last header claims. */
    u64 start = last->kind == SEGMENT_RECORD ? last->start + SEGMENT_HEADER_BYTES : last->end;
    if (is_verbatim(last)) {
        if (search(scanner, start, last->end, SHIFTED, found, failure) &&
            !is_intact(scanner, last, failure))
            return true;
        start = last->end;
    }
    if (has_failed(failure) || !search(scanner, start, UINT64_MAX, FOREIGN, found, failure))
        return false;
    if (!prefer_own(scanner, found, failure) && is_verbatim(last) && !has_failed(failure))
        rewind_to_frame(scanner, found, failure);
    return true;
}

static bool find_next(scanner *scanner, record *found, failure *failure)
{
    const u64 expected = scanner->last.end;
    if (expected >= scanner->source->size)
        return expected > scanner->source->size && search_past_damage(scanner, found, failure);
    u8 bytes[SEGMENT_HEADER_BYTES];
    const size_t size = min_u64(sizeof bytes, scanner->source->size - expected);
    struct failure met = {0};
    if (!read_bytes_at(scanner->source, expected, bytes, size, failure))
        return false;
    if (parse_record(bytes, size, expected, found, &met))
        return true;
    /* Zeros are no answer to a later format. */
    if (met.status == ST5_ERROR_UNSUPPORTED) {
        *failure = met;
        return false;
    }
    if (size >= TAG_BYTES && get_u32(bytes) == INDEX_TAG)
        return search(scanner, expected, UINT64_MAX, FOREIGN, found, failure);
    return search_past_damage(scanner, found, failure);
}

bool scan_record(scanner *scanner, failure *failure)
{
    record found = {0};
    if (!find_next(scanner, &found, failure))
        found = (record){.start = scanner->source->size, .end = scanner->source->size};
    found.follows_gap = found.start != scanner->last.end + index_before(&found);
    /* Zeros after an end marker count as part of it, if a frame or the source's end comes next. */
    source rest = *scanner->source;
    rest.position = found.end;
    if (found.kind == END_RECORD && skip_zeros(&rest, failure) &&
        (rest.position == rest.size ||
         find_frame_at(scanner, rest.position, &(record){0}, failure)))
        found.end = rest.position;
    scanner->last = found;
    return !has_failed(failure);
}
