#include "format/container.h"

#include <xxhash.h>

#define TRANSFORM_ST 1U
#define ORDER 5U
#define USUAL_SEGMENT_BYTES (16U << 20)
#define LARGE_SEGMENT_BYTES (64U << 20)

#define FORMAT_2_STEPS 4U

static const u32 segment_tags[] = {0, SEGMENT_TAG_1, SEGMENT_TAG_2, SEGMENT_TAG_3};
static const u32 end_tags[] = {0, END_TAG_1, END_TAG_2, END_TAG_3};

/* What each value of each byte of format 2's recipes stands for. */
static const recipe format_2_stages[FORMAT_2_STEPS][3] = {{0, FILTERS_STAGE},
                                                          {0, MATCHES_STAGE},
                                                          {0, ST5_STAGE, BWT_STAGE},
                                                          {0, STATIC_STAGE, ADAPTIVE_STAGE}};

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
    if (size > UINT64_MAX / 128)
        return 0;
    const u64 segments = units_in(size, frame->segment_size);
    const u64 blocks = size / frame->block_size + segments;
    const u64 frames = max_u64(1, units_in(segments, MAX_FRAME_SEGMENTS));
    return size + sizeof(u32) * blocks +
           (SEGMENT_HEADER_BYTES + sizeof(index_entry) + (frame->version >= 3)) * segments +
           frames * (FRAME_HEADER_BYTES + TAG_BYTES + MAX_END_MARKER_BYTES);
}

static u64 get_wide(const u8 *bytes, size_t size)
{
    u64 value = 0;
    memcpy(&value, bytes, size);
    return value;
}

static void put_wide(u8 *bytes, size_t size, u64 value)
{
    memcpy(bytes, &value, size);
}

/* Of offsets and sizes within a frame, which stay below 2^46. */
static size_t offset_bytes(u32 version)
{
    return version == 1 ? 8 : 6;
}

static void seal(u8 *bytes, size_t size, u32 tag)
{
    put_u32(bytes, tag);
    put_u32(bytes + size - 4, (u32)hash_bytes(bytes, size - 4));
}

static bool is_sealed(const u8 *bytes, size_t size, u32 tag)
{
    return get_u32(bytes) == tag && record_check(bytes, size) == (u32)hash_bytes(bytes, size - 4);
}

void write_frame_header(u8 bytes[FRAME_HEADER_BYTES], const frame_header *header)
{
    if (header->version == 1) {
        memcpy(bytes + 4, (u8[]){1, TRANSFORM_ST, ORDER, 0, header->is_compressed, CHUNK_LOG, 0, 0},
               8);
    } else {
        memcpy(bytes + 4, (u8[]){(u8)header->version, 0, 0, header->is_compressed}, 4);
        put_u32(bytes + 8, header->first_hash);
    }
    put_u32(bytes + 12, header->block_size);
    put_u32(bytes + 16, header->segment_size);
    seal(bytes, FRAME_HEADER_BYTES, FRAME_TAG);
}

static u32 recipe_field(const segment_header *header)
{
    if (header->version == 1)
        return is_coded(header->recipe) ? 2 : !is_stored(header->recipe);
    if (header->version >= 3)
        return header->recipe | header->schindler_log << RECIPE_BITS;
    u32 field = 0;
    for (u32 byte = 0; byte < FORMAT_2_STEPS; byte++)
        for (u32 value = 1; value < COUNT_OF(*format_2_stages); value++)
            field |= header->recipe & format_2_stages[byte][value] ? value << 8 * byte : 0;
    return field;
}

