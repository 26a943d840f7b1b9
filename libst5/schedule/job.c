#include "schedule/job.h"

#include <stdlib.h>

void begin_job(pipeline *pipeline, job *job)
{
    const bool decodes = pipeline->decodes;
    job->pipeline = pipeline;
    job->holders = 1;
    job->failed_task = job->good_output = UINT64_MAX;
    job->reports_frames &= decodes && job->scope == WHOLE_FRAMES && pipeline->context->frame_end;
    /* A packet cannot be written twice, as a part of a body may be. */
    job->is_ordered = needs_order(&job->sink) || job->scope == RECOVERY ||
                      (job->sink.kind == TO_PACKETS && !decodes);
    job->writer = (frame_writer){.sink = &job->sink, .header = pipeline->encoding.frame};
    job->source.is_cancelled = job->sink.is_cancelled = &pipeline->context->is_cancelled;
    job->source.spares = &pipeline->input;
    job->sink.packets = &pipeline->output;
    job->sink.is_sparse &= decodes;
    job->sink.gathers = !decodes;
    if (job->scope != ONE_RANGE)
        job->range_end = UINT64_MAX;
}

void release_job(job *job)
{
    if (--job->holders > 0)
        return;
    st5_context *context = job->pipeline->context;
    failure *failure = &job->failure;
    const bool decodes = job->pipeline->decodes;
    const bool is_whole = check_cancel(&context->is_cancelled, failure) && !has_failed(failure) &&
                          (decodes || !is_framed(job) || finish_frames(&job->writer, failure));
    if (decodes)
        job->written = min_u64(job->cut_output, job->good_output);
    else if (is_whole)
        job->written = is_framed(job) ? job->writer.size : job->source.size;
    if (job->losses.has_any)
        report_loss(context, &job->losses, NO_MORE_LOSSES, 0);
    close_source(&job->source);
    if (close_sink(&job->sink, job->written, is_whole, failure) && job->losses.has_any)
        record_status(failure, ST5_ERROR_DATA_LOST);
    free_frame(&job->writer.frame);
    free(job->zeros);
    if (job->recovery)
        free_recovery(job->recovery);
    job->is_finished = true;
}

void fail_job(job *job, u64 task_number, u64 output_offset, const failure *failure)
{
    backlog *backlog = &job->pipeline->backlog;
    pthread_mutex_lock(&backlog->lock);
    job->good_output = min_u64(job->good_output, output_offset);
    if (task_number < job->failed_task) {
        job->failed_task = task_number;
        job->failure = *failure;
        pthread_cond_broadcast(&backlog->has_turn);
    }
    pthread_mutex_unlock(&backlog->lock);
}

bool wait_for_turn(const task *task)
{
    const job *job = task->job;
    backlog *backlog = &job->pipeline->backlog;
    pthread_mutex_lock(&backlog->lock);
    while (job->turn < task->number && task->number < job->failed_task && !backlog->is_recalling)
        pthread_cond_wait(&backlog->has_turn, &backlog->lock);
    const bool has_turn = job->turn >= task->number;
    pthread_mutex_unlock(&backlog->lock);
    return has_turn && is_wanted(job, task->number);
}

void pass_turn(job *job)
{
    backlog *backlog = &job->pipeline->backlog;
    pthread_mutex_lock(&backlog->lock);
    job->turn++;
    pthread_cond_broadcast(&backlog->has_turn);
    pthread_mutex_unlock(&backlog->lock);
}

/* A caller that deals in packets hears of each task, and any other of each batch. */
static void settle(task *task)
{
    job *job = task->job;
    pipeline *pipeline = job->pipeline;
    const bool is_awaited = task->input_packet || job->sink.kind == TO_PACKETS;
    free_packet(&pipeline->input, task->input_packet);
    free_packet(&pipeline->output, task->output_packet);
    pipeline->packet_bytes -= task->input_packet ? task->plan.extent.stride : 0;
    task->is_settled = true;
    release_job(job);
    if (is_awaited)
        announce(&pipeline->backlog);
}

void complete_task(task *task)
{
    pipeline *pipeline = task->job->pipeline;
    const u64 span = segment_span(&task->header);
    if (task->job->is_ordered)
        pass_turn(task->job);
    report_segment(
        pipeline->context, &pipeline->report, task->is_lost ? NULL : &task->header.recipe,
        pipeline->decodes ? span : task->header.length, pipeline->decodes ? task->kept : span);
    settle(task);
}

bool drop_task(task *task, const failure *failure)
{
    const bool has_cause = failure && has_failed(failure);
    if (task->is_settled || (!has_cause && is_wanted(task->job, task->number)))
        return task->is_settled;
    /* Unless an earlier task has failed, only a cancel makes one unwanted. */
    struct failure cancelled = {0};
    record_status(&cancelled, ST5_ERROR_CANCELLED);
    fail_job(task->job, task->number, task->output_offset, has_cause ? failure : &cancelled);
    settle(task);
    return true;
}
