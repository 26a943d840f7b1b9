/* What workers share as they deliver: order, each job's first failure, progress and losses. */
#include "schedule/pipeline.h"

void fail_task(st5_context *context, job *job, u64 number, const failure *failure)
{
    pthread_mutex_lock(&context->order_lock);
    if (number < job->failed_task) {
        job->failed_task = number;
        job->failure = *failure;
        job->is_unwanted = true;
        pthread_cond_broadcast(&context->order_changed);
    }
    pthread_mutex_unlock(&context->order_lock);
}

bool is_wanted(st5_context *context, job *job, u64 number)
{
    pthread_mutex_lock(&context->order_lock);
    const bool wanted = number < job->failed_task;
    pthread_mutex_unlock(&context->order_lock);
    return wanted && !context->is_cancelled;
}

bool wait_until_next(st5_context *context, job *job, u64 task_number)
{
    pthread_mutex_lock(&context->order_lock);
    while (job->next_in_order < task_number && task_number < job->failed_task)
        pthread_cond_wait(&context->order_changed, &context->order_lock);
    pthread_mutex_unlock(&context->order_lock);
    return is_wanted(context, job, task_number);
}

void pass_order(st5_context *context, job *job)
{
    pthread_mutex_lock(&context->order_lock);
    job->next_in_order++;
    pthread_cond_broadcast(&context->order_changed);
    pthread_mutex_unlock(&context->order_lock);
}

static void count_recipe(pipeline *pipeline, recipe recipe)
{
    u32 i = 0;
    pthread_mutex_lock(&pipeline->context->order_lock);
    while (i + 1 < MAX_RECIPES && pipeline->recipes[i].segments &&
           memcmp(&pipeline->recipes[i].recipe, &recipe, sizeof recipe) != 0)
        i++;
    pipeline->recipes[i].recipe = recipe;
    pipeline->recipes[i].segments++;
    pthread_mutex_unlock(&pipeline->context->order_lock);
}

static void report_progress(pipeline *pipeline, const task *task)
{
    st5_context *context = pipeline->context;
    pthread_mutex_lock(&context->callback_lock);
    pipeline->bytes_read +=
        pipeline->decodes ? SEGMENT_HEADER_BYTES + task->input.size : task->header.length;
    pipeline->bytes_written += pipeline->decodes ? task->kept : segment_span(&task->header);
    if (!context->is_cancelled &&
        context->progress(context->progress_user, pipeline->bytes_read, pipeline->bytes_written))
        context->is_cancelled = true;
    pthread_mutex_unlock(&context->callback_lock);
}

void complete_task(pipeline *pipeline, task *task)
{
    st5_context *context = pipeline->context;
    if (task->job->is_ordered)
        pass_order(context, task->job);
    if (context->progress)
        report_progress(pipeline, task);
    if (context->log && !task->is_lost)
        count_recipe(pipeline, task->header.recipe);
    task->is_settled = true;
    release_job(pipeline, task->job);
}

void drop_task(pipeline *pipeline, task *task, const failure *failure)
{
    st5_context *context = pipeline->context;
    job *job = task->job;
    /* Unless an earlier task has failed, only a cancel makes one unwanted. */
    struct failure cancelled = {0};
    record_status(&cancelled, ST5_ERROR_CANCELLED);
    fail_task(context, job, task->number, failure && has_failed(failure) ? failure : &cancelled);
    pthread_mutex_lock(&context->order_lock);
    job->good_output = min_u64(job->good_output, task->output_offset);
    pthread_mutex_unlock(&context->order_lock);
    task->is_settled = true;
    release_job(pipeline, job);
}

static void call_lost(st5_context *context, const job *job, u64 offset, u64 length)
{
    pthread_mutex_lock(&context->callback_lock);
    if (job->lost)
        job->lost(job->lost_user, offset, length);
    pthread_mutex_unlock(&context->callback_lock);
}

void report_last_loss(st5_context *context, job *job)
{
    if (job->lost_length)
        call_lost(context, job, job->lost_offset, job->lost_length);
    job->lost_length = 0;
}

void report_loss(st5_context *context, job *job, u64 offset, u64 length)
{
    job->is_damaged = true;
    if (length == 0 || job->lost_offset + job->lost_length != offset) {
        report_last_loss(context, job);
        job->lost_offset = offset;
    }
    job->lost_length += length;
    if (length == 0)
        call_lost(context, job, offset, 0);
}
