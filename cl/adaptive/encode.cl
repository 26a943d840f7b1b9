/* Codes a chunk run by run. The NVIDIA shape has warp_encode.cl instead. */
#include "adaptive/model.h"
#include "adaptive/range_writer.h"

INLINE u32 take_length(run_source *source, const GLOBAL u64 *marks)
{
    while (!source->marks) {
        source->marks_start += MARK_BYTES;
        source->marks = load_marks(source, marks);
    }
    const u32 start = source->next;
    source->next = source->marks_start + trailing_zeros(source->marks) + 1;
    source->marks &= source->marks - 1;
    return source->next - start;
}

INLINE range_step narrow_to_symbol(range_writer *writer, const LOCAL cdf16 *mixture, u32 symbol)
{
    return narrow_range(writer, writer->range / mixture->each[15], mass_below(mixture, symbol),
                        mass_of(mixture, symbol));
}

/* Storing two bytes always is cheaper than a branch that cannot be predicted. */
INLINE void put_step(range_writer *writer, range_step step)
{
    const u32 count = writer->count, top = raise_low(writer, step);
    GLOBAL u8 *next = writer->bytes + count;
    if (subwarp_item() == 0) {
        if (top >> 16)
            carry(writer->bytes, count);
        next[0] = (u8)(top >> 8);
        next[1] = (u8)top;
    }
}

/* All that branches comes last, so that a GPU can overlap the rest. */
INLINE void put_modelled_run(range_writer *writer, run_model *model, u32 byte, u32 length)
{
    const u32 run_class = class_of_run(length);
    const LOCAL cdf16 *highs = predict_high(model);
    const LOCAL cdf16 *lows = predict_low(model, byte >> 4);
    const LOCAL cdf16 *classes = predict_class(model, byte);
    subwarp_barrier();
    const range_step high_step = narrow_to_symbol(writer, highs, byte >> 4);
    const range_step low_step = narrow_to_symbol(writer, lows, byte & 15);
    const range_step class_step = narrow_to_symbol(writer, classes, run_class);
    learn_run(model, byte, run_class);
    put_step(writer, high_step);
    put_step(writer, low_step);
    put_step(writer, class_step);
    if (run_class >= FIRST_RAW_CLASS) {
        const u32 bits = raw_bits_of(run_class);
        const u32 raw = length - 1 - base_of(run_class, bits);
        put_step(writer, narrow_range(writer, writer->range >> bits, raw, 1));
    }
}

/* Each chunk is coded at its own place in `coded`, and is stored if it outgrows that. */
KERNEL(ADAPTIVE_ITEMS)
encode_adaptive(const GLOBAL u8 *restrict batch, const GLOBAL u64 *restrict marks,
                GLOBAL adaptive_chunk *restrict chunks, u32 first_chunk, GLOBAL u8 *restrict coded)
{
    LOCAL run_tables tables;
    GLOBAL adaptive_chunk *chunk = &chunks[first_chunk + group_id()];
    const u32 first = chunk->first_byte;
    const u32 room = chunk->bytes;
    run_source source = {first, first + room, first - MARK_BYTES, 0};
    range_writer writer = {coded + first, 0, 0xFFFFFFFFU, 0};
    run_model model;
    start_run_model(&model, &tables);
    u32 next_byte = batch[first];
    while (source.next < source.end && has_room(writer.count, room)) {
        const u32 byte = next_byte;
        const u32 length = take_length(&source, marks);
        next_byte = batch[source.next];
        put_modelled_run(&writer, &model, byte, length);
    }
    if (subwarp_item() == 0)
        chunk->coded = source.next == source.end ? finish_range(&writer) : room;
}
