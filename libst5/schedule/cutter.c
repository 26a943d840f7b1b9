#include "schedule/cutter.h"

#include "schedule/plan.h"

#include <inttypes.h>
#include <stdlib.h>

#define TASKS_FOR_DIRECTOR 16U /* up to here, a call is cut to its end before work begins */
#define TRAILER_BYTES KIB      /* a guess at what follows the only segment of a small archive */

static bool begin_bare_block(cutter *cutter, failure *failure)
{
    job *job = cutter->job;
    const encoding *encoding = &job->pipeline->encoding;
    const u64 size = job->source.size;
    segment_header *header = &cutter->next.header;
    if (size > ST5_MAX_BLOCK_SIZE)
        return FAIL(failure, ST5_ERROR_LIMIT,
                    "a block of %" PRIu64 " bytes is past the limit of 512 MiB", size);
    *header = bare_header_for(encoding, (u32)size);
    cutter->has_next = size > 0;
    if (job->pipeline->decodes) {
        header->side_size =
            write_bare_side(encoding, (u32)size, job->primary_index, job->bare_side);
        header->side_check = (u32)hash_bytes(job->bare_side, header->side_size);
        if (header->side_size == 0)
            return FAIL(failure, ST5_ERROR_ARGUMENT,
                        "index %" PRIu64 " is not in a block of %" PRIu64 " bytes",
                        job->primary_index, size);
    }
    return has_room(&job->sink, size, failure);
}

static bool begin_input(cutter *cutter, failure *failure)
{
    job *job = cutter->job;
    source *source = &job->source;
    const pipeline *pipeline = job->pipeline;
    if (job->scope == BARE_BLOCK)
        return begin_bare_block(cutter, failure);
    if (job->scope == ONE_RANGE)
        return !can_seek(source) || seek_reader(&cutter->frames, job->range_offset, failure);
    if (job->scope == RECOVERY) {
        if (!can_seek(source))
            return FAIL(failure, ST5_ERROR_ARGUMENT, "recovery needs a file, not a pipe");
        *job->recovery = (recovery){.source = source, .max_zeros = pipeline->context->max_zeros};
        job->losses.has_any = !has_sound_structure(source, failure);
    } else if (!pipeline->decodes) {
        *failure = pipeline->refusal;
        if (source->kind == FROM_FILE && pipeline->encoding.frame.is_compressed)
            find_holes(&source->holes, source->descriptor, &source->file,
                       pipeline->encoding.frame.segment_size);
    }
    return !has_failed(failure);
}

void begin_cutting(cutter *cutter, pipeline *pipeline, job *job)
{
    failure failure = job->failure;
    begin_job(pipeline, job);
    /* Output that nobody sees before the call has ended needs no check ahead of time. */
    const bool is_unseen = job->sink.kind <= TO_NOWHERE && !job->reports_frames;
    *cutter =
        (struct cutter){.job = job,
                        .next.job = job,
                        .frames = {.source = &job->source,
                                   .index = job->index,
                                   .own_index.memory_limit = usual_budget(pipeline->context),
                                   .skips_precheck = job->scope == WHOLE_FRAMES && is_unseen}};
    if (has_failed(&failure) || !begin_input(cutter, &failure))
        end_cutting(cutter, &failure);
}

/* Tells the backlog how much content is to come that is not yet cut, or ST5_UNKNOWN_SIZE. */
static void expect(cutter *cutter, u64 content)
{
    job *job = cutter->job;
    backlog *backlog = &job->pipeline->backlog;
    const bool is_open_ended = content == ST5_UNKNOWN_SIZE;
    content = is_open_ended ? 0 : content;
    backlog->content_left += content - job->expected_content;
    backlog->open_ends += (u32)is_open_ended - (u32)cutter->is_open_ended;
    job->expected_content = content;
    cutter->is_open_ended = is_open_ended;
}

void end_cutting(cutter *cutter, const failure *failure)
{
    if (cutter->is_cut)
        return;
    cutter->is_cut = true;
    expect(cutter, 0);
    free_reader(&cutter->frames);
    if (has_failed(failure))
        fail_job(cutter->job, cutter->job->tasks, UINT64_MAX, failure);
    release_job(cutter->job);
}

void abandon_cutting(cutter *cutter)
{
    pipeline *pipeline = cutter->job->pipeline;
    pipeline->context->is_cancelled = true;
    end_cutting(cutter, &(failure){0});
    close_pipeline(pipeline);
}

