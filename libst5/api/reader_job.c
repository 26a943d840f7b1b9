/* Fills a reader's cache. As with a stream, the caller's thread cuts a job and takes its output.
 * The job has just the segments that a read needs, or while reads are sequential, all that follow.
 */
#include "api/reader.h"
#include "schedule/plan.h"

#define LEAST_USUAL_CACHE (256 * MIB)
#define MAX_CACHED_SEGMENTS 256U
#define CUTS_AHEAD 2U /* for each segment that is read, where cutting one means fetching it */

/* The cached segment that holds this position, which then counts as used, or NULL. */
static packet *use_cached(st5_reader *reader, u64 position)
{
    packet **link = &reader->cache;
    while (*link && position - (*link)->offset >= (*link)->size)
        link = &(*link)->next;
    packet *found = *link;
    if (found) {
        *link = found->next;
        found->next = reader->cache;
        reader->cache = found;
    }
    return found;
}

bool evict(st5_reader *reader, u64 start, u64 end, bool is_inside)
{
    packet **oldest = NULL;
    for (packet **link = &reader->cache; *link; link = &(*link)->next)
        if (((*link)->offset >= start && (*link)->offset < end) == is_inside)
            oldest = link;
    if (!oldest)
        return false;
    packet *victim = *oldest;
    *oldest = victim->next;
    reader->cached_count--;
    reader->cached_bytes -= victim->room.size;
    free_packet(reader->has_job ? &reader->pipeline.output : NULL, victim);
    return true;
}

bool has_own_job(const st5_reader *reader, failure *failure)
{
    return !reader->has_job || !is_forked(reader->context) ||
           FAIL(failure, ST5_ERROR_ARGUMENT,
                "the process forked while this reader was decoding ahead");
}

/* In the content, where the job's next output starts. */
static u64 next_offset(const st5_reader *reader)
{
    return reader->job.range_offset + reader->pipeline.output.taken;
}

/* Moves that into the cache, if it has come. */
static bool take_output(st5_reader *reader)
{
    packet_store *output = &reader->pipeline.output;
    packet *packet = next_output(output);
    if (!packet)
        return false;
    packet->offset = next_offset(reader);
    output->taken += packet->size;
    reader->packets_taken++;
    if (use_cached(reader, packet->offset)) {
        free_packet(output, packet);
    } else {
        packet->next = reader->cache;
        reader->cache = packet;
        reader->cached_count++;
        reader->cached_bytes += packet->room.size;
    }
    return true;
}

void stop_job(st5_reader *reader)
{
    if (!reader->has_job)
        return;
    while (take_output(reader)) {
    }
    abandon_cutting(&reader->cutter);
    reader->context->is_cancelled = false;
    reader->has_job = false;
}

/* Both lie between segments. */
static void start_job(st5_reader *reader, u64 start, u64 end)
{
    stop_job(reader);
    notice_fork(reader->context);
    reader->job = (job){.scope = reader->has_index ? ONE_RANGE : WHOLE_FRAMES,
                        .source = reader->source,
                        .sink = {.kind = TO_PACKETS, .capacity = UINT64_MAX},
                        .range_offset = start,
                        .range_end = end,
                        .index = reader->has_index ? &reader->index : NULL};
    reader->pipeline = (pipeline){0};
    reader->packets_taken = 0;
    reader->has_job = true;
    open_pipeline(&reader->pipeline, reader->context, ST5_DECOMPRESS);
    begin_cutting(&reader->cutter, &reader->pipeline, &reader->job);
}

/* Whether the job has cut the segment at this position, or cuts it next, and has yet to give it. */
static bool is_coming(const st5_reader *reader, u64 position)
{
    const job *job = &reader->job;
    if (!reader->has_job || !reader->has_index)
        return reader->has_job;
    const u64 start = segment_offset(reader, find_segment(&reader->index, position));
    return start >= next_offset(reader) && start - job->range_offset <= job->cut_output &&
           start < job->range_end;
}

/* The cache gets what the decoder leaves of the memory, which only the segments themselves tell. */
static void size_cache(st5_reader *reader, const segment_header *header)
{
    const st5_context *context = reader->context;
    const u64 budget = usual_budget(context);
    reader->longest = max_u64(reader->longest, header->length);
    reader->neediest = max_u64(reader->neediest, segment_memory(context, NULL, header));
    const u64 usual = max_u64(LEAST_USUAL_CACHE, reader->usual_segments * reader->longest);
    const u64 wanted = context->cache_bytes ? context->cache_bytes : min_u64(usual, budget / 4);
    reader->capacity =
        min_u64(min_u64(wanted, content_size(reader)),
                context->memory_limit ? budget - min_u64(budget, reader->neediest) : UINT64_MAX);
    reader->pipeline.set_aside = context->memory_limit ? reader->capacity : 0;
}

