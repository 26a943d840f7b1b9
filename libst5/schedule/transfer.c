#include "schedule/transfer.h"

#define MAX_GAP (64 * KIB)       /* that travels along, to save a copy */
#define LEAST_DIRECT (256 * KIB) /* that is worth a copy of its own */

void begin_transfer(worker *worker)
{
    const worker_plan *plan = &worker->plan;
    worker->staging =
        (staging){.part_size = min_u64(plan->traits.part_bytes, batch_bytes(&plan->batch.extent))};
}

/* Whether memory needs no staging. */
static bool is_direct(const worker *worker, bool is_pinned, size_t size)
{
    return (is_pinned || !worker->plan.traits.wants_pinned) && size >= LEAST_DIRECT;
}

static bool has_staging(worker *worker)
{
    staging *staging = &worker->staging;
    if (!staging->parts[0]) {
        staging->parts[0] = queue_staging(worker->batch.queue, 2 * staging->part_size);
        staging->parts[1] = staging->parts[0] ? staging->parts[0] + staging->part_size : NULL;
    }
    return staging->parts[0] && !has_failed(&worker->batch.queue->failure);
}

static void swap_parts(staging *staging)
{
    *staging = (struct staging){
        staging->part_size, {staging->parts[1], staging->parts[0]}, {staging->spans[1]}};
}

static bool is_close_after(buffer_span span, buffer buffer, size_t offset)
{
    return span.buffer.handle == buffer.handle && offset >= span.end &&
           offset - span.end <= MAX_GAP;
}

static void end_upload(worker *worker)
{
    queue *queue = worker->batch.queue;
    const buffer_span span = worker->staging.spans[0];
    if (span.end == span.start)
        return;
    (void)queue_finish(queue);
    queue_write(queue, span.buffer, span.start, worker->staging.parts[0], span.end - span.start);
    queue_flush(queue);
    swap_parts(&worker->staging);
}

static bool upload_in_parts(worker *worker, const source *source, piece input, buffer to,
                            size_t offset, u64 *hash, failure *failure)
{
    XXH3_state_t *state = worker->hash;
    buffer_span *span = &worker->staging.spans[0];
    (void)XXH3_64bits_reset(state);
    for (size_t done = 0, size; done < input.size; done += size) {
        if (!is_close_after(*span, to, offset + done) ||
            offset + done - span->start >= worker->staging.part_size) {
            end_upload(worker);
            *span = (buffer_span){to, offset + done, offset + done};
        }
        if (!has_staging(worker))
            return false;
        u8 *bytes = worker->staging.parts[0] + (offset + done - span->start);
        size =
            min_u64(input.size - done, span->start + worker->staging.part_size - (offset + done));
        if (!read_piece(source, part_of(input, done, size), bytes, failure))
            return false;
        span->end = offset + done + size;
        if (hash)
            (void)XXH3_64bits_update(state, bytes, size);
    }
    if (hash)
        *hash = XXH3_64bits_digest(state);
    return true;
}

bool upload(worker *worker, const source *source, piece input, buffer_span place, u64 *hash,
            failure *failure)
{
    queue *queue = worker->batch.queue;
    const buffer to = place.buffer;
    const size_t offset = place.start;
    const u8 *bytes = bytes_in_memory(source, input);
    if (stays_on_device(worker)) {
        queue_copy(queue, to, offset, (buffer){.handle = source->buffer},
                   source->origin + input.position, input.size);
        return true;
    }
    if (is_host(queue)) {
        bytes = (u8 *)to.handle + offset;
        if (!read_piece(source, input, (u8 *)to.handle + offset, failure))
            return false;
    } else if (bytes && is_direct(worker, source->is_pinned, input.size)) {
        end_upload(worker);
        queue_write(queue, to, offset, bytes, input.size);
        queue_flush(queue);
    } else {
        return upload_in_parts(worker, source, input, to, offset, hash, failure);
    }
    if (hash)
        *hash = hash_bytes(bytes, input.size);
    return true;
}

bool upload_tasks(worker *worker, task *tasks, load_fn *load)
{
    const failure *failure = &worker->batch.queue->failure;
    begin_transfer(worker);
    for (task *task = tasks; task && !has_failed(failure); task = task->next)
        if (needs_codec(task))
            load(worker, task);
    end_upload(worker);
    return !has_failed(failure);
}

void deliver_tasks(worker *worker, task *tasks, deliver_fn *deliver)
{
    begin_transfer(worker);
    for (task *task = queue_finish(worker->batch.queue) ? tasks : NULL; task; task = task->next) {
        failure failure = {0};
        if (!task->is_settled && deliver(worker, task, &failure))
            complete_task(task);
        else if (!drop_task(task, &failure))
            return;
    }
}

