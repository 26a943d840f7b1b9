#include "schedule/pipeline.h"

#include <inttypes.h>

static bool check_bare_block(const job *job, failure *failure)
{
    const u64 size = job->source.size;
    if (size > ST5_MAX_BLOCK_SIZE)
        return FAIL(failure, ST5_ERROR_LIMIT,
                    "a block of %" PRIu64 " bytes is past the limit of 512 MiB", size);
    if (job->primary_index >= max_u64(size, 1))
        return FAIL(failure, ST5_ERROR_ARGUMENT,
                    "index %" PRIu64 " is not in a block of %" PRIu64 " bytes", job->primary_index,
                    size);
    return has_room(&job->sink, size, failure);
}

/* Returns whether there is work to do. */
static bool prepare(pipeline *pipeline, failure *failure)
{
    job *job = pipeline->job;
    if (job->scope != ONE_RANGE)
        job->range_length = UINT64_MAX;
    if (job->scope == BARE_BLOCK)
        return check_bare_block(job, failure) && job->source.size > 0;
    if (job->scope == ONE_RANGE && can_seek(&job->source))
        return seek_reader(&pipeline->reader, job->range_offset, failure);
    if (job->scope == RECOVERY && !can_seek(&job->source))
        return FAIL(failure, ST5_ERROR_ARGUMENT, "recovery needs a file, not a pipe");
    if (job->scope == RECOVERY)
        pipeline->is_damaged = !has_sound_structure(&job->source, failure);
    return !has_failed(failure);
}

static void *write_trailer(void *argument)
{
    pipeline *pipeline = argument;
    (void)finish_frames(&pipeline->writer, &pipeline->job->failure);
    return NULL;
}

/* Like every write, on a thread that blocks SIGPIPE. */
static void finish_output(pipeline *pipeline)
{
    pthread_t thread;
    if (start_thread(&thread, write_trailer, pipeline))
        pthread_join(thread, NULL);
    else
        record_failure(&pipeline->job->failure, ST5_ERROR_MEMORY, "cannot start a thread");
}

static void conclude(pipeline *pipeline)
{
    job *job = pipeline->job;
    const bool decodes = job->operation == ST5_DECOMPRESS;
    if (!decodes && job->scope == WHOLE_FRAMES && !has_failed(&job->failure))
        finish_output(pipeline);
    const bool is_whole = !has_failed(&job->failure);
    if (decodes)
        job->written = min_u64(pipeline->claimed_output, pipeline->good_output);
    else if (is_whole)
        job->written = job->scope == BARE_BLOCK ? job->source.size : pipeline->writer.size;
    report_last_loss(pipeline);
    close_source(&job->source);
    if (close_sink(&job->sink, job->written, is_whole, &job->failure) && pipeline->is_damaged)
        record_failure(&job->failure, ST5_ERROR_DATA_LOST, "%s",
                       st5_status_text(ST5_ERROR_DATA_LOST));
}

void run_job(st5_context *context, job *job)
{
    const frame_header header = {job->operation == ST5_COMPRESS, context->block_size,
                                 segment_size_for(context->block_size), 1};
    pipeline pipeline = {.context = context,
                         .job = job,
                         .is_ordered = needs_order(&job->sink) || job->scope == RECOVERY,
                         .claim_lock = PTHREAD_MUTEX_INITIALIZER,
                         .reader = {.source = &job->source},
                         .recovery = {.source = &job->source, .max_zeros = ST5_DEFAULT_MAX_ZEROS},
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER,
                         .failed_turn = UINT64_MAX,
                         .good_output = UINT64_MAX,
                         .writer = {.sink = &job->sink, .header = header},
                         .rescue_lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&context->cpus, 0, thread_count(context));
    if (prepare(&pipeline, &job->failure))
        while (survey_work(&pipeline))
            run_phase(&pipeline);
    conclude(&pipeline);
    free_reader(&pipeline.reader);
    region_free(&pipeline.writer.frame.trailer);
    sem_destroy(&context->cpus);
}
