#include "stages/static_coder.h"

enum { STATES = FIRST_CODER_BUFFER, PLACES, RUNS, TOKENS, COUNTS, WORDS };
enum { CUTTING, CODING, PACKING };

void plan_static_encoder(stage_plan *plan)
{
    const u64 count = plan->extent->count;
    const u64 bytes = batch_bytes(plan->extent);
    need_shared(plan, STATES, count * sizeof(segment_state));
    need_shared(plan, PLACES, (bytes / CHUNK_RUNS + count) * sizeof(u32));
    need_shared(plan, CHUNKS, bytes / CHUNK_RUNS * sizeof(chunk_size));
    need(plan, RUNS, 4 * bytes, CUTTING, CODING);
    need(plan, TOKENS, 4 * bytes, CODING, CODING);
    need(plan, COUNTS, count * sizeof(u32) * TABLE_SLOTS, CODING, CODING);
    need(plan, WORDS, 4 * bytes, CODING, PACKING);
    plan->input_until = CUTTING;
    plan->output_from = PACKING;
    plan->side_bytes =
        TABLE_SLOTS + (2 * (u64)plan->extent->stride / CHUNK_RUNS + 4) * MAX_NUMBER_BYTES;
}

/* Fills RUNS, and returns the most chunks that a segment has, or 0 on failure. */
static u32 cut_runs(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 count = run->extent->count;
    const u32 slices = segment_slices(run->extent);
    segment_state *states = at[STATES].host;
    for (u32 s = 0; s < count; s++)
        states[s] =
            (segment_state){.size = run->segments[s].length,
                            .literal_size = uses_stage(run, s) ? run->segments[s].literal_size : 0};
    queue_send(queue, at[STATES], count * sizeof *states);
    launch_count_runs(queue, count * slices, at[INPUT], at[STATES], run->extent->stride, slices,
                      at[PLACES]);
    queue_fetch(queue, at[PLACES], sizeof(u32) * count * slices);
    if (!queue_finish(queue))
        return 0;
    u32 *place = at[PLACES].host;
    u32 most_runs = 0;
    for (u32 s = 0; s < count; s++) {
        for (u32 slice = 0; slice < slices; slice++, place++) {
            const u32 runs = *place;
            *place = states[s].run_count;
            states[s].run_count += runs;
        }
        most_runs = max_u32(most_runs, states[s].run_count);
    }
    queue_send(queue, at[STATES], count * sizeof *states);
    queue_send(queue, at[PLACES], sizeof(u32) * count * slices);
    launch_emit_runs(queue, count * slices, at[INPUT], at[STATES], run->extent->stride, slices,
                     at[PLACES], at[RUNS]);
    return divide_up(most_runs, CHUNK_RUNS);
}

static bool code_runs(stage_run *run, u32 chunks)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 count = run->extent->count;
    const u32 stride = run->extent->stride;
    const u32 chunk_groups = divide_up(chunks, queue->traits.team_items * queue->traits.lanes);
    const u32 count_groups = divide_up(chunks, CHUNKS_PER_COUNT);
    launch_model_chunks(queue, count * chunk_groups, at[RUNS], at[STATES], stride, chunk_groups,
                        at[TOKENS]);
    queue_fill(queue, at[COUNTS], 0, sizeof(u32) * count * TABLE_SLOTS);
    launch_count_tokens(queue, count * count_groups, at[RUNS], at[TOKENS], at[STATES], stride,
                        count_groups, at[COUNTS]);
    launch_choose_codes(queue, table_groups(run), at[COUNTS], at[CODES], at[CDFS], at[STATES]);
    launch_code_chunks(queue, count * chunk_groups, at[RUNS], at[TOKENS], at[STATES], stride,
                       chunks, chunk_groups, at[CDFS], at[WORDS], at[CHUNKS]);
    queue_fetch(queue, at[CODES], (size_t)count * TABLE_SLOTS);
    queue_fetch(queue, at[CHUNKS], sizeof(chunk_size) * count * chunks);
    return queue_finish(queue);
}

static u32 runs_of(const stage_run *run, u32 s)
{
    return ((const segment_state *)run->buffers[STATES].host)[s].run_count;
}

static const chunk_size *chunks_of(const stage_run *run, u32 s)
{
    return (const chunk_size *)run->buffers[CHUNKS].host + (size_t)s * run->listed;
}

/* Sets where each chunk of a segment goes, and its body's size if that is worth packing. */
static void place_chunks(stage_run *run, u32 s, u32 *places)
{
    const chunk_size *sizes = chunks_of(run, s);
    bool fits = uses_stage(run, s);
    places[0] = 0;
    for (u32 chunk = 0; chunk < run->listed && fits; chunk++) {
        const u32 words = runs_in_chunk(runs_of(run, s), chunk) ? sizes[chunk].words : 0;
        places[chunk + 1] = places[chunk] + words;
        fits = words <= CHUNK_WORDS && 2 * places[chunk + 1] < run->segments[s].length;
    }
    if (fits)
        run->segments[s].body_size = 2 * places[run->listed];
    else
        memset(places, 0, (run->listed + 1) * sizeof *places);
}

void encode_runs(stage_run *run)
{
    const buffer *at = run->buffers;
    const u32 count = run->extent->count;
    const u32 chunks = run->listed = cut_runs(run);
    if (!code_runs(run, chunks))
        return;
    for (u32 s = 0; s < count; s++)
        place_chunks(run, s, (u32 *)at[PLACES].host + (size_t)s * (chunks + 1));
    queue_send(run->queue, at[PLACES], sizeof(u32) * count * (chunks + 1));
    launch_pack_chunks(run->queue, count * chunks, at[WORDS], run->extent->stride, chunks,
                       at[PLACES], at[OUTPUT]);
}

INLINE void write_tables(bit_writer *writer, const u8 *codes)
{
    static const u8 unused[16];
    for (const u8 *table = codes; table < codes + (size_t)TABLE_SLOTS; table += 16) {
        const bool is_used = memcmp(table, unused, sizeof unused) != 0;
        put_bits(writer, is_used, 1);
        for (u32 symbol = 0; is_used && symbol < 16; symbol++)
            put_bits(writer, 2U * table[symbol] + (table[symbol] != 0), table[symbol] ? 7 : 1);
    }
}

INLINE void write_directory(bit_writer *writer, u32 run_count, const chunk_size *chunks)
{
    const u32 count = divide_up(run_count, CHUNK_RUNS);
    width_counts words = {0};
    width_counts bytes = {0};
    for (u32 i = 0; i < count; i++) {
        words.each[bit_width(chunks[i].words - 2)]++;
        bytes.each[bit_width(chunks[i].bytes - runs_in_chunk(run_count, i))]++;
    }
    put_number(writer, run_count, 0);
    const u32 word_order = best_order(&words);
    const u32 byte_order = best_order(&bytes);
    put_bits(writer, word_order | byte_order << ORDER_BITS, 2 * ORDER_BITS);
    for (u32 i = 0; i < count; i++) {
        put_number(writer, chunks[i].words - 2, word_order);
        put_number(writer, chunks[i].bytes - runs_in_chunk(run_count, i), byte_order);
    }
}

void write_static_side(const stage_run *run, u32 s, bit_writer *out)
{
    if (run->segments[s].body_size == run->segments[s].length)
        return;
    bit_writer writer = *out; /* a copy that the stores cannot alias stays in registers */
    write_tables(&writer, codes_of(run, s));
    write_directory(&writer, runs_of(run, s), chunks_of(run, s));
    *out = writer;
}
