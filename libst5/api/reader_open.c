/* Opens and closes a reader, and shares the memory between its cache and its jobs. */
#include "api/reader.h"
#include "schedule/plan.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define LEAST_USUAL_CACHE (256 * MIB)

/* The most that decoding one segment takes. A damaged header counts for nothing. */
static u64 least_for_job(const st5_reader *reader, const archive_index *index)
{
    u64 most = 0;
    segment_header header;
    for (size_t i = 0; i < index->segments.count; i++)
        if (read_listed_header(&reader->source, place_of(index, i), &header, &(failure){0}))
            most = max_u64(most, segment_memory(reader->context, NULL, &header));
    return most;
}

/* Segments in flight are in the cache too: one for each thread, or two if they feed a GPU. The
 * reader holds two more. */
static u32 usual_segments(const st5_context *context)
{
    const bool may_use_gpu =
        context->choice != CHOOSE_HOST && context->choice != CHOOSE_CPU && may_have_gpu();
    const u32 threads = thread_count(context);
    return max_u32(threads, may_use_gpu * 2 * min_u32(threads, GPU_WORKERS)) + 2;
}

/* With no `index`, the segments and the size are unknown. */
static bool share_memory(st5_reader *reader, const archive_index *index, failure *failure)
{
    st5_context *context = reader->context;
    const u64 limit = context->memory_limit;
    const u64 segment = index ? index->largest_segment : 0;
    const u64 size = index ? index->content_size : ST5_UNKNOWN_SIZE;
    const u64 usual = max_u64(LEAST_USUAL_CACHE,
                              (u64)usual_segments(context) *
                                  (segment ? segment : segment_size_for(ST5_MAX_BLOCK_SIZE / 64)));
    const u64 share = usual_budget(context) / 4;
    u64 capacity = context->cache_bytes ? context->cache_bytes : min_u64(usual, share);
    if (limit) {
        const u64 least = index ? least_for_job(reader, index) : limit - share;
        if (least + segment > limit)
            return FAIL(failure, ST5_ERROR_LIMIT,
                        "a reader of this archive needs %" PRIu64
                        " MiB of memory, and the limit is %" PRIu64 " MiB",
                        units_in(least + segment, MIB), limit / MIB);
        capacity = min_u64(min_u64(capacity, size), limit - least);
        context->memory_limit = max_u64(1, limit - max_u64(capacity, segment));
    }
    reader->cache.capacity = capacity;
    reader->cache.drops_behind = size > capacity;
    return true;
}

bool load_index(st5_reader *reader, failure *failure)
{
    archive_index index = {0};
    reader->has_index =
        load_whole_index(&index, &reader->source, failure) && share_memory(reader, &index, failure);
    if (reader->has_index)
        reader->index = index;
    else
        free_index(&index);
    return reader->has_index;
}

/* Frames link backwards, so the index of many takes reads all over the input, and waits until it is
 * needed. A memory limit needs it at once. */
static bool start_reading(st5_reader *reader, failure *failure)
{
    bool is_one_frame;
    if (!can_seek(&reader->source))
        return share_memory(reader, NULL, failure);
    return check_ends(&reader->source, &is_one_frame, failure) &&
           (is_one_frame || reader->memory_limit ? load_index(reader, failure)
                                                 : share_memory(reader, NULL, failure));
}

/* An st5_read_at_fn over the caller's. Until there is an index, it serves short reads from aligned
 * windows, which suit a walk in either direction. */
static int64_t read_through_window(void *user, void *bytes, size_t size, uint64_t offset)
{
    st5_reader *reader = user;
    const u64 start = offset - offset % sizeof reader->window;
    const size_t whole = min_u64(sizeof reader->window, bytes_after(&reader->source, start));
    if (reader->has_index || size >= sizeof reader->window)
        return reader->read_at(reader->user, bytes, size, offset);
    if (start != reader->window_start)
        reader->window_size = 0;
    reader->window_start = start;
    while (start + reader->window_size <= offset) {
        const size_t held = reader->window_size;
        const int64_t got =
            reader->read_at(reader->user, reader->window + held, whole - held, start + held);
        /* The trouble may lie in bytes that nobody asked for. */
        if (got <= 0 || (u64)got > whole - held)
            return reader->read_at(reader->user, bytes, size, offset);
        reader->window_size += (size_t)got;
    }
    size = min_u64(size, start + reader->window_size - offset);
    memcpy(bytes, reader->window + (offset - start), size);
    return (int64_t)size;
}

