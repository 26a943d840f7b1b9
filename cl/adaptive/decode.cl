/* Decodes chunks straight into bytes. Whatever its body says, a chunk takes a bounded number of
 * steps and writes only its own span; one that does not add up sets its segment's flag. */
#include "adaptive/model.h"

typedef struct range_reader {
    u32 range;
    u32 code; /* from the bottom of the range */
    u32 next;
    u64 ahead; /* the bytes from `next`, first on top: enough for a run */
    bool is_lost;
} range_reader;

INLINE void pass_span(range_reader *reader, u32 unit, u32 start, u32 size)
{
    const u32 code = reader->code - unit * start;
    const u32 shift = zeros_above(unit * size) & 24;
    reader->is_lost |= code >= unit * size;
    reader->range = unit * size << shift;
    reader->code = (u32)(((u64)code << 32 | reader->ahead >> 32) << shift >> 32);
    reader->ahead <<= shift;
    reader->next += shift / 8;
}

INLINE u32 get_mixed(range_reader *reader, const LOCAL cdf16 *mixture)
{
    subwarp_barrier();
    const u32 unit = reader->range / mixture->each[15];
    const u32 symbol = symbol_of_code(mixture, reader->code, unit);
    pass_span(reader, unit, mass_below(mixture, symbol), mass_of(mixture, symbol));
    return symbol;
}

/* Returns its length, and leaves its byte in the model. */
INLINE u32 get_modelled_run(range_reader *reader, run_model *model)
{
    const u32 high = get_mixed(reader, predict_high(model));
    const u32 byte = high << 4 | get_mixed(reader, predict_low(model, high));
    const u32 run_class = get_mixed(reader, predict_class(model, byte));
    learn_run(model, byte, run_class);
    if (run_class < FIRST_RAW_CLASS)
        return run_class + 1;
    const u32 bits = raw_bits_of(run_class);
    const u32 unit = reader->range >> bits;
    const u32 raw = min_u32(reader->code / unit, (1U << bits) - 1);
    pass_span(reader, unit, raw, 1);
    return base_of(run_class, bits) + raw + 1;
}

/* Writes nothing from `end` on. */
INLINE void fill_run(GLOBAL u8 *out, u32 at, u32 end, u32 byte, u32 length)
{
    const u32 stop = min_u32(at + length, end);
#ifdef SHAPE_CPU
    /* Later runs overwrite the excess. */
    if (stop + 32 <= end) {
        do {
            UNROLL
            for (u32 k = 0; k < 32; k += 8)
                store_u64(out + at, k, byte * 0x0101010101010101UL);
            at += 32;
        } while (at < stop);
        return;
    }
#endif
    NO_UNROLL
    for (at += subwarp_item(); at < stop; at += SUBWARP_ITEMS)
        out[at] = (u8)byte;
}

/* A subwarp that has finished goes on stepping with the others of its group, to no effect. */
KERNEL(ADAPTIVE_ITEMS)
decode_adaptive(const GLOBAL u8 *restrict bodies, const GLOBAL adaptive_chunk *restrict chunks,
                u32 first_chunk, GLOBAL u8 *restrict out, GLOBAL u32 *damaged)
{
    LOCAL run_tables tables[GROUP_SUBWARPS];
    const adaptive_chunk chunk = chunks[first_chunk + group_id() * GROUP_SUBWARPS + subwarp_id()];
    const u32 end = chunk.first_byte + chunk.bytes;
    const u32 coded_end = chunk.first_coded + chunk.coded;
    u32 at = chunk.first_byte;
    bool is_live = chunk.coded < chunk.bytes;
    bool is_sound = !is_live;
    for (u32 i = subwarp_item(); i < (is_live ? 0 : chunk.bytes); i += SUBWARP_ITEMS)
        out[at + i] = bodies[chunk.first_coded + i];

    const u32 code = (u32)(reversed_bytes(load_u64(bodies, chunk.first_coded)) >> 32);
    range_reader reader = {0xFFFFFFFFU, code, chunk.first_coded + 4, 0, false};
    run_model model;
    start_run_model(&model, &tables[subwarp_id()]);
    for (u32 runs = 0; runs < MAX_ADAPTIVE_RUNS && in_any_subwarp(is_live); runs++) {
        /* A reader that has overrun stays just past its end, within the buffer's slack. */
        reader.next = min_u32(reader.next, coded_end + 1);
        reader.ahead = reversed_bytes(load_u64(bodies, reader.next));
        const u32 length = get_modelled_run(&reader, &model);
        if (!is_live)
            continue;
        fill_run(out, at, end, model.last_byte, length);
        at += length;
        is_live = at < end;
        if (at == end)
            is_sound = !reader.is_lost && reader.code == 0 && reader.next == coded_end;
    }
    if (!is_sound && subwarp_item() == 0)
        global_add(&damaged[chunk.segment], 1);
}
