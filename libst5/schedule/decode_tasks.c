/* Takes tasks from the source, through the decoder and the checksum, to the sink. */
#include "format/expansion.h"
#include "schedule/pipeline.h"
#include "schedule/transfer.h"

#include <inttypes.h>

/* Recovery turns damage into a lost segment, and goes on. */
static bool forgive(const pipeline *pipeline, decoded_segment *segment, failure *failure)
{
    if (pipeline->job->scope != RECOVERY || failure->status != ST5_ERROR_CORRUPT)
        return false;
    clear_failure(failure);
    segment->method = METHOD_LOST;
    return true;
}

static bool load(const pipeline *pipeline, engine *engine, const task *task, u32 slot,
                 failure *failure)
{
    const job *job = pipeline->job;
    const segment_header *header = &task->header;
    decoded_segment *segment = &engine->decoded[slot];
    segment->method = task->is_lost              ? METHOD_LOST
                      : is_coded(header->recipe) ? METHOD_COMPRESSED
                                                 : !is_stored(header->recipe);
    if (task->is_lost)
        return true;
    const u8 *side = task->input.bytes;
    if (!side) {
        u8 *room = region_reserve(&engine->content, header->side_size, failure);
        if (!room ||
            !read_piece(&job->source, part_of(task->input, 0, header->side_size), room, failure))
            return false;
        side = room;
    }
    if (job->scope == BARE_BLOCK) {
        segment->side.literal_size = header->length;
        segment->side.match_count = 0;
        segment->side.is_reversed[0] = false;
        segment->side.indices[0] = (u32)job->primary_index;
    } else if (!parse_side(&segment->side, header, side, failure)) {
        return forgive(pipeline, segment, failure);
    }
    const buffer_place place = {body_buffer_for(segment->method),
                                (size_t)slot * engine->batch.shape.stride};
    return upload(engine, &job->source, part_of(task->input, header->side_size, header->body_size),
                  place, NULL, failure);
}

static bool refuse(const task *task, const char *reason, failure *failure)
{
    return FAIL(failure, ST5_ERROR_CORRUPT, "the segment for offset %" PRIu64 " is damaged: %s",
                task->content_offset, reason);
}

/* Returns the content and its hash, or NULL. */
static const u8 *fetch_content(const sink *sink, engine *engine, const task *task, u32 slot,
                               u64 *hash, failure *failure)
{
    const side_info *side = &engine->decoded[slot].side;
    const buffer_place text = {TEXT, (size_t)slot * engine->batch.shape.stride};
    const u32 length = task->header.length;
    if (!engine->plan.device && side->match_count == 0) {
        const u8 *content = queue_view(engine->batch.queue, text.buffer, text.offset, length);
        *hash = hash_bytes(content, length);
        return content;
    }
    u8 *content = sink->kind == TO_MEMORY && task->kept == length
                      ? sink->bytes + task->output_offset
                      : region_reserve(&engine->content, length, failure);
    if (!content)
        return NULL;
    expansion expansion = begin_expansion(side, content, engine->hash);
    download literals = begin_download(engine, text, side->literal_size);
    while (next_part(&literals))
        expand_literals(&expansion, literals.part.bytes, (u32)literals.part.size);
    *hash = end_expansion(&expansion);
    return has_failed(&literals.queue->failure) ? NULL : content;
}

static bool restore(const job *job, engine *engine, const task *task, u32 slot, const u8 **content,
                    failure *failure)
{
    if (engine->decoded[slot].is_damaged)
        return refuse(task, "its chunks do not decode", failure);
    u64 hash;
    *content = fetch_content(&job->sink, engine, task, slot, &hash, failure);
    return *content && (job->scope == BARE_BLOCK || hash == task->header.content_hash ||
                        refuse(task, "its checksum does not match", failure));
}

static bool write_zeros(const sink *sink, u64 offset, u32 size, failure *failure)
{
    const u8 zeros[16 * KIB] = {0};
    for (u32 done = 0; done < size; done += sizeof zeros)
        if (!write_sink(sink, offset + done, zeros, min_u32(sizeof zeros, size - done), failure))
            return false;
    return true;
}

static bool deliver(pipeline *pipeline, engine *engine, const task *task, u32 slot,
                    failure *failure)
{
    const sink *sink = &pipeline->job->sink;
    decoded_segment *segment = &engine->decoded[slot];
    const u8 *content = NULL;
    if (segment->method != METHOD_LOST &&
        !restore(pipeline->job, engine, task, slot, &content, failure) &&
        !forgive(pipeline, segment, failure))
        return false;
    if (!(pipeline->is_ordered ? await_turn : is_wanted)(pipeline, task->turn))
        return false;
    if (segment->method != METHOD_LOST)
        return write_sink(sink, task->output_offset, content + task->skipped, task->kept, failure);
    report_loss(pipeline, task->output_offset, task->kept);
    return write_zeros(sink, task->output_offset, task->kept, failure);
}

u32 decode_tasks(pipeline *pipeline, engine *engine, task *tasks, u32 count)
{
    failure failure = {0};
    u32 loaded = 0;
    while (loaded < count && load(pipeline, engine, &tasks[loaded], loaded, &failure))
        loaded++;
    if (has_failed(&failure))
        fail_turn(pipeline, tasks[loaded].turn, &failure);
    clear_failure(&failure);
    engine->batch.shape.count = loaded;
    if (!decode_batch(&engine->batch, engine->decoded))
        return 0;
    u32 done = 0;
    for (; done < loaded && deliver(pipeline, engine, &tasks[done], done, &failure); done++) {
        if (pipeline->is_ordered)
            pass_turn(pipeline);
        report_progress(pipeline, SEGMENT_HEADER_BYTES + tasks[done].input.size, tasks[done].kept);
    }
    if (has_failed(&failure))
        fail_turn(pipeline, tasks[done].turn, &failure);
    /* Kept, each of a GPU's hundreds of slots would creep up to the file's longest match list. */
    for (u32 slot = 0; slot < count; slot++)
        free_side(&engine->decoded[slot].side);
    return done;
}
