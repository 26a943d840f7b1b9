/* NVIDIA's encoder. Its time goes on instructions, so each item of a subwarp holds one of the next
 * few runs, and does for it all that need not wait for the run before. */
#include "adaptive/range_writer.h"
#include "adaptive/warp_model.h"

#define RUN_STEPS 4U /* three symbols, and raw bits */
#define from_previous(value) from_item(value, subwarp_item() - 1)

typedef struct held_run {
    u32 byte;
    u32 start;
    u32 end;
} held_run;

/* Each item has its own source. Past the chunk's end it makes runs up. */
INLINE held_run take_run(run_source *source, const GLOBAL u8 *batch, const GLOBAL u64 *marks,
                         u32 skipped)
{
    while (count_ones(source->marks) <= skipped) {
        skipped -= count_ones(source->marks);
        source->marks_start += MARK_BYTES;
        source->marks = source->marks_start < source->end ? load_marks(source, marks) : ~(u64)0;
    }
    NO_UNROLL
    for (; skipped > 0; skipped--)
        source->marks &= source->marks - 1;
    const u32 end = source->marks_start + trailing_zeros(source->marks) + 1;
    const u32 start = from_previous(subwarp_item() == SUBWARP_ITEMS - 1 ? source->next : end);
    source->marks &= source->marks - 1;
    source->next = end;
    return (held_run){batch[min(start, source->end)], start, end};
}

/* What a step shifts out: a carry and two bytes, of which `count` are final. */
typedef struct range_output {
    u32 bits;
    u32 count;
} range_output;

INLINE range_output shift_out(range_writer *writer, range_step step)
{
    return (range_output){raise_low(writer, step), step.shift / 8};
}

/* The previous item's `value` if it is this one's turn, and else `held`. */
INLINE u32 hand_on(u32 value, u32 held, u32 turn)
{
    const u32 previous = from_previous(value);
    return turn == subwarp_item() ? previous : held;
}

/* The writer goes from item to item. Each repeats its steps at every turn, from the writer that it
 * was last handed, and so ends with the right results. Returns where its bytes start. */
INLINE u32 step_in_turns(range_writer *writer, const symbol_span *spans, u32 run_class, u32 length,
                         range_output *outputs)
{
    const u32 bits = run_class < FIRST_RAW_CLASS ? 0 : raw_bits_of(run_class);
    u32 reciprocals[3];
    UNROLL
    for (u32 k = 0; k < 3; k++)
        reciprocals[k] = 0xFFFFFFFFU / spans[k].total;
    u32 count = 0, range = 0;
    u64 low = 0;
#pragma unroll 2
    for (u32 turn = 0; turn < SUBWARP_ITEMS; turn++) {
        writer->range = range = hand_on(writer->range, range, turn);
        writer->count = count = hand_on(writer->count, count, turn);
        writer->low = low = upsample(hand_on((u32)(writer->low >> 32), (u32)(low >> 32), turn),
                                     hand_on((u32)writer->low, (u32)low, turn));
        UNROLL
        for (u32 k = 0; k < 3; k++) {
            const u32 start = spans[k].ends & 0xFFFF;
            u32 unit = mul_hi(writer->range, reciprocals[k]);
            unit += writer->range - unit * spans[k].total >= spans[k].total;
            outputs[k] =
                shift_out(writer, narrow_range(writer, unit, start, (spans[k].ends >> 16) - start));
        }
        outputs[3] = shift_out(writer, narrow_range(writer, writer->range >> bits,
                                                    (length - 1) & ((1U << bits) - 1), 1));
    }
    return count;
}

/* Carries are rare, and come after all the bytes that they may change. */
INLINE void write_outputs(GLOBAL u8 *bytes, u32 first, const range_output *outputs, bool writes)
{
    u32 places[RUN_STEPS], all_bits = 0;
    UNROLL
    for (u32 k = 0, at = first; k < RUN_STEPS; at += outputs[k++].count) {
        if (writes & (outputs[k].count > 0))
            bytes[at] = (u8)(outputs[k].bits >> 8);
        if (writes & (outputs[k].count > 1))
            bytes[at + 1] = (u8)outputs[k].bits;
        places[k] = at;
        all_bits |= outputs[k].bits;
    }
    for (u32 carriers = warp_ballot(writes && all_bits >> 16); carriers; carriers &= carriers - 1) {
        subwarp_barrier();
        UNROLL
        for (u32 k = 0; k < RUN_STEPS; k++)
            if (item_id() == trailing_zeros(carriers) && outputs[k].bits >> 16)
                carry(bytes, places[k]);
    }
}

/* A subwarp that has finished goes on stepping with the others of its group, to no effect. */
KERNEL(ADAPTIVE_ITEMS)
encode_adaptive(const GLOBAL u8 *restrict batch, const GLOBAL u64 *restrict marks,
                GLOBAL adaptive_chunk *chunks, u32 first_chunk, GLOBAL u8 *coded)
{
    LOCAL run_tables tables[GROUP_SUBWARPS];
    GLOBAL adaptive_chunk *chunk =
        &chunks[first_chunk + group_id() * GROUP_SUBWARPS + subwarp_id()];
    const u32 first = chunk->first_byte;
    const u32 room = chunk->bytes;
    if (subwarp_item() == 0)
        chunk->coded = room;
    run_source source = {first, first + room, first - MARK_BYTES, 0};
    range_writer writer = {coded + first, 0, 0xFFFFFFFFU, 0};
    run_model model;
    start_run_model(&model, &tables[subwarp_id()]);
    held_run next = take_run(&source, batch, marks, subwarp_item());
    for (bool is_live = true; in_any_subwarp(is_live);) {
        const held_run run = next;
        next = take_run(&source, batch, marks, SUBWARP_ITEMS - 1);
        const u32 run_class = class_of_run(run.end - run.start);
        symbol_span spans[3] = {{0}};
        NO_UNROLL
        for (u32 holder = 0; holder < SUBWARP_ITEMS; holder++) {
            const u32 both = from_item(run_class << 8 | run.byte, holder);
            model_run(&model, both & 255, both >> 8, holder == subwarp_item(), spans);
        }
        range_output outputs[RUN_STEPS];
        const u32 count = step_in_turns(&writer, spans, run_class, run.end - run.start, outputs);
        is_live = run.end <= source.end && has_room(count, room);
        write_outputs(writer.bytes, count, outputs, is_live);
        if (is_live && run.end == source.end)
            chunk->coded = finish_range(&writer);
    }
}
