#include "schedule/transfer.h"

#define MAX_GAP (64 * KIB)       /* that travels along, to save a copy */
#define LEAST_DIRECT (256 * KIB) /* that is worth a copy of its own */

transfer begin_transfer(worker *worker)
{
    const worker_plan *plan = &worker->plan;
    return (transfer){.worker = worker,
                      .part_size =
                          min_u64(plan->traits.part_bytes, batch_bytes(&plan->batch.extent))};
}

static queue *queue_of(const transfer *transfer)
{
    return transfer->worker->batch.queue;
}

/* Whether memory needs no staging. */
static bool is_direct(const transfer *transfer, bool is_pinned, size_t size)
{
    return (is_pinned || !transfer->worker->plan.traits.wants_pinned) && size >= LEAST_DIRECT;
}

static bool has_staging(transfer *transfer)
{
    if (!transfer->parts[0]) {
        transfer->parts[0] = queue_staging(queue_of(transfer), 2 * transfer->part_size);
        transfer->parts[1] = transfer->parts[0] ? transfer->parts[0] + transfer->part_size : NULL;
    }
    return transfer->parts[0] && !has_failed(&queue_of(transfer)->failure);
}

static void swap_parts(transfer *transfer)
{
    u8 *const own = transfer->parts[0];
    transfer->parts[0] = transfer->parts[1];
    transfer->parts[1] = own;
    transfer->spans[0] = transfer->spans[1];
    transfer->spans[1] = (buffer_span){0};
}

static bool is_close_after(buffer_span span, buffer buffer, size_t offset)
{
    return span.buffer.handle == buffer.handle && offset >= span.end &&
           offset - span.end <= MAX_GAP;
}

static void end_upload(transfer *transfer)
{
    queue *queue = queue_of(transfer);
    const buffer_span span = transfer->spans[0];
    if (span.end == span.start)
        return;
    (void)queue_finish(queue);
    queue_write(queue, span.buffer, span.start, transfer->parts[0], span.end - span.start);
    queue_flush(queue);
    swap_parts(transfer);
}

