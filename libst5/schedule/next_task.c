/* Finds the next segment of the input, job after job. A worker that holds tasks has little
 * patience, so that what is finished never waits for more input. */
#include "schedule/pipeline.h"

#include <inttypes.h>

typedef enum search { IS_FOUND, IS_AT_END, WOULD_WAIT } search;

static search next_bytes(pipeline *pipeline, job *job, int patience, failure *failure)
{
    const frame_header *frame = &pipeline->encoding.frame;
    size_t length;
    if (!look_ahead(&job->source, frame->segment_size, patience, &length, failure))
        return has_failed(failure) ? IS_AT_END : WOULD_WAIT;
    pipeline->next = (segment_entry){.header = header_for(&pipeline->encoding, (u32)length)};
    return length > 0 ? IS_FOUND : IS_AT_END;
}

static search next_bare_block(pipeline *pipeline, const job *job)
{
    const u32 size = (u32)job->source.size;
    pipeline->next = (segment_entry){.header = bare_header_for(&pipeline->encoding, size)};
    return job->source.position < size ? IS_FOUND : IS_AT_END;
}

/* Whether a segment's header has arrived. */
static bool is_header_ready(pipeline *pipeline, source *source, int patience, failure *failure)
{
    size_t size;
    return pipeline->reader.is_in_frame &&
           look_ahead(source, TAG_BYTES, patience, &size, failure) && size == TAG_BYTES &&
           is_segment_tag(get_u32(source->ahead.bytes)) &&
           look_ahead(source, SEGMENT_HEADER_BYTES, patience, &size, failure);
}

/* Returns whether to go on. */
static bool report_frame_end(pipeline *pipeline, job *job)
{
    st5_context *context = pipeline->context;
    pipeline->is_at_frame_end = false;
    if (!wait_until_next(context, job, job->claimed_tasks))
        return false;
    pthread_mutex_lock(&context->callback_lock);
    const int stops =
        context->frame_end(context->frame_end_user, job->source.position, job->claimed_output);
    pthread_mutex_unlock(&context->callback_lock);
    return !stops;
}

static search next_in_range(pipeline *pipeline, job *job, int patience, failure *failure)
{
    frame_reader *reader = &pipeline->reader;
    while (reader->frames == 0 || reader->content_size < range_end(job)) {
        if (patience != NO_HURRY && (pipeline->is_at_frame_end ||
                                     (!can_seek(&job->source) &&
                                      !is_header_ready(pipeline, &job->source, patience, failure))))
            return has_failed(failure) ? IS_AT_END : WOULD_WAIT;
        if (pipeline->is_at_frame_end && !report_frame_end(pipeline, job))
            return IS_AT_END;
        const found_record found = read_record(reader, &pipeline->next, failure);
        pipeline->is_at_frame_end = found == FOUND_FRAME_END && job->reports_frames;
        if (found == FOUND_SEGMENT && reader->content_size > job->range_offset)
            return job->range_length > 0 ? IS_FOUND : IS_AT_END;
        if (found == FOUND_NOTHING ||
            (found == FOUND_SEGMENT &&
             !skip_source(&job->source, payload_size(&pipeline->next.header), failure)))
            break;
    }
    if (job->scope == ONE_RANGE && !can_seek(&job->source) && patience != NO_HURRY)
        return WOULD_WAIT;
    if (job->scope == ONE_RANGE && !has_failed(failure))
        (void)finish_range(reader, failure);
    if (reader->content_size < job->range_offset)
        record_failure(failure, ST5_ERROR_ARGUMENT,
                       "the range starts at %" PRIu64 ", past the end at %" PRIu64,
                       job->range_offset, reader->content_size);
    return IS_AT_END;
}

static search next_of_job(pipeline *pipeline, job *job, int patience, failure *failure)
{
    if (!is_wanted(pipeline->context, job, job->claimed_tasks))
        return IS_AT_END;
    if (job->scope == BARE_BLOCK)
        return next_bare_block(pipeline, job);
    if (job->scope == RECOVERY)
        return recover_segment(&pipeline->recovery, &pipeline->next, failure) ? IS_FOUND
                                                                              : IS_AT_END;
    return (pipeline->decodes ? next_in_range : next_bytes)(pipeline, job, patience, failure);
}

void leave_job(pipeline *pipeline, const failure *failure)
{
    job *job = &pipeline->jobs[pipeline->current++];
    if (has_failed(failure))
        fail_task(pipeline->context, job, job->claimed_tasks, failure);
    pipeline->has_begun = pipeline->has_next = pipeline->is_at_frame_end = false;
    free_reader(&pipeline->reader);
    release_job(pipeline, job);
}

bool find_next(pipeline *pipeline, int patience)
{
    while (pipeline->current < pipeline->job_count) {
        job *job = &pipeline->jobs[pipeline->current];
        failure failure = {0};
        search found = IS_AT_END;
        if (!pipeline->has_begun) {
            pipeline->later_input -= job->source.size;
            pipeline->has_begun = begin_job(pipeline, job, &failure);
        }
        if (pipeline->has_next)
            found = is_wanted(pipeline->context, job, job->claimed_tasks) ? IS_FOUND : IS_AT_END;
        else if (pipeline->has_begun)
            found = next_of_job(pipeline, job, patience, &failure);
        pipeline->has_next = found == IS_FOUND;
        if (found != IS_AT_END)
            return pipeline->has_next;
        leave_job(pipeline, &failure);
    }
    return false;
}