static bool begin_opening(st5_context *context, st5_reader **opened)
{
    if (opened)
        *opened = NULL;
    return begin_call(context) && require(context, opened != NULL, "the reader's place is NULL");
}

static st5_status open_reader(st5_context *context, source source, st5_reader **opened)
{
    failure *failure = &context->failure;
    st5_reader *reader = allocate(1, sizeof *reader, failure);
    if (!reader)
        return end_call(context);
    reader->context = context;
    reader->memory_limit = context->memory_limit;
    reader->source = source;
    reader->source.is_cancelled = &context->is_cancelled;
    reader->read_at = source.read_at;
    reader->user = source.user;
    reader->source.read_at = read_through_window;
    reader->source.user = reader;
    open_cache(&reader->cache, &reader->job.is_unwanted);
    reader->bytes_in_row = SEQUENCE_BYTES;
    reader->thread = THREAD_GROUP;
    context->is_busy = true;
    context->has_reader = context->is_busy = start_reading(reader, failure);
    if (context->has_reader) {
        *opened = reader;
    } else {
        close_cache(&reader->cache);
        free(reader);
    }
    return end_call(context);
}

st5_status st5_reader_open(st5_context *context, const void *in, size_t size, st5_reader **reader)
{
    job job = {0};
    return begin_opening(context, reader) && use_memory(context, &job, in, size, NULL, 0)
               ? open_reader(context, job.source, reader)
               : end_call(context);
}

st5_status st5_reader_open_fd(st5_context *context, int in, st5_reader **reader)
{
    source source;
    return begin_opening(context, reader) && open_file_source(&source, in, &context->failure)
               ? open_reader(context, source, reader)
               : end_call(context);
}

/* A pull_fn. The callback may block, so a worker that cannot wait at all is sent away. */
static ssize_t pull(void *user, u8 *bytes, size_t size, int patience, failure *failure)
{
    st5_reader *reader = user;
    if (patience == 0)
        return PULL_IDLE;
    pthread_mutex_lock(&reader->context->callback_lock);
    errno = 0;
    const int64_t got = reader->read_at(reader->user, bytes, size, reader->pulled);
    const bool ok = (got >= 0 && (u64)got <= size) || FAIL_SYSTEM(failure, ST5_ERROR_READ);
    pthread_mutex_unlock(&reader->context->callback_lock);
    reader->pulled += ok ? (u64)got : 0;
    return ok ? (ssize_t)got : PULL_FAILED;
}

st5_status st5_reader_open_callback(st5_context *context, st5_read_at_fn *read_at, void *user,
                                    uint64_t size, st5_reader **reader)
{
    if (!begin_opening(context, reader) ||
        !require(context, read_at != NULL, "the callback is NULL"))
        return end_call(context);
    const bool is_known = size != ST5_UNKNOWN_SIZE;
    const source source = {.kind = is_known ? FROM_READ_AT : FROM_CALLER,
                           .size = is_known ? size : 0,
                           .read_at = read_at,
                           .callback_lock = &context->callback_lock,
                           .pull = pull,
                           .user = user};
    return open_reader(context, source, reader);
}

void st5_reader_close(st5_reader *reader)
{
    if (!reader || has_lost_job(reader))
        return;
    st5_context *context = reader->context;
    stop_reader_job(reader);
    context->memory_limit = reader->memory_limit;
    context->has_reader = context->is_busy = false;
    close_cache(&reader->cache);
    free_index(&reader->index);
    free(reader);
}
