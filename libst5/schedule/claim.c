/* Cuts the input into tasks, in order. */
#include "schedule/pipeline.h"

#include <inttypes.h>

static u64 range_end(const job *job)
{
    return job->range_offset + min_u64(job->range_length, UINT64_MAX - job->range_offset);
}

static bool next_in_range(pipeline *pipeline, failure *failure)
{
    job *job = pipeline->job;
    frame_reader *reader = &pipeline->reader;
    const segment_header *header = &pipeline->next.header;
    while (reader->frames == 0 || reader->content_size < range_end(job)) {
        if (!read_segment(reader, &pipeline->next, failure))
            break;
        if (reader->content_size > job->range_offset)
            return job->range_length > 0;
        if (!skip_source(&job->source, payload_size(header), failure))
            return false;
    }
    if (reader->content_size < job->range_offset)
        record_failure(failure, ST5_ERROR_ARGUMENT,
                       "the range starts at %" PRIu64 ", past the end at %" PRIu64,
                       job->range_offset, reader->content_size);
    return false;
}

static bool next_segment(pipeline *pipeline, failure *failure)
{
    const job *job = pipeline->job;
    const u32 size = (u32)job->source.size;
    switch (job->scope) {
    case BARE_BLOCK:
        pipeline->next.header = (segment_header){
            .recipe = ST5_ONLY_RECIPE, .block_size = size, .length = size, .body_size = size};
        return job->source.position < size;
    case RECOVERY:
        return recover_segment(&pipeline->recovery, &pipeline->next, failure);
    default:
        return next_in_range(pipeline, failure);
    }
}

static void drain(pipeline *pipeline, const failure *failure)
{
    pipeline->is_drained = true;
    if (has_failed(failure))
        fail_turn(pipeline, pipeline->claimed_turns, failure);
}

static bool peek_segment(pipeline *pipeline)
{
    failure failure = {0};
    if (!pipeline->has_next && !pipeline->is_drained) {
        pipeline->has_next = next_segment(pipeline, &failure);
        if (!pipeline->has_next)
            drain(pipeline, &failure);
    }
    return pipeline->has_next;
}

static void survey_segments(pipeline *pipeline)
{
    const job *job = pipeline->job;
    const segment_header *header = &pipeline->next.header;
    workload *work = &pipeline->work;
    const bool is_lost = pipeline->next.is_lost;
    work->block_size = is_lost ? 1 : header->block_size;
    work->segment_size = is_lost ? 1 : header->length;
    work->size = job->scope == BARE_BLOCK ? header->length : guess_remaining_content(&job->source);
    if (job->scope == ONE_RANGE && job->range_length < work->size)
        work->size = job->range_length + work->segment_size;
}

static void survey_bytes(pipeline *pipeline)
{
    const source *source = &pipeline->job->source;
    const bool is_bare = pipeline->job->scope == BARE_BLOCK;
    workload *work = &pipeline->work;
    work->size = can_seek(source) ? bytes_after(source, source->position) : UNKNOWN_SIZE;
    work->block_size = is_bare ? (u32)source->size : pipeline->writer.header.block_size;
    work->segment_size = (u32)max_u64(
        1, is_bare ? source->size : min_u64(work->size, pipeline->writer.header.segment_size));
}

bool survey_work(pipeline *pipeline)
{
    const job *job = pipeline->job;
    const bool decodes = job->operation == ST5_DECOMPRESS;
    if (!is_wanted(pipeline, pipeline->claimed_turns) ||
        (decodes ? !peek_segment(pipeline) : pipeline->is_drained))
        return false;
    pipeline->work = (workload){.operation = job->operation,
                                .holds_input = !can_seek(&job->source),
                                .is_ordered = pipeline->is_ordered};
    if (decodes)
        survey_segments(pipeline);
    else
        survey_bytes(pipeline);
    pipeline->claimed_content = 0;
    pipeline->phase_limit = UINT64_MAX;
    pipeline->ends_phase = false;
    return true;
}

static bool claim_bytes(pipeline *pipeline, task *task)
{
    job *job = pipeline->job;
    const bool is_bare = job->scope == BARE_BLOCK;
    const size_t size = is_bare ? job->source.size : pipeline->writer.header.segment_size;
    failure failure = {0};
    if (pipeline->is_drained)
        return false;
    const bool ok = take_piece(&job->source, size, &task->input, &task->held, &failure);
    if (!ok || task->input.size < size || is_bare)
        drain(pipeline, &failure);
    task->header =
        (segment_header){.block_size = pipeline->work.block_size, .length = (u32)task->input.size};
    return ok && task->input.size > 0;
}

static bool claim_segment(pipeline *pipeline, task *task)
{
    job *job = pipeline->job;
    if (!peek_segment(pipeline))
        return false;
    const segment_header *header = &pipeline->next.header;
    if (!pipeline->next.is_lost &&
        (header->block_size != pipeline->work.block_size ||
         stride_for(header->length) > stride_for(pipeline->work.segment_size))) {
        pipeline->ends_phase = true;
        return false;
    }
    const u64 start = pipeline->next.content_offset;
    const size_t size = payload_size(header);
    failure failure = {0};
    pipeline->has_next = false;
    task->header = *header;
    task->is_lost = pipeline->next.is_lost;
    task->content_offset = start;
    task->output_offset = pipeline->claimed_output;
    task->skipped = (u32)(max_u64(start, job->range_offset) - start);
    task->kept = (u32)min_u64(header->length, range_end(job) - start) - task->skipped;
    if (!has_room(&job->sink, task->output_offset + task->kept, &failure) ||
        (size > 0 && !take_piece(&job->source, size, &task->input, &task->held, &failure)) ||
        (task->input.size < size && !FAIL(&failure, ST5_ERROR_TRUNCATED, "the data ends early"))) {
        drain(pipeline, &failure);
        return false;
    }
    pipeline->claimed_output += task->kept;
    return true;
}

static bool may_claim(pipeline *pipeline, u64 leaves)
{
    if (pipeline->claimed_content >= pipeline->phase_limit)
        pipeline->ends_phase = true;
    return !pipeline->ends_phase && is_wanted(pipeline, pipeline->claimed_turns) &&
           (leaves == 0 || pipeline->claimed_content + leaves < pipeline->work.size);
}

u32 claim_tasks(pipeline *pipeline, task *tasks, u32 capacity, u64 leaves)
{
    const bool decodes = pipeline->job->operation == ST5_DECOMPRESS;
    u32 count = 0;
    pthread_mutex_lock(&pipeline->claim_lock);
    for (; count < capacity && may_claim(pipeline, leaves); count++) {
        task *task = &tasks[count];
        *task = (struct task){.turn = pipeline->claimed_turns, .held = task->held};
        if (!(decodes ? claim_segment(pipeline, task) : claim_bytes(pipeline, task)))
            break;
        pipeline->claimed_turns++;
        pipeline->claimed_content += task->header.length;
    }
    pthread_mutex_unlock(&pipeline->claim_lock);
    return count;
}
