/* Reads an archive like a file. A job on a pool thread fills the cache: with just the segments that
 * a read needs, or while reads are sequential, with all that follow. */
#include "api/reader.h"
#include "os/fork.h"

#include <inttypes.h>

#define FETCHED_PAGES ((size_t)8)
#define PAGE_BYTES 4096U
#define LINE_BYTES 64U

static u64 content_size(const st5_reader *reader)
{
    return reader->has_index ? reader->index.content_size : ST5_UNKNOWN_SIZE;
}

static void run_job(void *argument)
{
    st5_reader *reader = argument;
    run_jobs(reader->context, ST5_DECOMPRESS, &reader->job, 1);
    end_filling(&reader->cache);
}

static void join_job(st5_reader *reader)
{
    wait_for_group(&reader->context->host.pool, &reader->thread);
    reader->has_job = reader->reads_ahead = false;
}

bool has_lost_job(const st5_reader *reader)
{
    return reader->has_job && reader->context->process != process_id();
}

void stop_reader_job(st5_reader *reader)
{
    st5_context *context = reader->context;
    if (!reader->has_job)
        return;
    context->is_cancelled = true;
    stop_filling(&reader->cache);
    join_job(reader);
}

static bool has_own_job(const st5_reader *reader, failure *failure)
{
    return !has_lost_job(reader) || FAIL(failure, ST5_ERROR_ARGUMENT,
                                         "the process forked while this reader was decoding ahead");
}

static bool require_index(st5_reader *reader, failure *failure)
{
    if (reader->has_index || !can_seek(&reader->source))
        return true;
    if (!has_own_job(reader, failure))
        return false;
    stop_reader_job(reader);
    reader->context->is_cancelled = false;
    reader->needs_index = !load_index(reader, failure);
    return reader->has_index;
}

/* Both lie between segments. */
static bool start_job(st5_reader *reader, u64 start, u64 end, failure *failure)
{
    st5_context *context = reader->context;
    stop_reader_job(reader);
    notice_fork(context);
    reader->job = (job){.scope = reader->has_index ? ONE_RANGE : WHOLE_FRAMES,
                        .source = reader->source,
                        .sink = {.kind = TO_LENDER,
                                 .capacity = UINT64_MAX,
                                 .lend = lend_slot,
                                 .filled = fill_slot,
                                 .user = &reader->cache},
                        .range_offset = start,
                        .range_length = end - start,
                        .index = reader->has_index ? &reader->index : NULL};
    context->is_cancelled = false;
    begin_filling(&reader->cache, start, end);
    reader->has_job = run_on_pool(&context->host.pool, &reader->thread, run_job, reader);
    reader->reads_ahead = reader->has_job && end == content_size(reader);
    if (!reader->has_job)
        end_filling(&reader->cache);
    return reader->has_job || FAIL(failure, ST5_ERROR_MEMORY, "cannot start a thread");
}

static u64 segment_offset(const st5_reader *reader, u64 number)
{
    return number < reader->index.segments.count ? place_of(&reader->index, number)->content_offset
                                                 : content_size(reader);
}

static u64 start_of_segment_at(const st5_reader *reader, u64 position)
{
    return segment_offset(reader, find_segment(&reader->index, position));
}

static bool is_sequential(const st5_reader *reader)
{
    return reader->bytes_in_row >= min_u64(SEQUENCE_BYTES, reader->index.largest_segment);
}

static bool is_cancelled(const st5_reader *reader, failure *failure)
{
    if (reader->context->is_read_cancelled)
        record_status(failure, ST5_ERROR_CANCELLED);
    return has_failed(failure);
}

/* For the segment at the position, and the others that the read's `size` bytes need. */
static bool start_job_here(st5_reader *reader, size_t size, failure *failure)
{
    if (!reader->has_index)
        return reader->has_job || start_job(reader, 0, UINT64_MAX, failure);
    const u64 left = content_size(reader) - reader->position;
    const u64 last = reader->position + (is_sequential(reader) ? left : min_u64(size, left)) - 1;
    return start_job(reader, start_of_segment_at(reader, reader->position),
                     segment_offset(reader, find_segment(&reader->index, last) + 1), failure);
}

/* Waits until the segment is held or the job has ended. */
static bool wait_for_job(st5_reader *reader, failure *failure)
{
    for (bool has_ended = false; !reader->slot && !has_ended;) {
        if (is_cancelled(reader, failure))
            return false;
        reader->slot = await_segment(&reader->cache, reader->position, &has_ended);
        /* After a random read, nothing runs on, so the process may fork. */
        if (reader->slot &&
            slot_end(reader->slot) == reader->job.range_offset + reader->job.range_length)
            join_job(reader);
    }
    return true;
}

/* Returns false on failure, or at an end that was not known. A job that an earlier read
 * started may have failed elsewhere, so only the failure of a job started here counts. */
static bool fetch_segment(st5_reader *reader, size_t size, failure *failure)
{
    if (!has_own_job(reader, failure) || is_cancelled(reader, failure))
        return false;
    /* In this order, a segment that arrives meanwhile is not missed. */
    const bool is_on_its_way =
        is_coming(&reader->cache, start_of_segment_at(reader, reader->position));
    reader->slot = hold_segment(&reader->cache, reader->position);
    if (is_on_its_way && !wait_for_job(reader, failure))
        return false;
    if (!reader->slot && (!start_job_here(reader, size, failure) || !wait_for_job(reader, failure)))
        return false;
    if (reader->slot)
        return true;
    *failure = has_failed(&reader->job.failure) ? reader->job.failure : reader->cache.failure;
    /* Only the index lets a job begin again in the middle. */
    reader->needs_index = has_failed(failure);
    return false;
}

