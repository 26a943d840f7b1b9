/* Streaming: the job runs on a thread of its own, and pulls what the caller's writes offer. */
#include "schedule/job.h"

#include <stdlib.h>

typedef struct push_stream {
    st5_context *context;
    job job;
    pthread_t thread;

    pthread_mutex_t lock; /* guards this group */
    pthread_cond_t changed;
    const u8 *offered;
    size_t offered_size;
    enum { IS_OPEN, IS_ENDED, IS_ABANDONED } input;
    bool has_stopped; /* the job has, and its failure is settled */

    /* Small writes are gathered, since each offer costs two thread switches. */
    size_t gathered_size;
    u8 gathered[64 * KIB];
} push_stream;

static ssize_t pull(void *user, u8 *bytes, size_t size)
{
    push_stream *stream = user;
    pthread_mutex_lock(&stream->lock);
    while (stream->offered_size == 0 && stream->input == IS_OPEN)
        pthread_cond_wait(&stream->changed, &stream->lock);
    size = min_u64(size, stream->offered_size);
    if (size > 0) {
        memcpy(bytes, stream->offered, size);
        stream->offered += size;
        stream->offered_size -= size;
    }
    if (stream->offered_size == 0)
        pthread_cond_broadcast(&stream->changed);
    const ssize_t result = stream->input == IS_ABANDONED ? -1 : (ssize_t)size;
    pthread_mutex_unlock(&stream->lock);
    return result;
}

static void *run_stream(void *argument)
{
    push_stream *stream = argument;
    run_job(stream->context, &stream->job);
    pthread_mutex_lock(&stream->lock);
    stream->has_stopped = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

/* Returns false once the job has stopped, which before the input's end means that it failed. */
static bool offer(push_stream *stream, const u8 *bytes, size_t size)
{
    pthread_mutex_lock(&stream->lock);
    stream->offered = bytes;
    stream->offered_size = size;
    if (size > 0)
        pthread_cond_broadcast(&stream->changed);
    while (stream->offered_size > 0 && !stream->has_stopped)
        pthread_cond_wait(&stream->changed, &stream->lock);
    const bool is_running = !stream->has_stopped;
    pthread_mutex_unlock(&stream->lock);
    return is_running;
}

static bool offer_gathered(push_stream *stream)
{
    const size_t size = stream->gathered_size;
    stream->gathered_size = 0;
    return offer(stream, stream->gathered, size);
}

st5_status st5_stream_begin(st5_context *context, st5_operation operation, st5_output_fn *output,
                            void *user)
{
    if (!begin_call(context) || !require(context, output != NULL, "the callback is NULL") ||
        !require(context, operation >= ST5_TRANSFORM && operation <= ST5_DECOMPRESS,
                 "there is no such operation"))
        return end_call(context);
    push_stream *stream = allocate(1, sizeof *stream, &context->failure);
    if (!stream)
        return end_call(context);
    stream->context = context;
    stream->job = (job){.operation = operation,
                        .source = {.kind = FROM_CALLER, .pull = pull, .user = stream},
                        .sink = {.kind = TO_CALLER,
                                 .capacity = UINT64_MAX,
                                 .output = output,
                                 .user = user,
                                 .callback_lock = &context->callback_lock}};
    pthread_mutex_init(&stream->lock, NULL);
    pthread_cond_init(&stream->changed, NULL);
    if (!start_thread(&stream->thread, run_stream, stream)) {
        free(stream);
        record_failure(&context->failure, ST5_ERROR_MEMORY, "cannot start a thread");
        return end_call(context);
    }
    context->stream = stream;
    context->is_busy = true;
    return ST5_OK;
}

static push_stream *open_stream(st5_context *context)
{
    if (!context)
        return NULL;
    clear_failure(&context->failure);
    return require(context, context->stream != NULL, "no stream is open") ? context->stream : NULL;
}

st5_status st5_stream_write(st5_context *context, const void *bytes, size_t size)
{
    push_stream *stream = open_stream(context);
    if (!stream || !require(context, bytes || !size, "a buffer is NULL"))
        return end_call(context);
    const bool fits = size <= sizeof stream->gathered - stream->gathered_size;
    if (fits && size > 0) {
        memcpy(stream->gathered + stream->gathered_size, bytes, size);
        stream->gathered_size += size;
    }
    if (!(fits ? offer(stream, NULL, 0) : offer_gathered(stream) && offer(stream, bytes, size)))
        context->failure = stream->job.failure;
    return end_call(context);
}

static void close_stream(st5_context *context, bool abandons)
{
    push_stream *stream = context->stream;
    pthread_mutex_lock(&stream->lock);
    stream->input = abandons ? IS_ABANDONED : IS_ENDED;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    pthread_join(stream->thread, NULL);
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
    push_stream *stream = open_stream(context);
    if (stream) {
        (void)offer_gathered(stream);
        close_stream(context, false);
    }
    return end_call(context);
}

void st5_stream_abort(st5_context *context)
{
    if (context && context->stream)
        close_stream(context, true);
}
