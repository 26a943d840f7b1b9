/* The side information and the chunk decoder, with and without vector instructions. The input is
 * a segment's length, the size of its side information, and its payload. */
#include "harness.h"
#include "schedule/plan.h"

size_t seed_from(u8 **archive, size_t size)
{
    u8 *header = *archive + FRAME_HEADER_BYTES;
    *archive = header + SEGMENT_HEADER_BYTES - 8;
    put_u32(*archive, get_u32(header + 12));
    put_u32(*archive + 4, get_u32(header + 32));
    return min_u64(size, 8 + get_u32(header + 32) + get_u32(header + 36));
}

/* Returns the literals, or NULL if the segment is refused. */
static const u8 *decode(engine *engine, bool allows_simd, const segment_header *header,
                        const u8 *payload)
{
    failure failure = {0};
    context->allows_simd = allows_simd;
    const workload work = {
        ST5_DECOMPRESS, header->block_size, header->length, header->length, false, false};
    const crew crew = plan_host(context, &work, UINT64_MAX);
    plan_engine(engine, &crew.engine);
    if (!start_engine(engine, 1, header->length, &failure) ||
        !parse_side(&engine->decoded->side, header, payload, &failure))
        return NULL;
    engine->decoded->method = METHOD_COMPRESSED;
    queue_write(engine->batch.queue, body_buffer_for(METHOD_COMPRESSED), 0,
                payload + header->side_size, header->body_size);
    if (!decode_batch(&engine->batch, engine->decoded))
        abort();
    return engine->decoded->is_damaged ? NULL : queue_view(engine->batch.queue, TEXT, 0, 1);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static engine engines[2];
    if (size < 8 || get_u32(data) > OUTPUT_BYTES || size - 8 >= get_u32(data) ||
        get_u32(data + 4) > size - 8)
        return 0;
    const segment_header header = {.recipe = ST5_STATIC_RECIPE,
                                   .block_size = 5000,
                                   .length = get_u32(data),
                                   .side_size = get_u32(data + 4),
                                   .body_size = (u32)size - 8 - get_u32(data + 4)};
    sem_init(&context->cpus, 0, 1);
    const u8 *plain = decode(&engines[0], false, &header, data + 8);
    const u8 *vector = decode(&engines[1], true, &header, data + 8);
    if (!plain != !vector ||
        (plain && memcmp(plain, vector, engines[0].decoded->side.literal_size) != 0))
        abort();
    return 0;
}
