#include "archive/records.h"

bool excuse_damage(const failure *met, failure *failure)
{
    if (has_failed(met) && !is_damage(met) && !has_failed(failure))
        *failure = *met;
    return !has_failed(failure);
}

bool read_bytes_at(const source *source, u64 position, void *bytes, size_t size, failure *failure)
{
    return read_piece(source, (piece){.position = position, .size = size}, bytes, failure);
}

bool read_header_at(const source *source, u64 position, segment_header *header, failure *failure)
{
    u8 bytes[SEGMENT_HEADER_BYTES];
    return read_bytes_at(source, position, bytes, sizeof bytes, failure) &&
           parse_segment_header(bytes, header, failure);
}

bool read_marker_before(const source *source, u64 end, end_marker *marker, failure *failure)
{
    u8 bytes[MAX_END_MARKER_BYTES];
    if (end < sizeof bytes)
        return FAIL(failure, ST5_ERROR_TRUNCATED, "the data ends early");
    if (!read_bytes_at(source, end - sizeof bytes, bytes, sizeof bytes, failure))
        return false;
    /* Where later formats have their tag, format 1 has the top of a size, which is never that
     * large. */
    const u32 version =
        max_u32(format_of_end(get_u32(bytes + sizeof bytes - end_marker_bytes(2))), 1);
    return parse_end_marker(bytes + sizeof bytes - end_marker_bytes(version), version, marker,
                            failure);
}

const void *read_index(const source *source, u64 end, const end_marker *marker, region *room,
                       failure *failure)
{
    const u32 size = index_size_of(marker);
    u8 *index = region_reserve(room, size, failure);
    if (!index || !read_bytes_at(source, end - end_marker_bytes(marker->version) - size, index,
                                 size, failure))
        return NULL;
    const bool is_sound = (u32)hash_bytes(index, size) == marker->index_check ||
                          FAIL(failure, ST5_ERROR_CORRUPT, "the index is damaged");
    return is_sound ? index + TAG_BYTES : NULL;
}

bool find_marker(const source *source, u64 floor, u64 *end, end_marker *marker, failure *failure)
{
    u8 window[16 * KIB];
    const u64 ceiling = *end;
    for (size_t most = 64, left = 0; *end > floor && left == 0; most = sizeof window) {
        left = min_u64(most, *end - floor);
        if (!read_bytes_at(source, *end - left, window, left, failure))
            return false;
        for (; left > 0 && window[left - 1] == 0; left--)
            --*end;
    }
    /* The marker itself may end in zeros. */
    for (const u64 last = min_u64(ceiling, *end + MAX_END_MARKER_BYTES);; ++*end) {
        struct failure met = {0};
        if (read_marker_before(source, *end, marker, *end < last ? &met : failure))
            return marker->frame_size <= *end ||
                   FAIL(failure, ST5_ERROR_CORRUPT, "a frame is shorter than its end marker says");
        if (!excuse_damage(&met, failure))
            return false;
    }
}

bool read_frame_header(source *source, bool follows_frame, frame_header *header, failure *failure)
{
    u8 bytes[FRAME_HEADER_BYTES];
    if (!has_arrived(source, sizeof bytes, failure))
        return false;
    const size_t size = bytes_at_hand(source, sizeof bytes);
    if ((follows_frame && size == 0) || !read_source(source, bytes, size, failure))
        return false;
    if (memcmp(bytes, &(u32){FRAME_TAG}, min_u64(size, TAG_BYTES)) != 0) {
        if (follows_frame)
            return FAIL(failure, ST5_ERROR_CORRUPT, "what follows the last frame is not st5 data");
        record_foreign_format(bytes, size, failure);
        return false;
    }
    if (size < FRAME_HEADER_BYTES)
        return FAIL(failure, ST5_ERROR_TRUNCATED,
                    size ? "the data ends early" : "the input is empty");
    return parse_frame_header(bytes, header, failure);
}
