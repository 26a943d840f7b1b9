/* The match list and its expansion, against copying a byte at a time. */
#include "harness.h"

#include "stages/match.h"

#define LENGTH 12000U

size_t seed_from(u8 **archive, size_t size)
{
    *archive += FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES;
    return min_u64(size, 100);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static batch batch;
    static placed_match list[LENGTH / MIN_MATCH + 2];
    bit_reader reader = {data, size, 0};
    const u32 count = read_matches(&reader, LENGTH, list);
    if (count == 0 || reader.position > 8 * size)
        return 0;
    const segment_header header = {.recipe = MATCHES_STAGE,
                                   .block_size = LENGTH,
                                   .length = LENGTH,
                                   .version = 2,
                                   .body_size = LENGTH - list[count - 1].removed};
    const batch_plan plan = plan_for(&header, true);
    failure failure = {0};
    if (!batch.queue) {
        batch.queue = create_host_queue(choose_host_program(true), &context->host, &failure);
        batch.queue->is_cancelled = &context->is_cancelled;
        context->host.cpus = 1;
    }
    if (!begin_batch(&batch, &plan, NULL, 0) ||
        !read_side(&batch, add_to_batch(&batch, &header), data, (u32)units_in(reader.position, 8),
                   &failure))
        abort();
    for (u32 i = 0; i < LENGTH; i++)
        ((u8 *)batch.carriers[STEP_COUNT].handle)[i] = (u8)(i % 251);
    (void)decode_batch(&batch);
    const u8 *content = result_span(&batch, 0).buffer.handle;
    const placed_match *match = list + 1;
    for (u32 at = 0, next = 0; at < LENGTH; at++) {
        match += at == match->start + match->length;
        if (content[at] != (at >= match->start ? content[at - match->distance] : next++ % 251))
            abort();
    }
    return 0;
}
