/* What lanes share as they deliver: order, the first failure, progress and losses. */
#include "schedule/pipeline.h"

void fail_turn(pipeline *pipeline, u64 turn, const failure *failure)
{
    pthread_mutex_lock(&pipeline->lock);
    if (turn < pipeline->failed_turn) {
        pipeline->failed_turn = turn;
        pipeline->job->failure = *failure;
        pthread_cond_broadcast(&pipeline->changed);
    }
    pthread_mutex_unlock(&pipeline->lock);
}

bool is_wanted(pipeline *pipeline, u64 turn)
{
    pthread_mutex_lock(&pipeline->lock);
    const bool wanted = turn < pipeline->failed_turn;
    pthread_mutex_unlock(&pipeline->lock);
    return wanted;
}

bool await_turn(pipeline *pipeline, u64 turn)
{
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->turn < turn && turn < pipeline->failed_turn)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    const bool wanted = turn < pipeline->failed_turn;
    pthread_mutex_unlock(&pipeline->lock);
    return wanted;
}

void pass_turn(pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->turn++;
    pthread_cond_broadcast(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);
}

void report_progress(pipeline *pipeline, u64 read, u64 written)
{
    st5_context *context = pipeline->context;
    pthread_mutex_lock(&context->callback_lock);
    pipeline->bytes_read += read;
    pipeline->bytes_written += written;
    if (context->progress && is_wanted(pipeline, 0) &&
        context->progress(context->progress_user, pipeline->bytes_read, pipeline->bytes_written))
        fail_turn(pipeline, 0, &(failure){ST5_ERROR_CANCELLED, 0, "cancelled"});
    pthread_mutex_unlock(&context->callback_lock);
}

static void call_lost(pipeline *pipeline, u64 offset, u64 length)
{
    const job *job = pipeline->job;
    pthread_mutex_lock(&pipeline->context->callback_lock);
    if (job->lost)
        job->lost(job->lost_user, offset, length);
    pthread_mutex_unlock(&pipeline->context->callback_lock);
}

void report_last_loss(pipeline *pipeline)
{
    if (pipeline->lost_length)
        call_lost(pipeline, pipeline->lost_offset, pipeline->lost_length);
    pipeline->lost_length = 0;
}

void report_loss(pipeline *pipeline, u64 offset, u64 length)
{
    pipeline->is_damaged = true;
    if (length == 0 || pipeline->lost_offset + pipeline->lost_length != offset) {
        report_last_loss(pipeline);
        pipeline->lost_offset = offset;
    }
    pipeline->lost_length += length;
    if (length == 0)
        call_lost(pipeline, offset, 0);
}
