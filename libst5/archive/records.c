#include "archive/records.h"

bool excuse_damage(const failure *met, failure *failure)
{
    if (has_failed(met) && !is_damage(met) && !has_failed(failure))
        *failure = *met;
    return !has_failed(failure);
}

bool read_bytes_at(const source *source, u64 position, void *bytes, size_t size, failure *failure)
{
    if (bytes_after(source, position) < size)
        return FAIL(failure, ST5_ERROR_TRUNCATED, "the data ends early");
    return read_piece(source, (piece){.position = position, .size = size}, bytes, failure);
}

bool read_header_at(const source *source, u64 position, segment_header *header, u32 *check,
                    failure *failure)
{
    u8 bytes[SEGMENT_HEADER_BYTES];
    if (!read_bytes_at(source, position, bytes, sizeof bytes, failure))
        return false;
    *check = record_check(bytes, sizeof bytes);
    return parse_segment_header(bytes, header, failure);
}

bool read_marker_before(const source *source, u64 end, end_marker *marker, failure *failure)
{
    u8 bytes[MAX_END_MARKER_BYTES];
    if (end < sizeof bytes)
        return FAIL(failure, ST5_ERROR_TRUNCATED, "the data ends early");
    if (!read_bytes_at(source, end - sizeof bytes, bytes, sizeof bytes, failure))
        return false;
    /* Where format 2 has its tag, format 1 has the top of a size, which is never that large. */
    const u32 version = get_u32(bytes + sizeof bytes - end_marker_bytes(2)) == END_TAG_2 ? 2 : 1;
    return parse_end_marker(bytes + sizeof bytes - end_marker_bytes(version), version, marker,
                            failure) &&
           (marker->frame_size <= end ||
            FAIL(failure, ST5_ERROR_CORRUPT, "a frame is shorter than its end marker says"));
}

const void *read_index(const source *source, u64 end, const end_marker *marker, region *room,
                       failure *failure)
{
    const u32 size = index_bytes(marker->version, marker->segment_count);
    u8 *index = region_reserve(room, size, failure);
    if (!index || !read_bytes_at(source, end - end_marker_bytes(marker->version) - size, index,
                                 size, failure))
        return NULL;
    if ((u32)hash_bytes(index, size) == marker->index_check)
        return index + TAG_BYTES;
    record_failure(failure, ST5_ERROR_CORRUPT, "the index is damaged");
    return NULL;
}

bool pass_padding(const source *source, u64 *position, failure *failure)
{
    u8 window[16 * KIB];
    for (size_t most = TAG_BYTES; *position < source->size; most = sizeof window) {
        const size_t size = min_u64(most, source->size - *position);
        if (!read_bytes_at(source, *position, window, size, failure))
            return false;
        for (size_t i = 0; i < size; i++, ++*position)
            if (window[i])
                return true;
    }
    return true;
}

static bool pass_padding_backwards(const source *source, u64 floor, u64 *position, failure *failure)
{
    u8 window[16 * KIB];
    for (size_t most = 64; *position > floor; most = sizeof window) {
        size_t size = min_u64(most, *position - floor);
        if (!read_bytes_at(source, *position - size, window, size, failure))
            return false;
        for (; size > 0; size--, --*position)
            if (window[size - 1])
                return true;
    }
    return true;
}

bool find_marker(const source *source, u64 floor, u64 *end, end_marker *marker, failure *failure)
{
    const u64 ceiling = *end;
    struct failure met = {0};
    if (read_marker_before(source, *end, marker, &met))
        return true;
    if (!excuse_damage(&met, failure) || !pass_padding_backwards(source, floor, end, failure))
        return false;
    /* The marker itself may end in zeros. */
    for (const u64 last = min_u64(ceiling, *end + MAX_END_MARKER_BYTES);
         *end <= last && is_damage(&met); ++*end) {
        clear_failure(&met);
        if (read_marker_before(source, *end, marker, &met))
            return true;
    }
    *failure = met;
    return false;
}

bool parse_frame_start(const u8 *bytes, size_t size, frame_header *header, failure *failure)
{
    u8 tag[TAG_BYTES];
    put_u32(tag, FRAME_TAG);
    if (memcmp(bytes, tag, min_u64(size, sizeof tag)) != 0) {
        record_foreign_format(bytes, size, failure);
        return false;
    }
    if (size < FRAME_HEADER_BYTES)
        return FAIL(failure, ST5_ERROR_TRUNCATED,
                    size ? "the data ends early" : "the input is empty");
    return parse_frame_header(bytes, header, failure);
}