void write_segment_header(u8 bytes[SEGMENT_HEADER_BYTES], const segment_header *header)
{
    const size_t width = offset_bytes(header->version);
    put_u32(bytes + 4, recipe_field(header));
    put_u32(bytes + 28, header->link); /* format 1's position takes its place */
    put_u32(bytes + 8, header->block_size);
    put_u32(bytes + 12, header->length);
    put_wide(bytes + 16, width, header->offset);
    put_wide(bytes + 16 + width, width, header->position);
    put_u32(bytes + 32, header->side_size);
    put_u32(bytes + 36, header->body_size);
    put_wide(bytes + 40, 8, header->content_hash);
    put_u32(bytes + 48, header->side_check);
    seal(bytes, SEGMENT_HEADER_BYTES, segment_tags[header->version]);
}

void write_end_marker(u8 *bytes, const end_marker *marker)
{
    const size_t width = offset_bytes(marker->version);
    const size_t size = end_marker_bytes(marker->version);
    put_u32(bytes + 4, marker->segment_count);
    put_wide(bytes + 8, width, marker->content_size);
    put_wide(bytes + 8 + width, width, marker->frame_size);
    if (marker->version == 1)
        put_wide(bytes + 24, 8, marker->chain);
    put_u32(bytes + size - 8, marker->index_check);
    seal(bytes, size, end_tags[marker->version]);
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

typedef struct byte_field {
    const char *name;
    u8 lowest, highest;
} byte_field;

static bool are_known(const u8 *bytes, const byte_field *fields, failure *failure)
{
    for (; fields->name; fields++, bytes++)
        if (*bytes < fields->lowest || *bytes > fields->highest)
            return FAIL(failure, ST5_ERROR_UNSUPPORTED, "%s %u needs a later release of st5",
                        fields->name, *bytes);
    return true;
}

bool parse_frame_header(const u8 bytes[FRAME_HEADER_BYTES], frame_header *header, failure *failure)
{
    static const byte_field first[] = {{"transform", TRANSFORM_ST, TRANSFORM_ST},
                                       {"order", ORDER, ORDER},
                                       {"context direction", 0, 0},
                                       {"coder", 0, 1},
                                       {"chunk length", CHUNK_LOG, CHUNK_LOG},
                                       {"flag", 0, 0},
                                       {"flag", 0, 0},
                                       {0}};
    static const byte_field second[] = {{"format version", 2, LATEST_FORMAT},
                                        {"flag", 0, 0},
                                        {"flag", 0, 0},
                                        {"kind of frame", 0, 1},
                                        {0}};
    if (!is_sealed(bytes, FRAME_HEADER_BYTES, FRAME_TAG))
        return FAIL(failure, ST5_ERROR_CORRUPT, "the frame header is damaged");
    const bool is_first = bytes[4] == 1;
    *header = (frame_header){.is_compressed = bytes[is_first ? 8 : 7],
                             .block_size = get_u32(bytes + 12),
                             .segment_size = get_u32(bytes + 16),
                             .version = bytes[4],
                             .first_hash = is_first ? 0 : get_u32(bytes + 8)};
    return are_known(bytes + 4 + is_first, is_first ? first : second, failure) &&
           check_sizes(header->block_size, header->segment_size, failure);
}

static bool parse_method(u32 method, recipe *found, failure *failure)
{
    const recipe methods[] = {STORED_RECIPE, ST5_ONLY_RECIPE, ST5_STATIC_RECIPE};
    if (method >= COUNT_OF(methods))
        return FAIL(failure, ST5_ERROR_UNSUPPORTED, "method %u needs a later release of st5",
                    method);
    *found = methods[method];
    return true;
}

static bool parse_steps(const u8 bytes[FORMAT_2_STEPS], recipe *found, failure *failure)
{
    static const byte_field known[] = {
        {"filter", 0, 1}, {"match stage", 0, 1}, {"transform", 0, 2}, {"coder", 0, 2}, {0}};
    if (!are_known(bytes, known, failure))
        return false;
    for (u32 byte = 0; byte < FORMAT_2_STEPS; byte++)
        *found |= format_2_stages[byte][bytes[byte]];
    return !is_coded(*found) || (*found & stages_at(SORT_STEP) && *found & stages_at(CODER_STEP)) ||
           FAIL(failure, ST5_ERROR_CORRUPT, "a segment has an impossible recipe");
}

static bool parse_stages(u32 field, segment_header *header, failure *failure)
{
    header->recipe = field % (1U << RECIPE_BITS);
    header->schindler_log = field >> RECIPE_BITS;
    const recipe unknown = header->recipe & ~stages_of_format(header->version);
    if (unknown)
        return FAIL(failure, ST5_ERROR_UNSUPPORTED, "stage %d needs a later release of st5",
                    __builtin_ctz(unknown));
    return (header->schindler_log >= MIN_SCHINDLER_LOG &&
            header->schindler_log <= MAX_SCHINDLER_LOG) ||
           FAIL(failure, ST5_ERROR_CORRUPT, "a segment header has impossible sizes");
}

/* A segment that is only transformed has 4 bytes for each block, and may have one for its order. */
static bool payload_fits(const segment_header *header)
{
    const recipe recipe = header->recipe;
    if (is_coded(recipe))
        return (u64)header->side_size + header->body_size < header->length;
    const u32 blocks = divide_up(header->length, header->block_size);
    return header->body_size == header->length &&
           header->side_size == (is_stored(recipe) ? 0 : 4 * blocks + (recipe == SCHINDLER_STAGE));
}

bool parse_segment_header(const u8 bytes[SEGMENT_HEADER_BYTES], segment_header *header,
                          failure *failure)
{
    const u32 version = max_u32(format_of_segment(get_u32(bytes)), 1);
    const size_t width = offset_bytes(version);
    if (!is_sealed(bytes, SEGMENT_HEADER_BYTES, segment_tags[version]))
        return FAIL(failure, ST5_ERROR_CORRUPT, "a segment header is damaged");
    *header = (segment_header){.block_size = get_u32(bytes + 8),
                               .length = get_u32(bytes + 12),
                               .offset = get_wide(bytes + 16, width),
                               .position = get_wide(bytes + 16 + width, width),
                               .side_size = get_u32(bytes + 32),
                               .body_size = get_u32(bytes + 36),
                               .content_hash = get_wide(bytes + 40, 8),
                               .side_check = get_u32(bytes + 48),
                               .version = version,
                               .link = version == 1 ? 0 : get_u32(bytes + 28)};
    return (version == 1   ? parse_method(get_u32(bytes + 4), &header->recipe, failure)
            : version == 2 ? parse_steps(bytes + 4, &header->recipe, failure)
                           : parse_stages(get_u32(bytes + 4), header, failure)) &&
           check_sizes(header->block_size, header->length, failure) &&
           (payload_fits(header) ||
            FAIL(failure, ST5_ERROR_CORRUPT, "a segment header has impossible sizes"));
}

bool parse_end_marker(const u8 *bytes, u32 version, end_marker *marker, failure *failure)
{
    const size_t width = offset_bytes(version);
    const size_t size = end_marker_bytes(version);
    const u32 count = get_u32(bytes + 4);
    *marker = (end_marker){.segment_count = count,
                           .content_size = get_wide(bytes + 8, width),
                           .frame_size = get_wide(bytes + 8 + width, width),
                           .chain = version == 1 ? get_wide(bytes + 24, 8) : 0,
                           .index_check = get_u32(bytes + size - 8),
                           .version = version};
    return (is_sealed(bytes, size, end_tags[version]) && count <= MAX_FRAME_SEGMENTS &&
            marker->content_size <= (u64)count * MAX_SEGMENT_BYTES &&
            marker->frame_size >= FRAME_HEADER_BYTES + trailer_bytes(version, count)) ||
           FAIL(failure, ST5_ERROR_CORRUPT, "the end marker is damaged or missing");
}

bool check_side(const segment_header *header, const u8 *side, failure *failure)
{
    return (u32)hash_bytes(side, header->side_size) == header->side_check ||
           FAIL(failure, ST5_ERROR_CORRUPT, "a segment's side information is damaged");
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
