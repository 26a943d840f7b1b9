#include "schedule/transfer.h"

static bool upload_in_parts(engine *engine, const source *source, piece input, buffer_place to,
                            u64 *hash, failure *failure)
{
    queue *queue = engine->batch.queue;
    const size_t part_size = min_u64(queue->traits.part_bytes, input.size);
    u8 *staging = queue_staging(queue, 2 * part_size);
    (void)XXH3_64bits_reset(engine->hash);
    for (size_t done = 0; done < input.size && !has_failed(&queue->failure); done += part_size) {
        const piece part = part_of(input, done, min_u64(part_size, input.size - done));
        u8 *bytes = staging + done % (2 * part_size);
        if (!read_piece(source, part, bytes, failure))
            break;
        (void)queue_finish(queue);
        queue_write(queue, to.buffer, to.offset + done, bytes, part.size);
        queue_flush(queue);
        if (hash)
            (void)XXH3_64bits_update(engine->hash, bytes, part.size);
    }
    if (hash)
        *hash = XXH3_64bits_digest(engine->hash);
    return queue_finish(queue) && !has_failed(failure);
}

bool upload(engine *engine, const source *source, piece input, buffer_place to, u64 *hash,
            failure *failure)
{
    queue *queue = engine->batch.queue;
    const u8 *bytes = input.bytes;
    if (source->kind == FROM_DEVICE && engine->plan.device) {
        queue_copy(queue, queue->handles[to.buffer], to.offset, source->buffer,
                   source->origin + input.position, input.size);
        bytes = hash ? queue_view(queue, to.buffer, to.offset, input.size) : NULL;
    } else if (bytes && (source->is_pinned || !queue->traits.wants_pinned)) {
        queue_write(queue, to.buffer, to.offset, bytes, input.size);
        queue_flush(queue);
    } else if (engine->plan.device) {
        return upload_in_parts(engine, source, input, to, hash, failure);
    } else {
        u8 *target = queue_view(queue, to.buffer, to.offset, input.size);
        if (!read_piece(source, input, target, failure))
            return false;
        bytes = target;
    }
    if (bytes && hash)
        *hash = hash_bytes(bytes, input.size);
    return queue_finish(queue);
}

static u8 *staging_for(const download *download, size_t position)
{
    return download->staging + position % (2 * download->part_size);
}

static void request_part(const download *download, size_t position)
{
    queue_read(download->queue, download->from.buffer, download->from.offset + position,
               staging_for(download, position),
               min_u64(download->part_size, download->size - position));
    queue_flush(download->queue);
}

download begin_download(engine *engine, buffer_place from, size_t size)
{
    download made = {.queue = engine->batch.queue, .from = from, .size = size, .part_size = size};
    if (engine->plan.device) {
        made.part_size = min_u64(made.queue->traits.part_bytes, size);
        made.staging = queue_staging(made.queue, 2 * made.part_size);
    }
    if (made.staging)
        request_part(&made, 0);
    return made;
}

bool next_part(download *download)
{
    const size_t position = download->part.position + download->part.size;
    if (position == download->size || !queue_finish(download->queue))
        return false;
    const size_t size = min_u64(download->part_size, download->size - position);
    const buffer_place from = download->from;
    download->part =
        (piece){position, size,
                download->staging ? staging_for(download, position)
                                  : queue_view(download->queue, from.buffer, from.offset, size)};
    if (download->staging)
        request_part(download, position + size);
    return true;
}
