/* Describes the work that is left, and hands it to workers as tasks, in order. */
#include "schedule/pipeline.h"

#include <inttypes.h>

#define USUAL_RATIO 4U  /* of content to archive, for jobs that have not been looked at */
#define GPU_PATIENCE 10 /* milliseconds that a GPU's batch waits for more of a pipe */
#define GPU_GATHERING_SECONDS 0.3
#define MERGED_STRIDE MIB /* up to here, one plan grows to serve all the kinds that come */

static batch_plan plan_for_next(const pipeline *pipeline)
{
    const segment_entry *next = &pipeline->next;
    if (next->is_lost)
        return plan_for(&(segment_header){.block_size = 1, .length = 1}, true);
    return plan_for(&next->header, pipeline->decodes);
}

static u64 remaining_content(const pipeline *pipeline, const job *job)
{
    const u32 length = pipeline->next.header.length;
    const source *source = &job->source;
    if (job->scope == BARE_BLOCK)
        return length;
    if (!pipeline->decodes && can_seek(source))
        return max_u64(length, bytes_after(source, source->position)) + pipeline->later_input;
    if (!pipeline->decodes)
        return source->has_ended ? length : ST5_UNKNOWN_SIZE;
    const u64 start = pipeline->next.content_offset;
    const u64 guess =
        job->index ? job->index->content_size - start : guess_remaining_content(source);
    const u64 rest = min_u64(guess, range_end(job) - start);
    if (guess == ST5_UNKNOWN_SIZE && range_end(job) == UINT64_MAX)
        return ST5_UNKNOWN_SIZE;
    return max_u64(rest, length) + USUAL_RATIO * pipeline->later_input;
}

static batch_plan expected_segments(const pipeline *pipeline, const job *job, u64 size)
{
    batch_plan plan = plan_for_next(pipeline);
    if (pipeline->decodes && !pipeline->next.is_lost)
        plan = plan_for_neighbours(&pipeline->next.header);
    if (!pipeline->decodes && size > pipeline->next.header.length)
        plan = joined_plan(
            plan, plan_for_input(&pipeline->encoding, size == ST5_UNKNOWN_SIZE ? size : 1, false));
    plan.hashes =
        job->source.kind == FROM_DEVICE && (job->scope != BARE_BLOCK || pipeline->context->verify);
    const batch_plan *earlier = &pipeline->work.segment;
    batch_plan exact = plan_for_next(pipeline);
    exact.hashes = plan.hashes;
    if (max_u32(plan.extent.stride, earlier->extent.stride) <= MERGED_STRIDE)
        plan = joined_plan(plan, *earlier);
    return least_memory(pipeline->context, &plan) <= usual_budget(pipeline->context) ? plan : exact;
}

bool survey_work(pipeline *pipeline)
{
    if (!find_next(pipeline, NO_HURRY))
        return false;
    const job *job = &pipeline->jobs[pipeline->current];
    const u64 size = remaining_content(pipeline, job);
    pipeline->work = (workload){
        .segment = expected_segments(pipeline, job, size),
        .usual =
            pipeline->decodes || size != ST5_UNKNOWN_SIZE
                ? plan_for_next(pipeline)
                : plan_for_input(&pipeline->encoding, pipeline->encoding.frame.segment_size, false),
        .next_length = pipeline->next.header.length,
        .next_memory =
            pipeline->next.is_lost
                ? 0
                : segment_memory(pipeline->context, pipeline->decodes ? NULL : &pipeline->encoding,
                                 &pipeline->next.header),
        .size = size,
        .hole_bytes = pipeline->decodes ? 0 : min_u64(size, job->source.holes.bytes),
        .holds_input = !can_seek(&job->source),
        .stays_on_device = job->source.kind == FROM_DEVICE,
        .is_ordered = job->is_ordered,
        .is_lent = job->sink.kind == TO_LENDER};
    pipeline->claimed_content = 0;
    pipeline->has_run_dry = pipeline->is_watched = false;
    pipeline->ends_round = pipeline->retires_host = false;
    return true;
}

