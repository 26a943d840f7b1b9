/* Finds where runs end, codes the chunks that the host makes of them, and closes those up. */
#include "adaptive/model.h"
#include "common/team.h"

/* Bit k is set if the byte at `position` + k differs from the next. */
INLINE u64 changes_from(const GLOBAL u8 *bytes, u32 position)
{
    const GLOBAL aliased_u64 *words = (const GLOBAL aliased_u64 *)(bytes + position);
    u64 changes = 0;
    UNROLL
    for (u32 k = 0; k < MARK_BYTES / 8; k++) {
        const u64 following = words[k] >> 8 | words[k + 1] << 56;
        changes |= (u64)low_bits_of_bytes(nonzero_bytes(words[k] ^ following) >> 7) << 8 * k;
    }
    return changes;
}

/* With a run that ends at `end`, if the word of marks from `position` reaches that far. */
INLINE u64 marks_until(u64 marks, u32 position, u32 end)
{
    const u64 last = (u64)1 << (end - 1) % MARK_BYTES;
    return position + MARK_BYTES < end ? marks : (marks & (last - 1)) | last;
}

/* Sets a bit for the last byte of each run, and counts them by page. No run crosses a slice. */
KERNEL(TEAM_ITEMS)
mark_run_ends(const GLOBAL u8 *restrict batch, const GLOBAL stream_slice *slices,
              GLOBAL u64 *restrict marks, GLOBAL u16 *restrict page_runs)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const stream_slice slice = slices[group_id()];
    const u32 end = slice.base + slice_end(slice);
    for (u32 page = slice.base + slice.start; page < end; page += PAGE_BYTES) {
        u32 count = 0;
        for (u32 at = page + MARK_BYTES * item_id(); at < min_u32(page + PAGE_BYTES, end);
             at += MARK_BYTES * TEAM_ITEMS) {
            const u64 ends = marks_until(changes_from(batch, at), at, end);
            marks[at / MARK_BYTES] = ends;
            count += count_ones(ends);
        }
        u32 total = 0;
        team_scan(shared, count, &total);
        if (item_id() == 0)
            page_runs[page / PAGE_BYTES] = (u16)total;
    }
}

typedef struct run_source {
    u32 next; /* where the next run starts */
    u32 end;
    u32 marks_start;
    u64 marks; /* from there, less those that have been passed */
} run_source;

INLINE u32 take_length(run_source *source, const GLOBAL u64 *marks)
{
    while (!source->marks) {
        source->marks_start += MARK_BYTES;
        source->marks =
            marks_until(marks[source->marks_start / MARK_BYTES], source->marks_start, source->end);
    }
    const u32 start = source->next;
    source->next = source->marks_start + trailing_zeros(source->marks) + 1;
    source->marks &= source->marks - 1;
    return source->next - start;
}

#define LOW_BITS 40U /* the range's 32, and a byte that absorbs most carries */
#define FINAL_BYTES 5U
#define MAX_RUN_BYTES 8U

/* Its first byte is always 0, and is not part of the chunk. */
typedef struct range_writer {
    GLOBAL u8 *bytes;
    u32 count;
    u32 range;
    u64 low;
    bool writes;
} range_writer;

/* What a symbol does to the bottom of the range. */
typedef struct range_step {
    u32 rise;
    u32 shift;
} range_step;

INLINE range_step narrow_range(range_writer *writer, u32 unit, u32 start, u32 size)
{
    const range_step step = {unit * start, zeros_above(unit * size) & 24};
    writer->range = unit * size << step.shift;
    return step;
}

INLINE range_step narrow_to_symbol(range_writer *writer, const LOCAL cdf16 *mixture, u32 symbol)
{
    return narrow_range(writer, writer->range / mixture->each[15], mass_below(mixture, symbol),
                        mass_of(mixture, symbol));
}

INLINE void carry(range_writer *writer)
{
    for (u32 at = writer->count - 1; ++writer->bytes[at] == 0;)
        at--;
}

/* Storing two bytes always is cheaper than a branch that cannot be predicted. */
INLINE void put_step(range_writer *writer, range_step step)
{
    writer->low += step.rise;
    GLOBAL u8 *next = writer->bytes + writer->count;
#ifdef SHAPE_NVIDIA
    /* The compiler would branch round the stores, and split the warp at every step. */
    if (writer->writes & ((u32)(writer->low >> LOW_BITS) != 0))
        carry(writer);
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0;"
                     "@p st.global.u8 [%0], %1; @p st.global.u8 [%0+1], %2; }"
                     :
                     : "l"(next), "r"((u32)(writer->low >> 32)), "r"((u32)writer->low >> 24),
                       "r"((u32)writer->writes)
                     : "memory");
#else
    if (writer->writes) {
        if (writer->low >> LOW_BITS)
            carry(writer);
        next[0] = (u8)(writer->low >> 32);
        next[1] = (u8)(writer->low >> 24);
    }
#endif
    writer->low = writer->low << step.shift & (((u64)1 << LOW_BITS) - 1);
    writer->count += step.shift / 8;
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

/* Returns the chunk's size. */
INLINE u32 finish_range(range_writer *writer)
{
    for (u32 k = 0; k < FINAL_BYTES; k++)
        writer->bytes[writer->count + k] = (u8)(writer->low >> (LOW_BITS - 8 - 8 * k));
    return writer->count + FINAL_BYTES - 1;
}

/* Each chunk is coded at its own place in `coded`, and is stored if it outgrows that. A subwarp
 * that has finished goes on stepping with the others of its group, to no effect. */
KERNEL(ADAPTIVE_ITEMS)
encode_adaptive(const GLOBAL u8 *restrict batch, const GLOBAL u64 *restrict marks,
                GLOBAL adaptive_chunk *restrict chunks, u32 first_chunk, GLOBAL u8 *restrict coded)
{
    LOCAL run_tables tables[GROUP_SUBWARPS];
    GLOBAL adaptive_chunk *chunk =
        &chunks[first_chunk + group_id() * GROUP_SUBWARPS + subwarp_id()];
    const u32 first = chunk->first_byte;
    const u32 room = chunk->bytes;
    run_source source = {first, first + room, first - MARK_BYTES, 0};
    bool is_live = MAX_RUN_BYTES + FINAL_BYTES <= room;
    range_writer writer = {coded + first, 0, 0xFFFFFFFFU, 0, is_live && subwarp_item() == 0};
    run_model model;
    start_run_model(&model, &tables[subwarp_id()]);
    u32 next_byte = batch[first];
    u32 size = room;
    while (in_any_subwarp(is_live)) {
        const u32 byte = next_byte;
        const u32 length = is_live ? take_length(&source, marks) : 1;
        next_byte = batch[source.next];
        put_modelled_run(&writer, &model, byte, length);
        if (source.next == source.end && writer.writes)
            size = finish_range(&writer);
        is_live &= source.next < source.end && writer.count + MAX_RUN_BYTES + FINAL_BYTES <= room;
        writer.writes &= is_live;
    }
    if (subwarp_item() == 0)
        chunk->coded = size;
}

/* The chunks of a stream that stays uncoded have no size. */
KERNEL(TEAM_ITEMS)
pack_adaptive(const GLOBAL u8 *batch, const GLOBAL u8 *coded, const GLOBAL adaptive_chunk *chunks,
              GLOBAL u8 *bodies)
{
    const adaptive_chunk chunk = chunks[group_id()];
    const bool is_stored = chunk.coded == chunk.bytes;
    team_copy(bodies, chunk.first_coded, is_stored ? batch : coded, chunk.first_byte + !is_stored,
              chunk.coded);
}