static bool upload_in_parts(transfer *transfer, const source *source, piece input, buffer to,
                            size_t offset, u64 *hash, failure *failure)
{
    XXH3_state_t *state = transfer->worker->hash;
    buffer_span *span = &transfer->spans[0];
    (void)XXH3_64bits_reset(state);
    for (size_t done = 0, size; done < input.size; done += size) {
        if (!is_close_after(*span, to, offset + done) ||
            offset + done - span->start >= transfer->part_size) {
            end_upload(transfer);
            *span = (buffer_span){to, offset + done, offset + done};
        }
        if (!has_staging(transfer))
            return false;
        u8 *bytes = transfer->parts[0] + (offset + done - span->start);
        size = min_u64(input.size - done, span->start + transfer->part_size - (offset + done));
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

bool upload(transfer *transfer, const source *source, piece input, buffer_span place, u64 *hash,
            failure *failure)
{
    queue *queue = queue_of(transfer);
    const buffer to = place.buffer;
    const size_t offset = place.start;
    const u8 *bytes = bytes_in_memory(source, input);
    if (stays_on_device(transfer->worker)) {
        queue_copy(queue, to, offset, (buffer){.handle = source->buffer},
                   source->origin + input.position, input.size);
        return true;
    }
    if (is_host(queue)) {
        bytes = (u8 *)to.handle + offset;
        if (!read_piece(source, input, (u8 *)to.handle + offset, failure))
            return false;
    } else if (bytes && is_direct(transfer, source->is_pinned, input.size)) {
        end_upload(transfer);
        queue_write(queue, to, offset, bytes, input.size);
        queue_flush(queue);
    } else {
        return upload_in_parts(transfer, source, input, to, offset, hash, failure);
    }
    if (hash)
        *hash = hash_bytes(bytes, input.size);
    return true;
}

bool upload_tasks(worker *worker, task *tasks, void (*load)(transfer *, task *))
{
    const failure *failure = &worker->batch.queue->failure;
    transfer transfer = begin_transfer(worker);
    for (task *task = tasks; task && !has_failed(failure); task = task->next)
        if (needs_codec(task))
            load(&transfer, task);
    end_upload(&transfer);
    return !has_failed(failure);
}

void deliver_tasks(worker *worker, task *tasks, bool (*deliver)(transfer *, task *, failure *))
{
    transfer transfer = begin_transfer(worker);
    for (task *task = queue_finish(worker->batch.queue) ? tasks : NULL; task; task = task->next) {
        failure failure = {0};
        if (!task->is_settled && deliver(&transfer, task, &failure))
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
    /* The read may wait for copies from the same buffer. */
    if (stays_on_device(worker))
        queue_flush(worker->batch.queue);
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

static bool goes_direct(const transfer *transfer, const task *task, buffer_span result)
{
    const sink *sink = &task->job->sink;
    return sink->kind == TO_MEMORY &&
           is_direct(transfer, sink->is_pinned, result.end - result.start);
}

/* Asks for the part that starts at `start` in a task's result, and those that fit after it. */
static void request_part(transfer *transfer, const task *task, size_t start)
{
    buffer_span span = result_span(&transfer->worker->batch, task->segment);
    span.start = start;
    span.end = min_u64(span.end, start + transfer->part_size);
    while ((task = task->next) && needs_codec(task)) {
        const buffer_span later = result_span(&transfer->worker->batch, task->segment);
        if (!is_close_after(span, later.buffer, later.start) ||
            later.end - start > transfer->part_size)
            break;
        span.end = later.end;
    }
    transfer->spans[1] = span;
    queue_read(queue_of(transfer), span.buffer, start, transfer->parts[1], span.end - start);
    queue_flush(queue_of(transfer));
}

static void request_following(transfer *transfer, const task *task)
{
    const size_t end = transfer->spans[0].end;
    for (; task && needs_codec(task); task = task->next) {
        const buffer_span result = result_span(&transfer->worker->batch, task->segment);
        if (result.end <= end)
            continue;
        if (!goes_direct(transfer, task, result))
            request_part(transfer, task, max_u64(result.start, end));
        return;
    }
}

static bool holds(buffer_span span, buffer buffer, size_t offset)
{
    return span.buffer.handle == buffer.handle && span.start <= offset && offset < span.end;
}

bool next_part(transfer *transfer, const task *task, piece *part)
{
    const buffer_span result = result_span(&transfer->worker->batch, task->segment);
    const size_t position = part->position + part->size;
    const size_t offset = result.start + position;
    if (offset == result.end)
        return false;
    if (is_host(queue_of(transfer))) {
        *part = (piece){.size = result.end - offset,
                        .bytes = (const u8 *)result.buffer.handle + offset};
        return true;
    }
    if (!has_staging(transfer))
        return false;
    if (!holds(transfer->spans[0], result.buffer, offset)) {
        if (!holds(transfer->spans[1], result.buffer, offset))
            request_part(transfer, task, offset);
        if (!queue_finish(queue_of(transfer)))
            return false;
        swap_parts(transfer);
        request_following(transfer, task);
    }
    const buffer_span *span = &transfer->spans[0];
    *part = (piece){position, min_u64(span->end, result.end) - offset,
                    transfer->parts[0] + (offset - span->start), false};
    return true;
}

const u8 *download(transfer *transfer, const task *task, u8 *target, u64 *hash, failure *failure)
{
    worker *worker = transfer->worker;
    const buffer_span result = result_span(&worker->batch, task->segment);
    const size_t size = result.end - result.start;
    const bool is_there = result.buffer.handle == target;
    if (target && (is_there || goes_direct(transfer, task, result))) {
        if (!is_there)
            queue_read(queue_of(transfer), result.buffer, result.start, target, size);
        if (!queue_finish(queue_of(transfer)))
            return NULL;
        if (hash)
            *hash = hash_bytes(target, size);
        return target;
    }
    (void)XXH3_64bits_reset(worker->hash);
    const u8 *whole = target;
    piece part = {0};
    while (next_part(transfer, task, &part)) {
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
