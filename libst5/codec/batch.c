/* A batch's memory. */
#include "codec/batch.h"

memory_need batch_memory(const queue_traits *traits, const batch_plan *plan)
{
    overlay overlay;
    plan_overlay(&overlay, traits, plan);
    memory_need need = {.host = overlay.host_bytes};
    for (u32 slot = 0; slot < MAX_SLOTS; slot++) {
        need.device += overlay.slot_sizes[slot];
        need.largest_buffer = max_u64(need.largest_buffer, overlay.slot_sizes[slot] + BUFFER_SLACK);
    }
    return need;
}

u64 held_bytes(const batch *batch)
{
    u64 total = batch->host_copies.size;
    for (u32 slot = 0; slot < MAX_SLOTS; slot++)
        total += batch->slot_sizes[slot];
    return total;
}

static void release_slot(batch *batch, u32 slot)
{
    queue_release(batch->queue, batch->slots[slot], batch->slot_sizes[slot]);
    batch->slots[slot] = NULL;
    batch->slot_sizes[slot] = 0;
}

static bool reserve(batch *batch, const overlay *overlay, u64 most)
{
    const u64 *sizes = overlay->slot_sizes;
    u64 total = max_u64(batch->host_copies.size, overlay->host_bytes);
    for (u32 slot = 0; slot < MAX_SLOTS; slot++)
        total += max_u64(batch->slot_sizes[slot], sizes[slot]);
    if (total > most && batch->host_copies.size > overlay->host_bytes)
        region_free(&batch->host_copies);
    for (u32 slot = 0; slot < MAX_SLOTS; slot++)
        if (batch->slot_sizes[slot] < sizes[slot] ||
            (total > most && batch->slot_sizes[slot] > sizes[slot]))
            release_slot(batch, slot);
    for (u32 slot = 0; slot < MAX_SLOTS; slot++) {
        if (batch->slots[slot] || sizes[slot] == 0)
            continue;
        batch->slots[slot] = queue_allocate(batch->queue, sizes[slot]);
        if (!batch->slots[slot])
            return false;
        batch->slot_sizes[slot] = sizes[slot];
    }
    return region_reserve(&batch->host_copies, overlay->host_bytes, &batch->queue->failure) != NULL;
}

static buffer buffer_at(const batch *batch, buffer_place place)
{
    return (buffer){batch->slots[place.slot],
                    place.host_offset ? (u8 *)batch->host_copies.bytes + place.host_offset : NULL};
}

bool begin_batch(batch *batch, const batch_plan *plan, const encoding *encoding, u64 most)
{
    overlay overlay;
    plan_overlay(&overlay, &batch->queue->traits, plan);
    if (!reserve(batch, &overlay, most))
        return false;
    batch->plan = *plan;
    batch->plan.extent.count = 0;
    batch->segments = batch->host_copies.bytes;
    batch->content = buffer_at(batch, overlay.content);
    batch->coded = buffer_at(batch, overlay.coded);
    batch->uncoded = buffer_at(batch, overlay.uncoded);
    batch->damage = buffer_at(batch, overlay.damage);
    batch->sides = (u8 *)batch->host_copies.bytes + overlay.side_offset;
    batch->side_bytes = overlay.side_bytes;
    batch->run_count = overlay.stage_count;
    for (u32 k = 0; k < overlay.stage_count; k++) {
        stage_run *run = &batch->runs[k];
        *run = (stage_run){.stage = overlay.stages[k],
                           .queue = batch->queue,
                           .extent = &batch->plan.extent,
                           .options = encoding ? &encoding->settings : NULL,
                           .segments = batch->segments};
        for (u32 name = 0; name < MAX_STAGE_BUFFERS; name++)
            run->buffers[name] = buffer_at(batch, overlay.places[k][name]);
    }
    return true;
}

u32 add_to_batch(batch *batch, const segment_header *header)
{
    const u32 s = batch->plan.extent.count++;
    batch->segments[s] =
        (segment){.recipe = header->recipe,
                  .block_size = header->block_size,
                  .length = header->length,
                  .literal_size = header->length,
                  .body_size = batch->plan.decodes ? header->body_size : header->length,
                  .side = {.bytes = batch->sides + s * batch->side_bytes}};
    return s;
}

static buffer body_buffer(const batch *batch, recipe recipe)
{
    if (is_stored(recipe) && !batch->plan.decodes)
        return batch->content;
    return is_coded(recipe) ? batch->coded : batch->uncoded;
}

buffer_span input_span(const batch *batch, const segment_header *header)
{
    const size_t start = batch_bytes(&batch->plan.extent);
    if (batch->plan.decodes)
        return (buffer_span){body_buffer(batch, header->recipe), start, start + header->body_size};
    return (buffer_span){batch->content, start, start + header->length};
}

buffer_span result_span(const batch *batch, u32 s)
{
    const segment *segment = &batch->segments[s];
    const size_t start = (size_t)s * batch->plan.extent.stride;
    if (batch->plan.decodes)
        return (buffer_span){batch->content, start, start + segment->length};
    return (buffer_span){body_buffer(batch, segment->recipe), start, start + segment->body_size};
}

void free_batch(batch *batch)
{
    for (u32 slot = 0; slot < MAX_SLOTS; slot++)
        release_slot(batch, slot);
    queue_destroy(batch->queue);
    batch->queue = NULL;
    region_free(&batch->host_copies);
}
