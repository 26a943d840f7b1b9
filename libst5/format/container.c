#include "format/container.h"

#include <xxhash.h>

#define FORMAT_VERSION 1U
#define TRANSFORM_ST 1U
#define ORDER 5U
#define USUAL_SEGMENT_BYTES (16U << 20)
#define LARGE_SEGMENT_BYTES (64U << 20)

u64 hash_bytes(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

u64 extend_chain(u64 chain, const u8 *header, size_t size)
{
    return XXH3_64bits_withSeed(header, size, chain);
}

u32 segment_size_for(u32 block_size)
{
    const u32 target = min_u32(max_u32(USUAL_SEGMENT_BYTES, 4 * block_size), LARGE_SEGMENT_BYTES);
    return block_size * max_u32(1, min_u32(target / block_size, MAX_SEGMENT_BLOCKS));
}

u64 frame_bound(const frame_header *frame, u64 size)
{
    if (size > UINT64_MAX / 8)
        return 0;
    const u64 segments = units_in(size, frame->segment_size);
    const u64 frames = max_u64(1, units_in(segments, MAX_FRAME_SEGMENTS));
    return size + 4 * units_in(size, frame->block_size) + (SEGMENT_HEADER_BYTES + 4) * segments +
           frames * (FRAME_HEADER_BYTES + trailer_bytes(0));
}

static u64 get_u64(const u8 *bytes)
{
    return get_u32(bytes) | (u64)get_u32(bytes + 4) << 32;
}

static void put_u64(u8 *bytes, u64 value)
{
    memcpy(bytes, &value, sizeof value);
}

/* A record starts with its tag and ends with a check of all before it. */
static void seal(u8 *bytes, size_t size, u32 tag)
{
    put_u32(bytes, tag);
    put_u32(bytes + size - 4, (u32)hash_bytes(bytes, size - 4));
}

static bool is_sealed(const u8 *bytes, size_t size, u32 tag)
{
    return get_u32(bytes) == tag && get_u32(bytes + size - 4) == (u32)hash_bytes(bytes, size - 4);
}

void write_frame_header(u8 bytes[FRAME_HEADER_BYTES], const frame_header *header)
{
    const u8 kind[] = {FORMAT_VERSION,        TRANSFORM_ST, ORDER, 0,
                       header->is_compressed, CHUNK_LOG,    0,     0};
    memcpy(bytes + 4, kind, sizeof kind);
    put_u32(bytes + 12, header->block_size);
    put_u32(bytes + 16, header->segment_size);
    seal(bytes, FRAME_HEADER_BYTES, FRAME_TAG);
}

void write_segment_header(u8 bytes[SEGMENT_HEADER_BYTES], const segment_header *header)
{
    put_u32(bytes + 4, is_coded(header->recipe) ? 2 : !is_stored(header->recipe));
    put_u32(bytes + 8, header->block_size);
    put_u32(bytes + 12, header->length);
    put_u64(bytes + 16, header->offset);
    put_u64(bytes + 24, header->position);
    put_u32(bytes + 32, header->side_size);
    put_u32(bytes + 36, header->body_size);
    put_u64(bytes + 40, header->content_hash);
    put_u32(bytes + 48, header->side_check);
    seal(bytes, SEGMENT_HEADER_BYTES, SEGMENT_TAG);
}

void write_end_marker(u8 bytes[END_MARKER_BYTES], const end_marker *marker)
{
    put_u32(bytes + 4, marker->segment_count);
    put_u64(bytes + 8, marker->content_size);
    put_u64(bytes + 16, marker->frame_size);
    put_u64(bytes + 24, marker->chain);
    put_u32(bytes + 32, marker->index_check);
    seal(bytes, END_MARKER_BYTES, END_TAG);
}

static bool check_sizes(u32 block_size, u32 segment_size, failure *failure)
{
    const u32 largest = max_u32(block_size, segment_size);
    if (largest > MAX_SEGMENT_BYTES)
        return FAIL(failure, ST5_ERROR_LIMIT,
                    "a header asks for %u bytes at once, and the limit is %u", largest,
                    MAX_SEGMENT_BYTES);
    if (block_size == 0 || segment_size == 0 ||
        divide_up(segment_size, block_size) > MAX_SEGMENT_BLOCKS)
        return FAIL(failure, ST5_ERROR_CORRUPT, "a header has impossible sizes");
    return true;
}

bool parse_frame_header(const u8 bytes[FRAME_HEADER_BYTES], frame_header *header, failure *failure)
{
    static const struct {
        const char *name;
        u8 lowest, highest;
    } fields[] = {{"format version", FORMAT_VERSION, FORMAT_VERSION},
                  {"transform", TRANSFORM_ST, TRANSFORM_ST},
                  {"order", ORDER, ORDER},
                  {"context direction", 0, 0},
                  {"coder", 0, 1},
                  {"chunk length", CHUNK_LOG, CHUNK_LOG},
                  {"flag", 0, 0},
                  {"flag", 0, 0}};
    if (!is_sealed(bytes, FRAME_HEADER_BYTES, FRAME_TAG))
        return FAIL(failure, ST5_ERROR_CORRUPT, "the frame header is damaged");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (bytes[4 + i] < fields[i].lowest || bytes[4 + i] > fields[i].highest)
            return FAIL(failure, ST5_ERROR_UNSUPPORTED, "%s %u needs a later release of st5",
                        fields[i].name, bytes[4 + i]);
    *header = (frame_header){bytes[8], get_u32(bytes + 12), get_u32(bytes + 16), bytes[4]};
    return check_sizes(header->block_size, header->segment_size, failure);
}

static bool payload_fits(const segment_header *header)
{
    if (is_coded(header->recipe))
        return (u64)header->side_size + header->body_size < header->length;
    const u32 blocks = divide_up(header->length, header->block_size);
    return header->body_size == header->length &&
           header->side_size == (is_stored(header->recipe) ? 0 : 4 * blocks);
}

bool parse_segment_header(const u8 bytes[SEGMENT_HEADER_BYTES], segment_header *header,
                          failure *failure)
{
    if (!is_sealed(bytes, SEGMENT_HEADER_BYTES, SEGMENT_TAG))
        return FAIL(failure, ST5_ERROR_CORRUPT, "a segment header is damaged");
    const recipe methods[] = {STORED_RECIPE, ST5_ONLY_RECIPE, ST5_STATIC_RECIPE};
    if (get_u32(bytes + 4) >= COUNT_OF(methods))
        return FAIL(failure, ST5_ERROR_UNSUPPORTED, "method %u needs a later release of st5",
                    get_u32(bytes + 4));
    *header = (segment_header){.recipe = methods[get_u32(bytes + 4)],
                               .block_size = get_u32(bytes + 8),
                               .length = get_u32(bytes + 12),
                               .offset = get_u64(bytes + 16),
                               .position = get_u64(bytes + 24),
                               .side_size = get_u32(bytes + 32),
                               .body_size = get_u32(bytes + 36),
                               .content_hash = get_u64(bytes + 40),
                               .side_check = get_u32(bytes + 48)};
    return check_sizes(header->block_size, header->length, failure) &&
           (payload_fits(header) ||
            FAIL(failure, ST5_ERROR_CORRUPT, "a segment header has impossible sizes"));
}

bool parse_end_marker(const u8 bytes[END_MARKER_BYTES], end_marker *marker, failure *failure)
{
    *marker = (end_marker){get_u32(bytes + 4), get_u64(bytes + 8), get_u64(bytes + 16),
                           get_u64(bytes + 24), get_u32(bytes + 32)};
    return (is_sealed(bytes, END_MARKER_BYTES, END_TAG) &&
            marker->segment_count <= MAX_FRAME_SEGMENTS &&
            marker->content_size <= (u64)marker->segment_count * MAX_SEGMENT_BYTES &&
            marker->frame_size >= FRAME_HEADER_BYTES + trailer_bytes(marker->segment_count)) ||
           FAIL(failure, ST5_ERROR_CORRUPT, "the end marker is damaged or missing");
}

void record_foreign_format(const u8 *bytes, size_t size, failure *failure)
{
    static const struct {
        const char *magic, *name;
    } formats[] = {{"\x1F\x8B", "gzip"},
                   {"\xFD"
                    "7zX",
                    "xz"},
                   {"BZh", "bzip2"},
                   {"\x28\xB5\x2F\xFD", "zstd"},
                   {"\x04\x22\x4D\x18", "lz4"}};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const size_t length = strlen(formats[i].magic);
        if (size >= length && memcmp(bytes, formats[i].magic, length) == 0)
            record_failure(failure, ST5_ERROR_FORMAT, "this is %s data, not st5: try %s -d",
                           formats[i].name, formats[i].name);
    }
    record_failure(failure, ST5_ERROR_FORMAT, "not st5 data");
}
