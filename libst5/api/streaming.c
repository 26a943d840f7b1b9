/* Streaming: the job runs on a thread of the pool, and pulls what the caller's writes offer. */
#include "api/call.h"

#include <stdlib.h>
#include <time.h>

typedef struct push_stream {
    st5_context *context;
    st5_operation operation;
    job job;
    thread_group thread;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    enum { IS_OPEN, IS_ENDED, IS_ABANDONED } input;
    bool wants_pause;
    bool is_starving; /* the job has made tasks of all that it can */
    bool has_stopped; /* the job has, and its failure is settled */
    const u8 *offered;
    size_t offered_size;
    /* Small writes are gathered, ahead of any offer, since an offer costs two thread switches. */
    size_t gathered_start;
    size_t gathered_end;
    u8 gathered[64 * KIB];
} push_stream;

static bool has_input(const push_stream *stream)
{
    return stream->gathered_end > 0 || stream->offered_size > 0;
}

static size_t take_input(push_stream *stream, u8 *bytes, size_t size)
{
    if (stream->gathered_end > 0) {
        size = min_u64(size, stream->gathered_end - stream->gathered_start);
        memcpy(bytes, stream->gathered + stream->gathered_start, size);
        stream->gathered_start += size;
        if (stream->gathered_start == stream->gathered_end)
            stream->gathered_start = stream->gathered_end = 0;
        return size;
    }
    size = min_u64(size, stream->offered_size);
    memcpy(bytes, stream->offered, size);
    stream->offered += size;
    stream->offered_size -= size;
    if (stream->offered_size == 0)
        pthread_cond_broadcast(&stream->changed);
    return size;
}

static void wait_for_input(push_stream *stream, int patience)
{
    const int milliseconds = patience == NO_HURRY ? POLL_MILLISECONDS : patience;
    if (patience == NO_HURRY) {
        stream->is_starving = true;
        pthread_cond_broadcast(&stream->changed);
    }
    (void)wait_until(&stream->changed, &stream->lock, seconds_now() + milliseconds / 1e3);
}

static ssize_t pull(void *user, u8 *bytes, size_t size, int patience, failure *failure)
{
    push_stream *stream = user;
    ssize_t result = PULL_IDLE;
    pthread_mutex_lock(&stream->lock);
    if (!has_input(stream) && !stream->wants_pause && stream->input == IS_OPEN && patience != 0)
        wait_for_input(stream, patience);
    if (stream->input == IS_ABANDONED) {
        record_failure(failure, ST5_ERROR_CANCELLED, "the stream was abandoned");
        result = PULL_FAILED;
    } else if (has_input(stream)) {
        result = (ssize_t)take_input(stream, bytes, size);
    } else if (stream->input == IS_ENDED) {
        result = 0;
    } else if (stream->wants_pause) {
        stream->wants_pause = false;
        result = PULL_PAUSE;
    }
    pthread_mutex_unlock(&stream->lock);
    return result;
}

static void run_stream(void *argument)
{
    push_stream *stream = argument;
    run_jobs(stream->context, stream->operation, &stream->job, 1);
    pthread_mutex_lock(&stream->lock);
    stream->has_stopped = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
}

st5_status st5_stream_begin(st5_context *context, st5_operation operation, st5_output_fn *output,
                            void *user)
{
    if (!begin_call(context) || !require(context, output != NULL, "the callback is NULL") ||
        !check_operation(context, operation))
        return end_call(context);
    push_stream *stream = allocate(1, sizeof *stream, &context->failure);
    if (!stream)
        return end_call(context);
    stream->context = context;
    stream->operation = operation;
    stream->job = (job){.source = {.kind = FROM_CALLER, .pull = pull, .user = stream},
                        .sink = {.kind = TO_CALLER,
                                 .capacity = UINT64_MAX,
                                 .output = output,
                                 .user = user,
                                 .callback_lock = &context->callback_lock},
                        .reports_frames = true};
    stream->thread = THREAD_GROUP;
    pthread_mutex_init(&stream->lock, NULL);
    init_timed_condition(&stream->changed);
    context->stream = stream;
    context->is_busy = true;
    if (run_on_pool(&context->host.pool, &stream->thread, run_stream, stream))
        return ST5_OK;
    free(stream);
    context->stream = NULL;
    context->is_busy = false;
    record_failure(&context->failure, ST5_ERROR_MEMORY, "cannot start a thread");
    return end_call(context);
}

static push_stream *open_stream(st5_context *context)
{
    if (!context)
        return NULL;
    clear_failure(&context->failure);
    return require(context, context->stream != NULL, "no stream is open") ? context->stream : NULL;
}

/* Call with the lock, which it gives up. A job that stops before its input ends has failed, unless
 * the caller ended it at a frame. */
static st5_status report_stop(push_stream *stream)
{
    if (stream->has_stopped)
        stream->context->failure = stream->job.failure;
    pthread_mutex_unlock(&stream->lock);
    return end_call(stream->context);
}

st5_status st5_stream_write(st5_context *context, const void *bytes, size_t size)
{
    push_stream *stream = open_stream(context);
    if (!stream || !require(context, bytes || !size, "a buffer is NULL"))
        return end_call(context);
    pthread_mutex_lock(&stream->lock);
    const bool fits = size <= sizeof stream->gathered - stream->gathered_end;
    if (!fits) {
        stream->offered = bytes;
        stream->offered_size = size;
    } else if (size > 0) {
        memcpy(stream->gathered + stream->gathered_end, bytes, size);
        stream->gathered_end += size;
    }
    if (!fits || stream->operation == ST5_DECOMPRESS)
        pthread_cond_broadcast(&stream->changed);
    while (stream->offered_size > 0 && !stream->has_stopped)
        pthread_cond_wait(&stream->changed, &stream->lock);
    return report_stop(stream);
}

st5_status st5_stream_flush(st5_context *context)
{
    push_stream *stream = open_stream(context);
    if (!stream)
        return end_call(context);
    job *job = &stream->job;
    pthread_mutex_lock(&stream->lock);
    stream->wants_pause = stream->operation != ST5_DECOMPRESS;
    stream->is_starving = false;
    pthread_cond_broadcast(&stream->changed);
    while (!stream->is_starving && !stream->has_stopped)
        pthread_cond_wait(&stream->changed, &stream->lock);
    const u64 tasks = job->claimed_tasks;
    pthread_mutex_unlock(&stream->lock);
    const bool is_delivered = wait_until_next(context, job, tasks);
    pthread_mutex_lock(&stream->lock);
    while (!is_delivered && !stream->has_stopped)
        pthread_cond_wait(&stream->changed, &stream->lock);
    return report_stop(stream);
}

static void close_stream(st5_context *context, bool abandons)
{
    push_stream *stream = context->stream;
    if (abandons)
        st5_cancel(context);
    pthread_mutex_lock(&stream->lock);
    stream->input = abandons ? IS_ABANDONED : IS_ENDED;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    wait_for_group(&context->host.pool, &stream->thread);
    if (!abandons)
        context->failure = stream->job.failure;
    pthread_cond_destroy(&stream->changed);
    pthread_mutex_destroy(&stream->lock);
    free(stream);
    context->stream = NULL;
    context->is_busy = false;
}

st5_status st5_stream_end(st5_context *context)
{
    if (open_stream(context))
        close_stream(context, false);
    return end_call(context);
}

void st5_stream_abort(st5_context *context)
{
    if (context && context->stream)
        close_stream(context, true);
}
