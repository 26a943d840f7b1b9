#include "archive/look_ahead.h"

#include "archive/records.h"
#include "base/list.h"

typedef struct walk {
    u64 position;
    u64 chain;
    list checks; /* of u32 */
} walk;

/* Follows headers whether or not they fit together, since a foreign one may have any size. */
static bool follow_headers(const source *source, walk *walk, failure *failure)
{
    struct failure met = {0};
    u8 bytes[SEGMENT_HEADER_BYTES];
    segment_header header;
    while (walk->checks.count < MAX_FRAME_SEGMENTS &&
           read_bytes_at(source, walk->position, bytes, sizeof bytes, &met) &&
           parse_segment_header(bytes, &header, &met)) {
        const u32 check = record_check(bytes, sizeof bytes);
        if (!append_item(&walk->checks, &check, sizeof check, failure))
            return false;
        walk->chain = extend_chain(walk->chain, bytes, sizeof bytes);
        walk->position += segment_span(&header);
    }
    /* The reader will refuse a bad header in its turn, after the segments before it. */
    return met.status == ST5_ERROR_UNSUPPORTED || met.status == ST5_ERROR_LIMIT ||
           excuse_damage(&met, failure);
}

static void compare_with_trailer(const source *source, const walk *walk, u32 version, u32 *trusted,
                                 failure *failure)
{
    const u32 count = (u32)walk->checks.count;
    const u64 end = walk->position + trailer_bytes(version, count);
    u8 bytes[MAX_END_MARKER_BYTES];
    const u32 size = end_marker_bytes(version);
    end_marker marker;
    if (!read_bytes_at(source, end - size, bytes, size, failure) ||
        !parse_end_marker(bytes, version, &marker, failure) || marker.segment_count != count)
        return;
    if (version == 1 && marker.chain != walk->chain)
        *trusted = 0;
    if (version == 1 || index_bytes(version, count) == 0)
        return;
    region room = {0};
    const index_entry *entries = read_index(source, end, &marker, &room, failure);
    const u32 *checks = walk->checks.room.bytes;
    for (u32 i = 0; entries && i < min_u32(count, *trusted); i++)
        if (entries[i].check != checks[i])
            *trusted = i;
    region_free(&room);
}

bool count_trusted_segments(const source *source, u64 start, const frame_header *frame,
                            u32 *trusted, failure *failure)
{
    u8 bytes[FRAME_HEADER_BYTES];
    write_frame_header(bytes, frame);
    walk walk = {.position = start + sizeof bytes, .chain = extend_chain(0, bytes, sizeof bytes)};
    struct failure met = {0};
    *trusted = MAX_FRAME_SEGMENTS;
    if (follow_headers(source, &walk, failure))
        compare_with_trailer(source, &walk, frame->version, trusted, &met);
    free_list(&walk.checks);
    return excuse_damage(&met, failure);
}