/* Asked before input is gathered, so that a segment that has arrived never waits. */
static bool has_room_for_task(const job *job)
{
    const pipeline *pipeline = job->pipeline;
    const u64 held = pipeline->packet_bytes + pipeline->output.added - pipeline->output.taken;
    return pipeline->backlog.count < MAX_BACKLOG_TASKS &&
           (!needs_packets(&job->source) || held == 0 || held < pipeline->window);
}

static cut_state next_to_encode(cutter *cutter, failure *failure)
{
    source *source = &cutter->job->source;
    const encoding *encoding = &cutter->job->pipeline->encoding;
    const u32 most = encoding->frame.segment_size;
    if (bytes_at_hand(source, most) == 0 && (can_seek(source) || source->has_ended))
        return IS_CUT;
    if (!has_room_for_task(cutter->job))
        return WANTS_ROOM;
    const bool is_whole = has_arrived(source, most, failure);
    const u32 length = (u32)bytes_at_hand(source, most);
    if (!is_whole && !(cutter->flushes && length > 0))
        return WANTS_INPUT;
    cutter->next.header = header_for(encoding, length);
    return length > 0 ? HAS_SEGMENT : IS_CUT;
}

static bool stops_at_frame_end(const job *job)
{
    st5_context *context = job->pipeline->context;
    pthread_mutex_lock(&context->callback_lock);
    const bool stops =
        !is_wanted(job, job->tasks) ||
        context->frame_end(context->frame_end_user, job->source.position, job->cut_output);
    pthread_mutex_unlock(&context->callback_lock);
    return stops;
}

static cut_state next_to_decode(cutter *cutter, failure *failure)
{
    job *job = cutter->job;
    frame_reader *frames = &cutter->frames;
    const packet_store *output = &job->pipeline->output;
    found_record found = FOUND_SEGMENT;
    while (found != FOUND_NOTHING &&
           (!frames->has_begun || frames->content_size < job->range_end)) {
        if (cutter->is_at_frame_end && (!is_idle(job) || output->taken < output->added))
            return WANTS_FRAME;
        if (cutter->is_at_frame_end && stops_at_frame_end(job))
            return IS_CUT;
        cutter->next.content_offset = frames->content_size;
        found = read_record(frames, &cutter->next.header, failure);
        cutter->is_at_frame_end = found == FOUND_FRAME_END && job->reports_frames;
        if (found == FOUND_SEGMENT && frames->content_size > job->range_offset)
            return job->range_end > job->range_offset ? HAS_SEGMENT : IS_CUT;
    }
    if (job->scope == ONE_RANGE && found != FOUND_NOTHING)
        (void)finish_range(frames, failure);
    if (job->source.is_starved)
        return WANTS_INPUT;
    if (frames->content_size < job->range_offset)
        record_failure(failure, ST5_ERROR_ARGUMENT,
                       "the range starts at %" PRIu64 ", past the end at %" PRIu64,
                       job->range_offset, frames->content_size);
    return IS_CUT;
}

static cut_state conclude(cutter *cutter, cut_state state, const failure *failure)
{
    if (state != IS_CUT && !has_failed(failure))
        return state;
    end_cutting(cutter, failure);
    return IS_CUT;
}

cut_state find_next(cutter *cutter)
{
    job *job = cutter->job;
    failure failure = {0};
    cut_state state = IS_CUT;
    if (cutter->is_cut || !is_wanted(job, job->tasks))
        state = IS_CUT;
    else if (cutter->has_next)
        state = HAS_SEGMENT;
    else if (job->scope == RECOVERY)
        state =
            recover_segment(job->recovery, &cutter->next.header, &cutter->next.is_lost, &failure)
                ? HAS_SEGMENT
                : IS_CUT;
    else if (is_framed(job))
        state = (job->pipeline->decodes ? next_to_decode : next_to_encode)(cutter, &failure);
    cutter->has_next = state == HAS_SEGMENT;
    return conclude(cutter, state, &failure);
}

/* What the job will add after its first task, which has just been taken from the source. */
static u64 guess_content_after(const cutter *cutter, const task *first)
{
    const job *job = cutter->job;
    const source *source = &job->source;
    const u64 rest = bytes_after(source, source->position);
    if (source->has_ended ||
        (can_seek(source) && job->pipeline->decodes && rest <= TRAILER_BYTES && !job->index))
        return 0;
    if (!job->pipeline->decodes)
        return can_seek(source) ? rest - min_u64(rest, source->holes.bytes) : ST5_UNKNOWN_SIZE;
    const u64 start = first->content_offset + first->header.length;
    const u64 guess =
        job->index ? job->index->content_size - start : guess_remaining_content(source);
    return job->range_end == UINT64_MAX
               ? guess
               : min_u64(guess, job->range_end - min_u64(start, job->range_end));
}

