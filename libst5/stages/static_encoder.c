#include "stages/static_coder.h"

enum { STATES = FIRST_CODER_BUFFER, PLACES, MOVES, RUNS, TOKENS, COUNTS, WORDS };
enum { CUTTING, CODING, PACKING };

void plan_static_encoder(stage_plan *plan)
{
    const batch_extent *extent = plan->extent;
    const u64 streams = batch_streams(extent);
    const u64 bytes = batch_room(extent);
    plan_slices(plan);
    need_shared(plan, STATES, streams * sizeof(coder_state));
    need_shared(plan, PLACES, batch_slices(extent) * SLICE_SHARES * sizeof(u32));
    need_shared(plan, CHUNKS, bytes / CHUNK_RUNS * sizeof(chunk_size));
    need_shared(plan, MOVES, bytes / CHUNK_RUNS * sizeof(chunk_move));
    need(plan, RUNS, 4 * bytes, CUTTING, CODING);
    need(plan, TOKENS, 4 * bytes, CODING, CODING);
    need(plan, COUNTS, streams * sizeof(u32) * TABLE_SLOTS, CODING, CODING);
    need(plan, WORDS, 4 * bytes, CODING, PACKING);
    plan->input_until = CUTTING;
    plan->output_from = PACKING;
    plan->side_bytes =
        (u64)extent->streams * TABLE_SLOTS +
        (2 * (u64)extent->room / CHUNK_RUNS + 4 * extent->streams) * MAX_NUMBER_BYTES;
}

static coder_state *state_of(const stage_run *run, u32 s)
{
    return (coder_state *)run->buffers[STATES].host + s;
}

static const chunk_size *chunks_of(const stage_run *run, u32 s)
{
    return (const chunk_size *)run->buffers[CHUNKS].host + state_of(run, s)->first_chunk;
}

/* Fills RUNS and numbers the chunks. Returns the most that a stream has, or 0 on failure. */
static u32 cut_runs(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 shares = send_slices(run) * SLICE_SHARES;
    launch_count_runs(queue, shares, at[INPUT], at[SLICES], at[PLACES]);
    queue_fetch(queue, at[PLACES], sizeof(u32) * shares);
    if (!queue_finish(queue))
        return 0;
    u32 *place = at[PLACES].host;
    u32 most_runs = 0;
    for (u32 s = 0; s < run->count; s++) {
        const stream *stream = run->streams[s];
        coder_state *state = state_of(run, s);
        *state = (coder_state){
            .base = stream->offset, .limit = coded_limit(stream), .first_chunk = run->listed};
        for (u32 share = 0; share < slices_in(stream) * SLICE_SHARES; share++, place++) {
            const u32 runs = *place;
            *place = state->run_count;
            state->run_count += runs;
        }
        run->listed += divide_up(state->run_count, CHUNK_RUNS);
        most_runs = max_u32(most_runs, state->run_count);
    }
    queue_send(queue, at[STATES], run->count * sizeof(coder_state));
    queue_send(queue, at[PLACES], sizeof(u32) * shares);
    launch_emit_runs(queue, shares, at[INPUT], at[SLICES], at[PLACES], at[RUNS]);
    return divide_up(most_runs, CHUNK_RUNS);
}

static bool code_runs(stage_run *run, u32 most_chunks)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 count = run->count;
    const bool by_warps = has_few_chunks(run);
    const u32 chunk_groups =
        divide_up(most_chunks, by_warps ? 1 : queue->traits.team_items * queue->traits.lanes);
    const u32 count_groups = divide_up(most_chunks, CHUNKS_PER_COUNT);
    (by_warps ? launch_model_by_warps : launch_model_chunks)(queue, count * chunk_groups, at[RUNS],
                                                             at[STATES], chunk_groups, at[TOKENS]);
    queue_fill(queue, at[COUNTS], 0, sizeof(u32) * count * TABLE_SLOTS);
    launch_count_tokens(queue, count * count_groups, at[RUNS], at[TOKENS], at[STATES], count_groups,
                        at[COUNTS]);
    launch_choose_codes(queue, table_groups(run), at[COUNTS], at[CODES], at[CDFS], at[STATES]);
    (by_warps ? launch_code_by_warps : launch_code_chunks)(queue, count * chunk_groups, at[RUNS],
                                                           at[TOKENS], at[STATES], chunk_groups,
                                                           at[CDFS], at[WORDS], at[CHUNKS]);
    queue_fetch(queue, at[CODES], (size_t)count * TABLE_SLOTS);
    queue_fetch(queue, at[CHUNKS], sizeof(chunk_size) * run->listed);
    return queue_finish(queue);
}

/* Gives a stream its output, if that is short enough, and returns how many chunks go there. */
static u32 place_chunks(stage_run *run, u32 s, chunk_move *moves)
{
    const stream *stream = run->streams[s];
    const chunk_size *sizes = chunks_of(run, s);
    const u32 count = divide_up(state_of(run, s)->run_count, CHUNK_RUNS);
    u64 size = 0;
    for (u32 chunk = 0; chunk < count; chunk++) {
        if (sizes[chunk].words > CHUNK_WORDS)
            return 0;
        size += 2 * (u64)sizes[chunk].words;
    }
    if (size >= coded_limit(stream) || !add_output(run, s, (u32)size))
        return 0;
    for (u32 chunk = 0, to = stream->outputs->offset; chunk < count; to += moves[chunk++].bytes)
        moves[chunk] =
            (chunk_move){stream->offset + chunk * CHUNK_RUNS, to, 2 * sizes[chunk].words};
    return count;
}

void encode_runs(stage_run *run)
{
    const buffer *at = run->buffers;
    if (!code_runs(run, cut_runs(run)))
        return;
    u32 moves = 0;
    for (u32 s = 0; s < run->count; s++)
        moves += place_chunks(run, s, (chunk_move *)at[MOVES].host + moves);
    queue_send(run->queue, at[MOVES], moves * sizeof(chunk_move));
    launch_pack_chunks(run->queue, moves, at[WORDS], at[MOVES], at[OUTPUT]);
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
    bit_writer writer = *out; /* a copy that the stores cannot alias stays in registers */
    write_tables(&writer, codes_of(run, s));
    write_directory(&writer, state_of(run, s)->run_count, chunks_of(run, s));
    *out = writer;
}
