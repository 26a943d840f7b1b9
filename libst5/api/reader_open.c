/* Opens and closes a reader, and calls the caller for its input. */
#include "api/reader.h"
#include "schedule/plan.h"

#include <errno.h>
#include <stdlib.h>

static int64_t call_read_at(const st5_reader *reader, void *bytes, size_t size, u64 offset)
{
    pthread_mutex_lock(&reader->context->callback_lock);
    errno = 0;
    const int64_t got = reader->read_at(reader->user, bytes, size, offset);
    pthread_mutex_unlock(&reader->context->callback_lock);
    return got >= 0 && (u64)got <= size ? got : -1;
}

bool feed_job(st5_reader *reader, failure *failure)
{
    source *source = &reader->job.source;
    const int64_t got =
        call_read_at(reader, reader->window, sizeof reader->window, reader->window_start);
    if (got < 0)
        return FAIL_SYSTEM(failure, ST5_ERROR_READ);
    reader->window_start += (u64)got;
    source->fed = reader->window;
    source->fed_size = (size_t)got;
    source->is_last_feed = got == 0;
    return true;
}

/* An st5_read_at_fn over the caller's. Until there is an index, it serves short reads from aligned
 * windows, which suit a walk in either direction. */
static int64_t read_through_window(void *user, void *bytes, size_t size, uint64_t offset)
{
    st5_reader *reader = user;
    const u64 start = offset - offset % sizeof reader->window;
    const size_t whole = min_u64(sizeof reader->window, bytes_after(&reader->source, start));
    if (reader->has_index || size >= sizeof reader->window)
        return call_read_at(reader, bytes, size, offset);
    if (start != reader->window_start)
        reader->window_size = 0;
    reader->window_start = start;
    while (start + reader->window_size <= offset) {
        const size_t held = reader->window_size;
        const int64_t got = call_read_at(reader, reader->window + held, whole - held, start + held);
        /* The trouble may lie in bytes that nobody asked for. */
        if (got <= 0)
            return call_read_at(reader, bytes, size, offset);
        reader->window_size += (size_t)got;
    }
    size = min_u64(size, start + reader->window_size - offset);
    memcpy(bytes, reader->window + (offset - start), size);
    return (int64_t)size;
}

bool require_index(st5_reader *reader, failure *failure)
{
    if (reader->has_index || !can_seek(&reader->source))
        return true;
    if (!has_own_job(reader, failure))
        return false;
    stop_job(reader);
    reader->index.memory_limit = usual_budget(reader->context);
    reader->has_index = load_index(&reader->index, &reader->source, 0, UINT64_MAX, failure);
    reader->needs_index = !reader->has_index;
    if (reader->needs_index)
        free_index(&reader->index);
    return reader->has_index;
}

/* Segments in flight count as cached: one for each thread, or two if they feed a GPU. The reader
 * holds two more. */
static u32 usual_segments(const st5_context *context)
{
    const bool may_use_gpu =
        context->choice != CHOOSE_HOST && context->choice != CHOOSE_CPU && may_have_gpu();
    const u32 threads = thread_count(context);
    return max_u32(threads, may_use_gpu * 2 * min_u32(threads, GPU_WORKERS)) + 2;
}

/* Frames link backwards, so the index of many takes reads all over the input, and waits until it is
 * needed. */
static st5_status open_reader(st5_context *context, request request, st5_reader **opened)
{
    if (opened)
        *opened = NULL;
    if (!begin_request(context, &request) ||
        !require(context, opened != NULL, "the reader's place is NULL"))
        return end_call(context);
    failure *failure = &context->failure;
    st5_reader *reader = allocate(1, sizeof *reader, failure);
    if (!reader)
        return end_call(context);
    reader->context = context;
    reader->source = request.source;
    reader->source.is_cancelled = &context->is_cancelled;
    reader->read_at = request.source.read_at;
    reader->user = request.source.user;
    reader->source.read_at = read_through_window;
    reader->source.user = reader;
    reader->bytes_in_row = SEQUENCE_BYTES;
    reader->usual_segments = usual_segments(context);
    bool is_one_frame = false;
    context->is_busy = true;
    context->has_reader = context->is_busy =
        (!can_seek(&reader->source) || check_ends(&reader->source, &is_one_frame, failure)) &&
        (!is_one_frame || require_index(reader, failure));
    if (context->has_reader)
        *opened = reader;
    else
        free(reader);
    return end_call(context);
}

st5_status st5_reader_open(st5_context *context, const void *in, size_t size, st5_reader **reader)
{
    return open_reader(context, in_memory(in, size, NULL, 0, NULL), reader);
}

st5_status st5_reader_open_fd(st5_context *context, int in, st5_reader **reader)
{
    return open_reader(context, in_files(in, ST5_DISCARD), reader);
}

st5_status st5_reader_open_callback(st5_context *context, st5_read_at_fn *read_at, void *user,
                                    uint64_t size, st5_reader **reader)
{
    const bool is_known = size != ST5_UNKNOWN_SIZE;
    const source source = {.kind = is_known ? FROM_READ_AT : FROM_FEED,
                           .size = is_known ? size : 0,
                           .read_at = read_at,
                           .user = user};
    return open_reader(context, (request){.source = source}, reader);
}

void st5_reader_close(st5_reader *reader)
{
    if (!reader || !has_own_job(reader, &(failure){0}))
        return;
    stop_job(reader);
    reader->context->has_reader = reader->context->is_busy = false;
    while (evict(reader, 0, 0, false)) {
    }
    free_index(&reader->index);
    free(reader);
}
