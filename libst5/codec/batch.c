/* A batch's memory. */
#include "codec/batch.h"

#include "codec/stage_table.h"
#include "os/pages.h"

u64 held_bytes(const batch *batch)
{
    u64 total = batch->host_copies.size;
    for (u32 k = 0; k < MAX_ALLOCATIONS; k++)
        total += batch->sizes[k];
    return total;
}

static void release_allocation(batch *batch, u32 k)
{
    queue_release(batch->queue, batch->allocations[k], batch->sizes[k]);
    batch->allocations[k] = NULL;
    batch->sizes[k] = 0;
}

/* A device's batch has room for hundreds of segments at their worst, and touches little of it. */
static bool reserve_host_copies(batch *batch, u64 size)
{
    region *copies = &batch->host_copies;
    const size_t before = copies->size;
    if (!region_reserve(copies, size, &batch->queue->failure))
        return false;
    if (copies->size > before && !is_host(batch->queue))
        avoid_huge_pages(copies->bytes, copies->size);
    return true;
}

static bool reserve(batch *batch, const overlay *overlay, u64 most)
{
    const u64 *sizes = overlay->sizes;
    u64 total = max_u64(batch->host_copies.size, overlay->host_bytes);
    for (u32 k = 0; k < MAX_ALLOCATIONS; k++)
        total += max_u64(batch->sizes[k], sizes[k]);
    if (total > most && batch->host_copies.size > overlay->host_bytes)
        region_free(&batch->host_copies);
    for (u32 k = 0; k < MAX_ALLOCATIONS; k++)
        if (batch->sizes[k] < sizes[k] || (total > most && batch->sizes[k] > sizes[k]))
            release_allocation(batch, k);
    for (u32 k = 0; k < MAX_ALLOCATIONS; k++) {
        if (batch->allocations[k] || sizes[k] == 0)
            continue;
        batch->allocations[k] = queue_allocate(batch->queue, sizes[k]);
        if (!batch->allocations[k])
            return false;
        batch->sizes[k] = sizes[k];
    }
    return reserve_host_copies(batch, overlay->host_bytes);
}

static buffer buffer_at(const batch *batch, buffer_place place)
{
    return (buffer){batch->allocations[place.allocation],
                    place.host_offset ? (u8 *)batch->host_copies.bytes + place.host_offset : NULL};
}

static void begin_lists(batch *batch, const overlay *overlay, const batch_plan *plan)
{
    stream *room = buffer_at(batch, overlay->streams).host;
    batch->roots = (stream_list){.each = room};
    for (step step = 0; step < STEP_COUNT; step++) {
        room += has_step(plan, step) ? batch_streams(&plan->extent) : 0;
        batch->outputs[step] =
            (stream_list){.each = room, .step = step, .stride = plan->extent.stride};
    }
}

static void begin_runs(batch *batch, const overlay *overlay, const batch_plan *plan)
{
    stream **takers = buffer_at(batch, overlay->takers).host;
    for (u32 runs = overlay->runs; runs; runs &= runs - 1) {
        const u32 number = (u32)__builtin_ctz(runs);
        stage_run *run = &batch->runs[number];
        *run = (stage_run){.queue = batch->queue, .extent = &batch->plan.extent, .streams = takers};
        takers += batch_streams(&plan->extent);
        if (number < STAGE_COUNT) {
            run->stage = stage_table[number].id;
            run->outputs = &batch->outputs[stage_table[number].step];
        }
        for (u32 name = 0; name < MAX_STAGE_BUFFERS; name++)
            run->buffers[name] = buffer_at(batch, overlay->places[number][name]);
    }
}

bool begin_batch(batch *batch, const batch_plan *plan, const encoding *encoding, u64 most)
{
    overlay overlay;
    plan_overlay(&overlay, &batch->queue->traits, plan);
    if (plan->only_lists)
        memset(overlay.sizes, 0, sizeof overlay.sizes);
    if (!reserve(batch, &overlay, most))
        return false;
    batch->plan = *plan;
    batch->plan.extent.count = 0;
    batch->settings = encoding ? &encoding->settings : NULL;
    batch->segments = batch->host_copies.bytes;
    for (u32 k = 0; k <= STEP_COUNT; k++)
        batch->carriers[k] = buffer_at(batch, overlay.carriers[k]);
    for (u32 k = 0; k < 2; k++)
        batch->turns[k] = buffer_at(batch, overlay.turns[k]);
    batch->damage = buffer_at(batch, overlay.damage);
    batch->sides = buffer_at(batch, overlay.sides).host;
    batch->side_bytes = overlay.side_bytes;
    begin_lists(batch, &overlay, plan);
    begin_runs(batch, &overlay, plan);
    return true;
}

u32 add_to_batch(batch *batch, const segment_header *header)
{
    const u32 s = batch->plan.extent.count++;
    segment *segment = &batch->segments[s];
    *segment = (struct segment){.number = s,
                                .version = header->version,
                                .length = header->length,
                                .block_size = header->block_size,
                                .schindler_block_size = schindler_block_size(header)};
    if (batch->plan.decodes) {
        segment->recipe = header->recipe;
        segment->body_size = header->body_size;
    } else {
        segment->allowed = header->recipe;
        segment->side.bytes = batch->sides + s * batch->side_bytes;
    }
    add_root(&batch->roots, segment, s * batch->plan.extent.stride);
    return s;
}

buffer_span input_span(const batch *batch, const segment_header *header)
{
    const size_t start = batch_bytes(&batch->plan.extent);
    if (batch->plan.decodes)
        return (buffer_span){batch->carriers[STEP_COUNT], start, start + header->body_size};
    return (buffer_span){batch->carriers[0], start, start + header->length};
}

buffer_span result_span(const batch *batch, u32 s)
{
    const segment *segment = &batch->segments[s];
    const size_t start = (size_t)s * batch->plan.extent.stride;
    if (batch->plan.decodes || is_stored(segment->recipe))
        return (buffer_span){batch->carriers[0], start, start + segment->length};
    return (buffer_span){batch->carriers[STEP_COUNT], start, start + segment->body_size};
}

void free_batch(batch *batch)
{
    for (u32 k = 0; k < MAX_ALLOCATIONS; k++)
        release_allocation(batch, k);
    queue_destroy(batch->queue);
    batch->queue = NULL;
    region_free(&batch->host_copies);
}