/* All that can refuse a segment comes before its payload is gathered. */
static cut_state take_payload(task *task, failure *failure)
{
    job *job = task->job;
    const st5_context *context = job->pipeline->context;
    const segment_header *header = &task->header;
    const u64 start = task->content_offset;
    const size_t size = is_framed(job) ? payload_size(header) : header->body_size;
    task->skipped = (u32)(max_u64(start, job->range_offset) - start);
    task->kept = (u32)min_u64(header->length, job->range_end - start) - task->skipped;
    const u64 end = task->output_offset + task->kept;
    if (end > context->max_output)
        record_failure(failure, ST5_ERROR_LIMIT,
                       "the output is past the limit of %" PRIu64 " bytes", context->max_output);
    /* The director checks the memory too, but later than a packet or a larger buffer is made. */
    if (!task->is_lost && (end > job->sink.capacity || needs_packets(&job->source)) &&
        (can_seek(&job->source) || bytes_at_hand(&job->source, 1) == 0))
        (void)check_memory(context, NULL, header, failure);
    if (has_failed(failure) || !has_room(&job->sink, end, failure))
        return IS_CUT;
    if (!has_room_for_task(job))
        return WANTS_ROOM;
    if (!require_input(&job->source, size, failure))
        return WANTS_INPUT;
    if (take_piece(&job->source, size, &task->input, &task->input_packet, failure))
        task->side = is_framed(job) ? part_of(task->input, 0, header->side_size)
                                    : (piece){.size = header->side_size, .bytes = job->bare_side};
    return HAS_SEGMENT;
}

static void hand_over(cutter *cutter, task *task)
{
    job *job = cutter->job;
    pipeline *pipeline = job->pipeline;
    const segment_header nothing = {.block_size = 1, .length = 1};
    task->plan = plan_for(task->is_lost ? &nothing : &task->header, pipeline->decodes);
    task->plan.hashes =
        job->source.kind == FROM_DEVICE && (is_framed(job) || pipeline->context->verify);
    if (job->tasks == 0)
        expect(cutter, guess_content_after(cutter, task));
    else if (!cutter->is_open_ended)
        expect(cutter, job->expected_content - min_u64(job->expected_content, work_in(task)));
    pipeline->packet_bytes += task->input_packet ? task->plan.extent.stride : 0;
    job->tasks++;
    job->cut_output += task->kept;
    cutter->has_next = false;
    cutter->next = (struct task){.job = job,
                                 .number = job->tasks,
                                 .content_offset = job->cut_output,
                                 .output_offset = job->cut_output};
    job->holders++;
    add_task(&pipeline->backlog, task);
    if (cutter->is_open_ended || (needs_packets(&job->source) && !job->source.has_ended) ||
        pipeline->backlog.count > TASKS_FOR_DIRECTOR)
        (void)start_work(pipeline);
}

cut_state cut_next(cutter *cutter)
{
    cut_state state = find_next(cutter);
    if (state != HAS_SEGMENT)
        return state;
    job *job = cutter->job;
    failure failure = {0};
    task *next = &cutter->next;
    if (job->pipeline->decodes)
        state = take_payload(next, &failure);
    else
        (void)take_piece(&job->source, next->header.length, &next->input, &next->input_packet,
                         &failure);
    task *task =
        state == HAS_SEGMENT && !has_failed(&failure) ? allocate(1, sizeof *task, &failure) : NULL;
    if (task)
        hand_over(cutter, memcpy(task, next, sizeof *task));
    else
        free_packet(NULL, next->input_packet);
    return conclude(cutter, state, &failure);
}

void cut_job(pipeline *pipeline, job *job, bool ticks)
{
    cutter cutter;
    begin_cutting(&cutter, pipeline, job);
    for (cut_state state; (state = cut_next(&cutter)) != IS_CUT;) {
        if (state == WANTS_ROOM || state == WANTS_FRAME)
            wait_for_workers(pipeline, &cutter.news_seen);
        if (ticks && state != HAS_SEGMENT)
            cancel_on_tick(pipeline->context);
    }
}
