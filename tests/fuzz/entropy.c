/* The side information, the static decoder and the matches, with and without vector instructions.
 * The input is a segment's length, the size of its side information, and its payload. */
#include "harness.h"

#include "archive/frame_writer.h"

size_t seed_from(u8 **archive, size_t size)
{
    u8 *start = *archive + FRAME_HEADER_BYTES;
    segment_header header;
    if (!parse_segment_header(start, &header, &(failure){0}))
        abort();
    *archive = start + SEGMENT_HEADER_BYTES - 8;
    put_u32(*archive, header.length);
    put_u32(*archive + 4, header.side_size);
    return min_u64(size, 8 + payload_size(&header));
}

static size_t wrap(segment_header header, const u8 *payload, u8 *archive, size_t capacity)
{
    sink sink = {.kind = TO_MEMORY, .capacity = capacity, .bytes = archive};
    frame_writer writer = {.sink = &sink,
                           .header = {.is_compressed = true,
                                      .block_size = header.block_size,
                                      .segment_size = OUTPUT_BYTES,
                                      .version = 1}};
    failure failure = {0};
    u64 offset;
    if (!place_segment(&writer, &header, &offset, &failure) || !finish_frames(&writer, &failure))
        abort();
    write_segment_header(archive + offset, &header);
    memcpy(archive + offset + SEGMENT_HEADER_BYTES, payload, payload_size(&header));
    free_writer(&writer);
    return writer.size;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static u8 archive[OUTPUT_BYTES + KIB];
    static u8 other[OUTPUT_BYTES];
    if (size < 8 || get_u32(data) > OUTPUT_BYTES || size - 8 >= get_u32(data) ||
        get_u32(data + 4) > size - 8)
        return 0;
    const segment_header header = {.recipe = ST5_STATIC_RECIPE,
                                   .block_size = 5000,
                                   .length = get_u32(data),
                                   .side_size = get_u32(data + 4),
                                   .body_size = (u32)size - 8 - get_u32(data + 4)};
    size = wrap(header, data + 8, archive, sizeof archive);
    context->allows_simd = false;
    const st5_status plain = st5_decompress(context, archive, size, output, OUTPUT_BYTES, NULL);
    context->allows_simd = true;
    if (plain != st5_decompress(context, archive, size, other, OUTPUT_BYTES, NULL) ||
        (plain == ST5_OK && memcmp(output, other, header.length) != 0))
        abort();
    return 0;
}
