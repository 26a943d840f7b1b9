#include "codec/overlay.h"

#include <stdlib.h>

#define MOMENTS (LAST_MOMENT + 1)
#define END_OF_BATCH (STAGE_COUNT * MOMENTS)
#define LINKS (STEP_COUNT + 1U)

/* A buffer, with its moments counted through the whole batch. */
typedef struct lifetime {
    u64 size;
    u16 first;
    u16 last;
    u16 slot;
} lifetime;

typedef struct planner {
    overlay *overlay;
    /* The first LINKS carry the segments from step to step. A place's slot is an index into this
     * list, plus 1, until the slots are known. */
    lifetime buffers[LINKS + 1 + STAGE_COUNT * MAX_STAGE_BUFFERS];
    u32 count;
} planner;

static buffer_place add_buffer(planner *planner, buffer_need need, u32 start)
{
    buffer_place place = {0};
    if (need.size) {
        planner->buffers[planner->count] =
            (lifetime){need.size, (u16)(start + need.first), (u16)(start + need.last), 0};
        place.slot = ++planner->count;
    }
    if (need.host_size) {
        place.host_offset = planner->overlay->host_bytes;
        planner->overlay->host_bytes += round_up(need.host_size, 64);
    }
    return place;
}

static buffer_place use_link(planner *planner, u32 link, u64 size, u32 first, u32 last)
{
    lifetime *used = &planner->buffers[link];
    *used = (lifetime){size, (u16)(used->size ? min_u32(used->first, first) : first),
                       (u16)max_u32(used->last, last), 0};
    return (buffer_place){.slot = link + 1};
}

static void order_stages(overlay *overlay, const batch_plan *plan)
{
    overlay->stage_count = 0;
    for (u32 i = 0; i < STAGE_COUNT; i++) {
        /* The hash is last in either direction. */
        const u32 row = plan->decodes && i + 1 < STAGE_COUNT ? STAGE_COUNT - 2 - i : i;
        if (row + 1 < STAGE_COUNT ? plan->stages >> row & 1 : plan->hashes)
            overlay->stages[overlay->stage_count++] = stage_table[row];
    }
}

static void list_buffers(planner *planner, const queue_traits *traits, const batch_plan *plan)
{
    overlay *overlay = planner->overlay;
    const u64 bytes = batch_bytes(&plan->extent);
    u32 input = 0;
    u32 output = 0;
    u32 column = 0;
    for (u32 k = 0; k < overlay->stage_count; k++) {
        const stage *stage = overlay->stages[k];
        stage_plan own = {.traits = traits,
                          .extent = &plan->extent,
                          .decodes = plan->decodes,
                          .input_until = LAST_MOMENT};
        stage->plan(&own);
        if (stage->step == STEP_COUNT) {
            input = plan->decodes ? output : 0;
        } else if (k == 0 || overlay->stages[k - 1]->step != stage->step) {
            input = output;
            output += !(plan->decodes && stage->decodes_in_place);
        }
        column = stage->step == CODER_STEP ? output : column;
        const u32 start = k * MOMENTS;
        buffer_place *places = overlay->places[k];
        places[INPUT] = use_link(planner, input, bytes, start, start + own.input_until);
        places[OUTPUT] =
            use_link(planner, output, bytes, start + own.output_from, start + LAST_MOMENT);
        places[DAMAGE] = overlay->damage;
        for (u32 name = FIRST_OWN_BUFFER; name < MAX_STAGE_BUFFERS; name++)
            places[name] = add_buffer(planner, own.needs[name], start);
        overlay->side_bytes += own.side_bytes;
    }
    /* What the host uploads is there from the start, and what it downloads stays to the end. */
    const buffer_place first = use_link(planner, 0, bytes, 0, plan->decodes ? 0 : END_OF_BATCH);
    const buffer_place last = use_link(planner, output, bytes, END_OF_BATCH, END_OF_BATCH);
    overlay->content = plan->decodes ? last : first;
    overlay->coded = plan->decodes ? first : last;
    overlay->uncoded = plan->decodes ? use_link(planner, column, bytes, 0, 0) : last;
}

static int by_falling_size(const void *left, const void *right)
{
    const lifetime *a = *(lifetime *const *)left;
    const lifetime *b = *(lifetime *const *)right;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : (a > b) - (a < b);
}

/* Largest first, each into the first slot that is free while it lives. */
static void assign_slots(planner *planner)
{
    lifetime *sorted[COUNT_OF(planner->buffers)];
    for (u32 i = 0; i < planner->count; i++)
        sorted[i] = &planner->buffers[i];
    qsort(sorted, planner->count, sizeof(lifetime *), by_falling_size);
    for (u32 i = 0; i < planner->count && sorted[i]->size; i++) {
        u64 taken = 1;
        for (u32 k = 0; k < i; k++)
            taken |=
                (u64)(sorted[k]->first <= sorted[i]->last && sorted[i]->first <= sorted[k]->last)
                << sorted[k]->slot;
        sorted[i]->slot = (u16)__builtin_ctzll(~taken);
        u64 *size = &planner->overlay->slot_sizes[sorted[i]->slot];
        *size = max_u64(*size, sorted[i]->size);
    }
}

static void resolve(const planner *planner, buffer_place *place)
{
    if (place->slot)
        place->slot = planner->buffers[place->slot - 1].slot;
}

void plan_overlay(overlay *overlay, const queue_traits *traits, const batch_plan *plan)
{
    const u64 count = plan->extent.count;
    planner planner = {.overlay = overlay, .count = LINKS};
    *overlay = (struct overlay){.host_bytes = round_up(count * sizeof(segment), 64)};
    if (plan->decodes)
        overlay->damage = add_buffer(
            &planner, (buffer_need){count * sizeof(u32), count * sizeof(u32), 0, END_OF_BATCH}, 0);
    order_stages(overlay, plan);
    list_buffers(&planner, traits, plan);
    assign_slots(&planner);
    for (u32 k = 0; k < overlay->stage_count; k++)
        for (u32 name = 0; name < MAX_STAGE_BUFFERS; name++)
            resolve(&planner, &overlay->places[k][name]);
    resolve(&planner, &overlay->content);
    resolve(&planner, &overlay->coded);
    resolve(&planner, &overlay->uncoded);
    resolve(&planner, &overlay->damage);
    /* A bit writer stores whole words. */
    overlay->side_bytes = plan->decodes ? 0 : round_up(overlay->side_bytes + sizeof(u64), 64);
    overlay->side_offset = overlay->host_bytes;
    overlay->host_bytes += count * overlay->side_bytes;
}