/* What lies between the current segment and the job's output stays. A segment that is larger than
 * the cache has it to itself. */
static bool make_room(st5_reader *reader, const segment_header *header)
{
    const u64 ahead = reader->job.cut_output - reader->pipeline.output.taken;
    const u64 count = reader->job.tasks - reader->packets_taken;
    const u64 start = reader->current ? reader->current->offset : UINT64_MAX;
    const u64 end = reader->current ? max_u64(next_offset(reader), start + 1) : 0;
    size_cache(reader, header);
    while (reader->cached_bytes + ahead + header->length > reader->capacity ||
           reader->cached_count + count >= MAX_CACHED_SEGMENTS)
        if (!evict(reader, start, end, false))
            return reader->cached_count + count == 0;
    return true;
}

/* Returns whether it got any further. A pipe or a callback may have nothing more until the caller
 * has answered what it sent, so it is not waited for while there is output to come. */
static bool cut_more(st5_reader *reader)
{
    cutter *cutter = &reader->cutter;
    source *source = &reader->job.source;
    failure failure = {0};
    if (cutter->is_cut)
        return false;
    const bool is_busy = reader->current || reader->job.tasks > reader->packets_taken;
    source->wait_milliseconds = is_busy ? 1 : WAIT_MILLISECONDS;
    cut_state state = find_next(cutter);
    if (state == HAS_SEGMENT)
        state = make_room(reader, &cutter->next.header) ? cut_next(cutter) : WANTS_ROOM;
    if (state != WANTS_INPUT)
        return state == HAS_SEGMENT || state == IS_CUT;
    if (source->kind == FROM_PIPE)
        return !reader->current;
    if (is_busy && !cutter->has_next && bytes_at_hand(source, 1) == 0)
        return false;
    if (!feed_job(reader, &failure))
        end_cutting(cutter, &failure);
    return true;
}

/* Returns false if the read is cancelled. Else the segment is current, or the job has ended. */
static bool await_segment(st5_reader *reader, failure *failure)
{
    for (;;) {
        const bool is_finished = reader->job.is_finished;
        while (take_output(reader) && next_offset(reader) <= reader->position) {
        }
        if (next_offset(reader) > reader->position)
            reader->current = use_cached(reader, reader->position);
        if (reader->current || is_finished)
            return true;
        if (!cut_more(reader))
            wait_for_workers(&reader->pipeline, &reader->cutter.news_seen);
        if (!check_cancel(&reader->context->is_read_cancelled, failure) ||
            !check_tick(reader->context, failure))
            return false;
    }
}

/* A job that an earlier read started may have failed elsewhere, so only the failure of a job
 * started here counts. */
bool fetch_segment(st5_reader *reader, u64 last, failure *failure)
{
    const archive_index *index = &reader->index;
    if (!has_own_job(reader, failure) ||
        !check_cancel(&reader->context->is_read_cancelled, failure))
        return false;
    reader->current = use_cached(reader, reader->position);
    if (!reader->current && is_coming(reader, reader->position) && !await_segment(reader, failure))
        return false;
    if (!reader->current && (reader->has_index || !reader->has_job)) {
        start_job(reader,
                  reader->has_index ? segment_offset(reader, find_segment(index, reader->position))
                                    : 0,
                  segment_offset(reader, find_segment(index, last) + 1));
        if (!await_segment(reader, failure))
            return false;
    }
    if (!reader->current) {
        *failure = reader->job.failure;
        /* Only the index lets a job begin again in the middle. */
        reader->needs_index = has_failed(failure);
    } else if (reader->has_job && next_offset(reader) == reader->job.range_end) {
        stop_job(reader); /* after a random read nothing runs on, so the process may fork */
    }
    return reader->current != NULL;
}

void read_ahead(st5_reader *reader)
{
    const packet *current = reader->current;
    u64 start = reader->planned_until = packet_end(current);
    if (!has_own_job(reader, &(failure){0}))
        return;
    for (const packet *later; (later = use_cached(reader, start));)
        start = packet_end(later);
    if (start < content_size(reader) && !is_coming(reader, start) &&
        start - current->offset < reader->capacity)
        start_job(reader, start, content_size(reader));
    if (!reader->has_job)
        return;
    /* If the content does not fit, the job reuses what has been passed, which saves the faults of
     * fresh memory. The segment before this one stays, since parsers step back a little. */
    const packet *before = current->offset ? use_cached(reader, current->offset - 1) : NULL;
    while (before && content_size(reader) > reader->capacity &&
           evict(reader, reader->job.range_offset, before->offset, true)) {
    }
    const u64 most = needs_packets(&reader->source) ? reader->job.tasks + CUTS_AHEAD : UINT64_MAX;
    while (reader->job.tasks < most && cut_more(reader)) {
    }
    (void)start_work(&reader->pipeline);
}
