/* Streams: the caller's thread cuts what it is fed, and drains the output or has it delivered. */
#include "api/call.h"

#include <stdlib.h>

typedef struct open_stream {
    pipeline pipeline;
    job job;
    cutter cutter;
    packet *draining;
} open_stream;

st5_status st5_stream_begin(st5_context *context, st5_operation operation, st5_output_fn *output,
                            void *user)
{
    if (!begin_call(context) || !check_operation(context, operation))
        return end_call(context);
    open_stream *stream = context->stream = allocate(1, sizeof *stream, &context->failure);
    if (!stream)
        return end_call(context);
    stream->job = (job){.source.kind = FROM_FEED,
                        .sink = {.kind = output ? TO_CALLER : TO_PACKETS,
                                 .capacity = UINT64_MAX,
                                 .output = output,
                                 .user = user,
                                 .callback_lock = &context->callback_lock},
                        .reports_frames = true};
    open_pipeline(&stream->pipeline, context, operation);
    begin_cutting(&stream->cutter, &stream->pipeline, &stream->job);
    return ST5_OK;
}

/* Until no output is ready, or there is no room for what is `draining`. */
static void drain(open_stream *stream, st5_buffers *buffers)
{
    packet_store *output = &stream->pipeline.output;
    while ((stream->draining || (stream->draining = next_output(output))) &&
           buffers->out_size > 0) {
        const packet *packet = stream->draining;
        const size_t done = output->taken - packet->offset;
        const size_t part = min_u64(buffers->out_size, packet->size - done);
        memcpy(buffers->out, (const u8 *)packet->room.bytes + done, part);
        buffers->out = (u8 *)buffers->out + part;
        buffers->out_size -= part;
        output->taken += part;
        if (done + part == packet->size) {
            free_packet(output, stream->draining);
            stream->draining = NULL;
        }
    }
}

/* What the workers have done is looked at before their output, so that none of it is missed. */
static st5_stream_state advance(open_stream *stream, st5_buffers *buffers, st5_action action)
{
    st5_context *context = stream->pipeline.context;
    const job *job = &stream->job;
    for (cut_state state;;) {
        while ((state = cut_next(&stream->cutter)) == HAS_SEGMENT) {
        }
        const bool is_finished = job->is_finished;
        const bool has_caught_up = is_idle(job) && is_wanted(job, job->tasks);
        const u64 taken = stream->pipeline.output.taken;
        drain(stream, buffers);
        if (stream->draining)
            return ST5_NEEDS_ROOM;
        if (is_finished) {
            context->failure = job->failure;
            return ST5_ENDED;
        }
        if (action == ST5_RUN
                ? state == WANTS_INPUT || (state == WANTS_ROOM && !job->source.fed_size)
                : state == WANTS_INPUT && has_caught_up)
            return ST5_NEEDS_INPUT;
        if (taken == stream->pipeline.output.taken)
            wait_for_workers(&stream->pipeline, &stream->cutter.news_seen);
        if (!check_tick(context, &context->failure))
            return ST5_NEEDS_ROOM;
    }
}

st5_status st5_stream_code(st5_context *context, st5_buffers *buffers, st5_action action)
{
    if (!context)
        return ST5_ERROR_ARGUMENT;
    open_stream *stream = context->stream;
    clear_failure(&context->failure);
    if (!require(context, stream != NULL, "no stream is open") ||
        !require(context,
                 buffers && (buffers->in || !buffers->in_size) &&
                     (buffers->out || !buffers->out_size),
                 "a buffer is NULL") ||
        !require(context, (u32)action <= ST5_FINISH, "there is no such action") ||
        !require(context, action == ST5_FINISH || !stream->job.source.is_last_feed,
                 "the stream is being finished") ||
        /* Short writes are spared the system call. */
        !require(context, action == ST5_RUN || !is_forked(context),
                 "the process forked while this stream was open"))
        return end_call(context);
    source *source = &stream->job.source;
    source->fed = buffers->in;
    source->fed_size = buffers->in_size;
    source->is_last_feed = action == ST5_FINISH;
    stream->cutter.flushes = action == ST5_FLUSH;
    buffers->state = advance(stream, buffers, action);
    buffers->in = source->fed;
    buffers->in_size = source->fed_size;
    return end_call(context);
}

/* These calls cannot say how far they got, so one that stops halfway ends the stream. */
static st5_status feed(st5_context *context, const void *bytes, size_t size, st5_action action)
{
    st5_buffers buffers = {.in = bytes, .in_size = size};
    if (st5_stream_code(context, &buffers, action) == ST5_OK && buffers.state == ST5_NEEDS_ROOM)
        record_failure(&context->failure, ST5_ERROR_CAPACITY, "output waits for st5_stream_code()");
    if (buffers.state == ST5_NEEDS_ROOM)
        context->is_cancelled = true;
    return end_call(context);
}

st5_status st5_stream_write(st5_context *context, const void *bytes, size_t size)
{
    return feed(context, bytes, size, ST5_RUN);
}

st5_status st5_stream_flush(st5_context *context)
{
    return feed(context, NULL, 0, ST5_FLUSH);
}

st5_status st5_stream_end(st5_context *context)
{
    (void)feed(context, NULL, 0, ST5_FINISH);
    st5_stream_abort(context);
    return end_call(context);
}

void st5_stream_abort(st5_context *context)
{
    open_stream *stream = context ? context->stream : NULL;
    if (!stream || is_forked(context))
        return;
    abandon_cutting(&stream->cutter);
    free_packet(NULL, stream->draining);
    free(stream);
    context->stream = NULL;
}