/* Starts on the following segments while the caller is busy with this one. */
static void read_ahead(st5_reader *reader)
{
    if (has_lost_job(reader))
        return;
    const u64 start = end_of_cached(&reader->cache, slot_end(reader->slot));
    reader->planned_until = slot_end(reader->slot);
    if (start < content_size(reader) && !is_coming(&reader->cache, start) &&
        start - reader->slot->offset < reader->cache.capacity)
        (void)start_job(reader, start, content_size(reader), &(failure){0});
}

/* Short reads are bound by how fast one core draws from memory, and it draws half again as fast
 * from several pages at once. So a read fetches as much as it took, a part from each of the next
 * pages. Fetching them one after another is slower than fetching nothing. */
static void fetch_following(const cache_slot *slot, size_t start, size_t size)
{
    const size_t reach = FETCHED_PAGES * PAGE_BYTES;
    const size_t step = FETCHED_PAGES * LINE_BYTES;
    if (size > reach || start + size + reach + PAGE_BYTES > slot->content.size)
        return;
    for (size_t at = round_up(start, step); at < start + size; at += step) {
        const u8 *page = (const u8 *)slot->content.bytes + at - at % PAGE_BYTES;
        for (size_t k = 0; k < FETCHED_PAGES; k++)
            __builtin_prefetch(page + reach - k * PAGE_BYTES +
                                   (k * PAGE_BYTES + at % PAGE_BYTES) / FETCHED_PAGES,
                               0, 2);
    }
}

/* Where the size is not known, the job checks each segment before it decodes it. */
static bool is_within_limit(const st5_reader *reader, failure *failure)
{
    return reader->index.content_size <= reader->context->max_output ||
           FAIL(failure, ST5_ERROR_LIMIT,
                "the content has %" PRIu64 " bytes, and the limit is %" PRIu64,
                reader->index.content_size, reader->context->max_output);
}

st5_status st5_reader_read(st5_reader *reader, void *out, size_t size, size_t *got)
{
    if (got)
        *got = 0;
    if (!reader)
        return ST5_ERROR_ARGUMENT;
    st5_context *context = reader->context;
    clear_failure(&context->failure);
    if (!require(context, got && (out || !size), "a pointer is NULL") ||
        (reader->needs_index && !require_index(reader, &context->failure)) ||
        !is_within_limit(reader, &context->failure))
        return end_call(context);
    atomic_store_explicit(&context->is_read_cancelled, false, memory_order_relaxed);
    if (reader->position != reader->read_end)
        reader->bytes_in_row = 0;
    const bool was_sequential = is_sequential(reader);
    while (*got < size && reader->position < content_size(reader)) {
        const cache_slot *slot = reader->slot;
        if ((!slot || reader->position - slot->offset >= slot->content.size) &&
            !fetch_segment(reader, size - *got, &context->failure))
            break;
        if (was_sequential && !reader->reads_ahead &&
            slot_end(reader->slot) != reader->planned_until)
            read_ahead(reader);
        slot = reader->slot;
        const size_t part = min_u64(size - *got, slot_end(slot) - reader->position);
        memcpy((u8 *)out + *got, (u8 *)slot->content.bytes + (reader->position - slot->offset),
               part);
        fetch_following(slot, reader->position - slot->offset, part);
        *got += part;
        reader->position += part;
    }
    reader->bytes_in_row += *got;
    reader->read_end = reader->position;
    return end_call(context);
}

st5_status st5_reader_seek(st5_reader *reader, uint64_t offset)
{
    if (!reader)
        return ST5_ERROR_ARGUMENT;
    clear_failure(&reader->context->failure);
    if (require(reader->context, can_seek(&reader->source) || offset >= reader->position,
                "this input cannot seek backwards") &&
        require_index(reader, &reader->context->failure))
        reader->position = offset;
    /* A fresh reader expects to be read through, but not one that is sent somewhere first. */
    if (reader->read_end == 0)
        reader->bytes_in_row = 0;
    return end_call(reader->context);
}

uint64_t st5_reader_tell(const st5_reader *reader)
{
    return reader ? reader->position : 0;
}

/* For the calls that have no status: if the index does not load, the next read says why. No reader
 * is const in itself. */
static bool is_indexed(const st5_reader *reader)
{
    return reader && require_index((st5_reader *)reader, &(failure){0}) && reader->has_index;
}

uint64_t st5_reader_size(const st5_reader *reader)
{
    return is_indexed(reader) ? content_size(reader) : ST5_UNKNOWN_SIZE;
}

uint64_t st5_reader_segment_count(const st5_reader *reader)
{
    return is_indexed(reader) ? reader->index.segments.count : 0;
}

uint64_t st5_reader_segment_offset(const st5_reader *reader, uint64_t number)
{
    return is_indexed(reader) ? segment_offset(reader, number) : ST5_UNKNOWN_SIZE;
}

void st5_reader_frame_start(const st5_reader *reader, uint64_t number, uint64_t *archive_offset,
                            uint64_t *content_offset)
{
    u64 in_archive = is_indexed(reader) ? reader->source.size : ST5_UNKNOWN_SIZE;
    u64 in_content = st5_reader_size(reader);
    if (number < st5_reader_segment_count(reader)) {
        const segment_place *place = place_of(&reader->index, number);
        in_archive = place->frame_start;
        in_content = place->content_offset - place->frame_offset;
    }
    if (archive_offset)
        *archive_offset = in_archive;
    if (content_offset)
        *content_offset = in_content;
}
