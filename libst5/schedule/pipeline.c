#include "schedule/pipeline.h"

#include "schedule/director.h"

#define BRIEF_BYTES MIB /* a call of this size may keep the caller's thread from ticking */

void open_pipeline(pipeline *pipeline, st5_context *context, st5_operation operation)
{
    pipeline->context = context;
    pipeline->decodes = operation == ST5_DECOMPRESS;
    (void)choose_encoding(&context->settings, operation == ST5_COMPRESS, &pipeline->encoding,
                          &pipeline->refusal);
    open_backlog(&pipeline->backlog);
    pthread_mutex_init(&pipeline->input.lock, NULL);
    pthread_mutex_init(&pipeline->output.lock, NULL);
    pipeline->director = THREAD_GROUP;
    context->used_untested_driver = false;
    context->host.cpus = thread_count(context);
}

static void direct(void *argument)
{
    pipeline *pipeline = argument;
    run_rounds(pipeline);
    pipeline->is_done = true;
    announce(&pipeline->backlog);
}

static bool start_director(pipeline *pipeline)
{
    if (!pipeline->has_director)
        pipeline->has_director =
            run_on_pool(&pipeline->context->host.pool, &pipeline->director, direct, pipeline);
    return pipeline->has_director;
}

bool start_work(pipeline *pipeline)
{
    if (start_director(pipeline))
        return true;
    set_closed(&pipeline->backlog, true);
    run_rounds(pipeline);
    set_closed(&pipeline->backlog, false);
    return false;
}

void wait_for_workers(pipeline *pipeline, u64 *seen)
{
    if (start_work(pipeline))
        await_news(&pipeline->backlog, seen, true);
}

void close_pipeline(pipeline *pipeline)
{
    st5_context *context = pipeline->context;
    set_closed(&pipeline->backlog, true);
    if (context->tick && pipeline->backlog.content_left > BRIEF_BYTES)
        (void)start_director(pipeline);
    if (!pipeline->has_director)
        direct(pipeline);
    for (u64 seen = 0; context->tick && !pipeline->is_done && !context->is_cancelled;) {
        await_news(&pipeline->backlog, &seen, false);
        cancel_on_tick(context);
    }
    wait_for_group(&context->host.pool, &pipeline->director);
    log_recipes(context, &pipeline->report);
    free_store(&pipeline->input);
    free_store(&pipeline->output);
    free_backlog(&pipeline->backlog);
}
