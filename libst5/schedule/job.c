/* The beginning and the end of a job, and of the call that runs it. */
#include "schedule/pipeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool check_bare_block(const pipeline *pipeline, const job *job, failure *failure)
{
    const u64 size = job->source.size;
    u8 side[MAX_BARE_SIDE_BYTES];
    if (size > ST5_MAX_BLOCK_SIZE)
        return FAIL(failure, ST5_ERROR_LIMIT,
                    "a block of %" PRIu64 " bytes is past the limit of 512 MiB", size);
    if (pipeline->decodes &&
        !write_bare_side(&pipeline->encoding, (u32)size, job->primary_index, side))
        return FAIL(failure, ST5_ERROR_ARGUMENT,
                    "index %" PRIu64 " is not in a block of %" PRIu64 " bytes", job->primary_index,
                    size);
    return has_room(&job->sink, size, failure);
}

bool begin_job(pipeline *pipeline, job *job, failure *failure)
{
    st5_context *context = pipeline->context;
    job->holders = 1;
    job->failed_task = job->good_output = UINT64_MAX;
    job->reports_frames &= pipeline->decodes && job->scope == WHOLE_FRAMES && context->frame_end;
    job->is_ordered = needs_order(&job->sink) || job->scope == RECOVERY || job->reports_frames;
    job->writer = (frame_writer){.sink = &job->sink, .header = pipeline->encoding.frame};
    job->source.is_cancelled = job->sink.is_cancelled = &context->is_cancelled;
    job->source.is_unwanted = &job->is_unwanted;
    job->sink.is_sparse &= pipeline->decodes;
    job->sink.gathers = !pipeline->decodes;
    if (!pipeline->decodes)
        find_source_holes(&job->source, pipeline->encoding.frame.segment_size);
    pipeline->reader = (frame_reader){
        .source = &job->source,
        .index = job->index,
        .skips_precheck = job->scope == WHOLE_FRAMES && job->sink.kind < TO_OWN_FILE &&
                          job->sink.kind != TO_LENDER && !job->reports_frames};
    if (job->scope != ONE_RANGE)
        job->range_length = UINT64_MAX;
    if (has_failed(&job->failure)) {
        *failure = job->failure;
        return false;
    }
    if (job->scope == BARE_BLOCK)
        return check_bare_block(pipeline, job, failure);
    if (job->scope == ONE_RANGE && can_seek(&job->source))
        return seek_reader(&pipeline->reader, job->range_offset, failure);
    if (job->scope != RECOVERY)
        return true;
    if (!can_seek(&job->source))
        return FAIL(failure, ST5_ERROR_ARGUMENT, "recovery needs a file, not a pipe");
    pipeline->recovery = (recovery){.source = &job->source, .max_zeros = context->max_zeros};
    job->is_damaged = !has_sound_structure(&job->source, failure);
    return !has_failed(failure);
}

static void finish_job(pipeline *pipeline, job *job)
{
    if (pipeline->context->is_cancelled)
        record_status(&job->failure, ST5_ERROR_CANCELLED);
    if (!pipeline->decodes && job->scope == WHOLE_FRAMES && !has_failed(&job->failure))
        (void)finish_frames(&job->writer, &job->failure);
    const bool is_whole = !has_failed(&job->failure);
    if (pipeline->decodes)
        job->written = min_u64(job->claimed_output, job->good_output);
    else if (is_whole)
        job->written = job->scope == BARE_BLOCK ? job->source.size : job->writer.size;
    report_last_loss(pipeline->context, job);
    close_source(&job->source);
    if (close_sink(&job->sink, job->written, is_whole, &job->failure) && job->is_damaged)
        record_status(&job->failure, ST5_ERROR_DATA_LOST);
    free_writer(&job->writer);
    free(job->zeros);
}

void release_job(pipeline *pipeline, job *job)
{
    pthread_mutex_lock(&pipeline->context->order_lock);
    const bool is_last = --job->holders == 0;
    pthread_mutex_unlock(&pipeline->context->order_lock);
    if (is_last)
        finish_job(pipeline, job);
}

static void log_recipes(const pipeline *pipeline)
{
    for (u32 i = 0; i < MAX_RECIPES && pipeline->recipes[i].segments; i++) {
        char name[RECIPE_TEXT_BYTES];
        const u64 count = pipeline->recipes[i].segments;
        describe_recipe(pipeline->recipes[i].recipe, name);
        log_line(pipeline->context, ST5_LOG_INFO, "recipe %s: %" PRIu64 " segment%s", name, count,
                 count == 1 ? "" : "s");
    }
}

void run_jobs(st5_context *context, st5_operation operation, job *jobs, size_t count)
{
    pipeline pipeline = {.context = context,
                         .decodes = operation == ST5_DECOMPRESS,
                         .jobs = jobs,
                         .job_count = count,
                         .claim_lock = PTHREAD_MUTEX_INITIALIZER,
                         .failover_lock = PTHREAD_MUTEX_INITIALIZER};
    failure refusal = {0};
    (void)choose_encoding(&context->settings, operation == ST5_COMPRESS, &pipeline.encoding,
                          &refusal);
    if (pipeline.decodes || jobs->scope == BARE_BLOCK)
        clear_failure(&refusal);
    for (size_t i = 0; i < count; i++) {
        pipeline.later_input += jobs[i].source.size;
        if (has_failed(&refusal))
            jobs[i].failure = refusal;
    }
    context->used_untested_driver = false;
    context->host.cpus = thread_count(context);
    while (survey_work(&pipeline))
        run_round(&pipeline);
    free_recovery(&pipeline.recovery);
    if (context->log)
        log_recipes(&pipeline);
}