/* Returns false on failure, at the end of the job, or if it would have to wait. */
static bool prepare_decoding(pipeline *pipeline, task *task, int patience, failure *failure)
{
    job *job = task->job;
    const sink *sink = &job->sink;
    const u64 start = task->content_offset = pipeline->next.content_offset;
    const u64 most = pipeline->context->max_output;
    task->output_offset = job->claimed_output;
    task->skipped = (u32)(max_u64(start, job->range_offset) - start);
    task->kept = (u32)min_u64(task->header.length, range_end(job) - start) - task->skipped;
    if (task->output_offset + task->kept > most)
        return FAIL(failure, ST5_ERROR_LIMIT, "the output is past the limit of %" PRIu64 " bytes",
                    most);
    size_t found = 0;
    task->input.size = payload_size(&task->header);
    if (!has_room(sink, task->output_offset + task->kept, failure) ||
        !look_ahead(&job->source, task->input.size, patience, &found, failure))
        return false;
    if (found < task->input.size)
        return FAIL(failure, ST5_ERROR_TRUNCATED, "the data ends early");
    if (sink->kind == TO_MEMORY && task->kept > 0)
        task->target = sink->bytes + task->output_offset;
    if (sink->kind == TO_LENDER)
        task->target =
            sink->lend(sink->user, task->output_offset, task->kept, patience == NO_HURRY);
    return task->target || sink->kind != TO_LENDER;
}

/* Makes `next` a task, unless its job ends instead or it would have to wait. */
static bool claim_next(pipeline *pipeline, task *task, int patience)
{
    job *job = &pipeline->jobs[pipeline->current];
    const segment_header *header = &pipeline->next.header;
    failure failure = {0};
    *task = (struct task){.job = job,
                          .number = job->claimed_tasks,
                          .input.size = header->length,
                          .held = task->held,
                          .header = *header,
                          .is_lost = pipeline->next.is_lost};
    if (pipeline->decodes && !prepare_decoding(pipeline, task, patience, &failure)) {
        if (has_failed(&failure) || patience == NO_HURRY)
            leave_job(pipeline, &failure);
        return false;
    }
    task->input = take_piece(&job->source, task->input.size, &task->held);
    task->is_hole = task->input.is_hole && header->length == pipeline->encoding.frame.segment_size;
    pipeline->has_next = false;
    job->claimed_tasks++;
    job->claimed_output += task->kept;
    pthread_mutex_lock(&pipeline->context->order_lock);
    job->holders++;
    pipeline->claimed_content += header->length;
    pthread_mutex_unlock(&pipeline->context->order_lock);
    return true;
}

static bool may_claim(const worker *worker)
{
    const pipeline *pipeline = worker->pipeline;
    const u64 tail = worker->plan.tail_for_host;
    return !pipeline->ends_round && !(pipeline->retires_host && !worker->plan.device) &&
           (tail == 0 || pipeline->claimed_content + tail < pipeline->work.size);
}

static u32 capacity_for(worker *worker, batch_plan claimed)
{
    batch_extent *known = &worker->capacity;
    claimed.extent.count = known->count;
    if (memcmp(&claimed.extent, known, sizeof *known) != 0) {
        *known = claimed.extent;
        known->count = batch_capacity(&worker->plan, &worker->pipeline->work, claimed.extent);
    }
    return min_u32(known->count, worker->most_tasks);
}

static u32 fill_batch(worker *worker)
{
    pipeline *pipeline = worker->pipeline;
    const bool is_patient = pipeline->work.holds_input && worker->plan.traits.wants_pinned;
    double deadline = 0;
    batch_plan claimed = {0};
    u32 count = 0;
    while (may_claim(worker) && (count == 0 || (count < capacity_for(worker, claimed) &&
                                                !(is_patient && seconds_now() > deadline)))) {
        const int patience = count == 0 ? NO_HURRY : is_patient * GPU_PATIENCE;
        if (pipeline->has_begun)
            reuse_region(&pipeline->jobs[pipeline->current].source, &worker->tasks[count].held);
        if (!find_next(pipeline, patience))
            break;
        const batch_plan next = plan_for_next(pipeline);
        if (!plan_holds(&pipeline->work.segment, &next)) {
            pipeline->ends_round = true;
            break;
        }
        const batch_plan joined = joined_plan(claimed, next);
        const size_t job_number = pipeline->current;
        if (count > 0 && count >= capacity_for(worker, joined))
            break;
        if (claim_next(pipeline, &worker->tasks[count], patience)) {
            deadline =
                count++ == 0 && is_patient ? seconds_now() + GPU_GATHERING_SECONDS : deadline;
            claimed = joined;
        } else if (pipeline->current == job_number) {
            break;
        }
    }
    return count;
}

u32 claim_tasks(worker *worker)
{
    pipeline *pipeline = worker->pipeline;
    st5_context *context = pipeline->context;
    pthread_mutex_lock(&pipeline->claim_lock);
    const u32 count = fill_batch(worker);
    pthread_mutex_unlock(&pipeline->claim_lock);
    pthread_mutex_lock(&context->order_lock);
    pipeline->has_run_dry |= count == 0;
    if (pipeline->is_watched)
        pthread_cond_broadcast(&context->order_changed);
    pthread_mutex_unlock(&context->order_lock);
    return count;
}