const u8 *fetch_piece(worker *worker, const task *task, piece wanted, failure *failure)
{
    const source *source = &task->job->source;
    const u8 *held = bytes_in_memory(source, wanted);
    if (held)
        return held;
    u8 *room = region_reserve(&worker->room, wanted.size, failure);
    return room && read_piece(source, wanted, room, failure) ? room : NULL;
}

void copy_result(const worker *worker, const task *task, u64 offset)
{
    const sink *sink = &task->job->sink;
    const buffer_span result = result_span(&worker->batch, task->segment);
    queue_copy(worker->batch.queue, (buffer){.handle = sink->buffer}, sink->origin + offset,
               result.buffer, result.start, result.end - result.start);
}

static bool goes_direct(const worker *worker, const task *task, buffer_span result)
{
    const sink *sink = &task->job->sink;
    return sink->kind == TO_MEMORY && is_direct(worker, sink->is_pinned, result.end - result.start);
}

/* Asks for the part that starts at `start` in a task's result, and those that fit after it. */
static void request_part(worker *worker, const task *task, size_t start)
{
    buffer_span span = result_span(&worker->batch, task->segment);
    span.start = start;
    span.end = min_u64(span.end, start + worker->staging.part_size);
    while ((task = task->next) && needs_codec(task)) {
        const buffer_span later = result_span(&worker->batch, task->segment);
        if (!is_close_after(span, later.buffer, later.start) ||
            later.end - start > worker->staging.part_size)
            break;
        span.end = later.end;
    }
    worker->staging.spans[1] = span;
    queue_read(worker->batch.queue, span.buffer, start, worker->staging.parts[1], span.end - start);
    queue_flush(worker->batch.queue);
}

static void request_following(worker *worker, const task *task)
{
    const size_t end = worker->staging.spans[0].end;
    for (; task && needs_codec(task); task = task->next) {
        const buffer_span result = result_span(&worker->batch, task->segment);
        if (result.end <= end)
            continue;
        if (!goes_direct(worker, task, result))
            request_part(worker, task, max_u64(result.start, end));
        return;
    }
}

static bool holds(buffer_span span, buffer buffer, size_t offset)
{
    return span.buffer.handle == buffer.handle && span.start <= offset && offset < span.end;
}

bool next_part(worker *worker, const task *task, piece *part)
{
    const buffer_span result = result_span(&worker->batch, task->segment);
    const size_t position = part->position + part->size;
    const size_t offset = result.start + position;
    if (offset == result.end)
        return false;
    if (is_host(worker->batch.queue)) {
        *part = (piece){.size = result.end - offset,
                        .bytes = (const u8 *)result.buffer.handle + offset};
        return true;
    }
    if (!has_staging(worker))
        return false;
    if (!holds(worker->staging.spans[0], result.buffer, offset)) {
        if (!holds(worker->staging.spans[1], result.buffer, offset))
            request_part(worker, task, offset);
        if (!queue_finish(worker->batch.queue))
            return false;
        swap_parts(&worker->staging);
        request_following(worker, task);
    }
    const buffer_span *span = &worker->staging.spans[0];
    *part = (piece){position, min_u64(span->end, result.end) - offset,
                    worker->staging.parts[0] + (offset - span->start), false};
    return true;
}

const u8 *download(worker *worker, const task *task, u8 *target, u64 *hash, failure *failure)
{
    const buffer_span result = result_span(&worker->batch, task->segment);
    const size_t size = result.end - result.start;
    const bool is_there = result.buffer.handle == target;
    if (target && (is_there || goes_direct(worker, task, result))) {
        if (!is_there)
            queue_read(worker->batch.queue, result.buffer, result.start, target, size);
        if (!queue_finish(worker->batch.queue))
            return NULL;
        if (hash)
            *hash = hash_bytes(target, size);
        return target;
    }
    (void)XXH3_64bits_reset(worker->hash);
    const u8 *whole = target;
    piece part = {0};
    while (next_part(worker, task, &part)) {
        if (!whole && part.size < size)
            whole = target = region_reserve(&worker->room, size, failure);
        else if (!whole)
            whole = part.bytes;
        if (!whole)
            return NULL;
        if (target)
            memcpy(target + part.position, part.bytes, part.size);
        if (hash)
            (void)XXH3_64bits_update(worker->hash, part.bytes, part.size);
    }
    if (hash)
        *hash = XXH3_64bits_digest(worker->hash);
    return part.position + part.size == size ? whole : NULL;
}
