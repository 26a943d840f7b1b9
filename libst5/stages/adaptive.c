/* The adaptive coder: runs, range-coded with a model that starts afresh for each chunk. */
#include "adaptive/layout.h"
#include "stages/stage.h"

enum { CHUNKS = FIRST_OWN_BUFFER, FIRST_CHUNKS, PAGE_RUNS, MARKS, CODED };
enum { CODING, PACKING };

/* Twice as many would save 0.15% of the size, and double the least time that a GPU takes. */
#define WANTED_RUNS 16384U
#define MAX_PAGES (1U << PAGE_COUNT_BITS)
#define SIZE_ORDER 13U

_Static_assert(STREAM_ALIGNMENT % PAGE_BYTES == 0, "streams start on a page");
_Static_assert(WANTED_RUNS + PAGE_BYTES <= MAX_ADAPTIVE_RUNS, "a chunk's last page always fits");

static void plan_adaptive(stage_plan *plan)
{
    const u64 bytes = batch_room(plan->extent);
    const u64 pages = bytes / PAGE_BYTES;
    need_shared(plan, CHUNKS, (pages + NVIDIA_GROUP_SUBWARPS) * sizeof(adaptive_chunk));
    if (plan->decodes)
        return;
    plan_slices(plan);
    need_on_host(plan, FIRST_CHUNKS, (batch_streams(plan->extent) + 1) * sizeof(u32));
    need_shared(plan, PAGE_RUNS, pages * sizeof(u16));
    need(plan, MARKS, bytes / MARK_BYTES * sizeof(u64), CODING, CODING);
    need(plan, CODED, bytes, CODING, PACKING);
    plan->output_from = PACKING;
    plan->side_bytes = plan->extent->room / PAGE_BYTES * (u64)(1 + MAX_NUMBER_BYTES);
}

static u32 group_chunks(const queue *queue)
{
    return queue->traits.shape == ST5_SHAPE_NVIDIA ? NVIDIA_GROUP_SUBWARPS : 1;
}

/* Sends the list, with empty chunks to fill the last work-group. Returns the number of groups. */
static u32 send_chunks(const stage_run *run)
{
    const u32 groups = divide_up(run->listed, group_chunks(run->queue));
    const u32 padded = groups * group_chunks(run->queue);
    adaptive_chunk *chunks = run->buffers[CHUNKS].host;
    memset(chunks + run->listed, 0, (padded - run->listed) * sizeof *chunks);
    queue_send(run->queue, run->buffers[CHUNKS], padded * sizeof *chunks);
    return groups;
}

/* A few times what a GPU holds at once, which keeps a launch far below a display's watchdog. */
static u32 launch_groups(const queue *queue)
{
    const queue_traits *traits = &queue->traits;
    if (traits->shape == ST5_SHAPE_CPU)
        return 1U << 30;
    return max_u32(traits->compute_units, 1) * (traits->shape == ST5_SHAPE_NVIDIA ? 64 : 16);
}

/* ---- Encoding ---- */

static bool mark_runs(stage_run *run)
{
    const buffer *at = run->buffers;
    launch_mark_run_ends(run->queue, send_slices(run), at[INPUT], at[SLICES], at[MARKS],
                         at[PAGE_RUNS]);
    queue_fetch(run->queue, at[PAGE_RUNS], batch_room(run->extent) / PAGE_BYTES * sizeof(u16));
    return queue_finish(run->queue);
}

/* Equal numbers of runs take equal time, and pay alike for the model's learning. */
static void cut_chunks(stage_run *run, const stream *stream)
{
    const u16 *page_runs = run->buffers[PAGE_RUNS].host;
    adaptive_chunk *chunks = run->buffers[CHUNKS].host;
    const u32 end = stream->offset + stream->size;
    for (u32 at = stream->offset; at < end;) {
        const u32 first = at;
        const u32 limit = min_u32(end, first + MAX_PAGES * PAGE_BYTES);
        for (u32 runs = 0; runs < WANTED_RUNS && at < limit; at += PAGE_BYTES)
            runs += page_runs[at / PAGE_BYTES];
        chunks[run->listed++] =
            (adaptive_chunk){.first_byte = first, .bytes = min_u32(at, end) - first};
    }
}

/* Gives a stream its output, if that is short enough, and sets where each chunk goes. */
static void place_chunks(stage_run *run, u32 s)
{
    const stream *stream = run->streams[s];
    const u32 *firsts = run->buffers[FIRST_CHUNKS].host;
    adaptive_chunk *chunks = run->buffers[CHUNKS].host;
    u32 size = 0;
    for (u32 i = firsts[s]; i < firsts[s + 1]; i++) {
        chunks[i].first_coded = size;
        size += chunks[i].coded;
    }
    const bool is_coded = size < coded_limit(stream) && add_output(run, s, size);
    for (u32 i = firsts[s]; i < firsts[s + 1]; i++) {
        if (is_coded)
            chunks[i].first_coded += stream->outputs->offset;
        else
            chunks[i].coded = 0;
    }
}

static void encode_chunks(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    u32 *firsts = at[FIRST_CHUNKS].host;
    if (!mark_runs(run))
        return;
    firsts[0] = 0;
    for (u32 s = 0; s < run->count; s++) {
        cut_chunks(run, run->streams[s]);
        firsts[s + 1] = run->listed;
    }
    const u32 groups = send_chunks(run);
    for (u32 done = 0; done < groups; done += launch_groups(queue))
        launch_encode_adaptive(queue, min_u32(groups - done, launch_groups(queue)), at[INPUT],
                               at[MARKS], at[CHUNKS], done * group_chunks(queue), at[CODED]);
    queue_fetch(queue, at[CHUNKS], run->listed * sizeof(adaptive_chunk));
    if (!queue_finish(queue))
        return;
    for (u32 s = 0; s < run->count; s++)
        place_chunks(run, s);
    send_chunks(run);
    launch_pack_adaptive(queue, run->listed, at[INPUT], at[CODED], at[CHUNKS], at[OUTPUT]);
}

static void write_chunk_list(const stage_run *run, u32 s, bit_writer *out)
{
    const u32 *firsts = run->buffers[FIRST_CHUNKS].host;
    const adaptive_chunk *chunks = run->buffers[CHUNKS].host;
    for (u32 i = firsts[s]; i < firsts[s + 1]; i++) {
        put_bits(out, divide_up(chunks[i].bytes, PAGE_BYTES) - 1, PAGE_COUNT_BITS);
        if (i + 1 < firsts[s + 1])
            put_number(out, chunks[i].coded, SIZE_ORDER);
    }
}

/* ---- Decoding ---- */

static bool read_chunk_list(stage_run *run, u32 s, bit_reader *in)
{
    adaptive_chunk *chunks = run->buffers[CHUNKS].host;
    const stream *stream = run->streams[s];
    adaptive_chunk next = {.first_byte = stream->offset,
                           .first_coded = stream->outputs->offset,
                           .segment = stream->segment->number};
    u32 bytes_left = stream->size;
    u32 coded_left = stream->outputs->size;
    u32 listed = run->listed;
    while (bytes_left > 0) {
        const u32 pages = get_bits(in, PAGE_COUNT_BITS) + 1;
        next.bytes = min_u32(pages * PAGE_BYTES, bytes_left);
        const u64 coded = next.bytes < bytes_left ? get_number(in, SIZE_ORDER) : coded_left;
        if (pages > divide_up(bytes_left, PAGE_BYTES) || coded > min_u32(next.bytes, coded_left))
            return false;
        next.coded = (u32)coded;
        chunks[listed++] = next;
        next.first_byte += next.bytes;
        next.first_coded += next.coded;
        bytes_left -= next.bytes;
        coded_left -= next.coded;
    }
    if (coded_left > 0)
        return false;
    run->listed = listed;
    return true;
}

static void decode_chunks(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 groups = send_chunks(run);
    for (u32 done = 0; done < groups; done += launch_groups(queue))
        launch_decode_adaptive(queue, min_u32(groups - done, launch_groups(queue)), at[INPUT],
                               at[CHUNKS], done * group_chunks(queue), at[OUTPUT], at[DAMAGE]);
}

const stage adaptive_stage = {
    .name = "adaptive",
    .kernels = "WITH_ADAPTIVE",
    .costs = {{.host_nanoseconds = 16, .gpu_batch_bytes = 64 * MIB},
              {.host_nanoseconds = 32, .gpu_batch_bytes = 64 * MIB}},
    .plan = plan_adaptive,
    .encode = encode_chunks,
    .decode = decode_chunks,
    .write_side = write_chunk_list,
    .read_side = read_chunk_list,
};
