#include "codec/overlay.h"

#include "chooser/chooser.h"
#include "codec/hash.h"
#include "codec/stage_table.h"

#include <stdlib.h>

#define MOMENTS (LAST_MOMENT + 1)
#define END_OF_BATCH UINT16_MAX

/* A buffer, with its moments counted through the whole batch. */
typedef struct lifetime {
    u64 size;
    u16 first;
    u16 last;
    u16 allocation;
} lifetime;

typedef struct planner {
    overlay *overlay;
    const queue_traits *traits;
    const batch_plan *plan;
    u32 now; /* the next run's first moment */
    u32 count;
    /* Until they are assigned, a place's allocation is an index into this list, plus 1. */
    lifetime buffers[(RUN_COUNT + 1) * MAX_STAGE_BUFFERS];
} planner;

static buffer_place add_buffer(planner *planner, buffer_need need, u32 start)
{
    buffer_place place = {0};
    if (need.size) {
        planner->buffers[planner->count] =
            (lifetime){need.size, (u16)(start + need.first), (u16)(start + need.last), 0};
        place.allocation = ++planner->count;
    }
    if (need.host_size) {
        place.host_offset = planner->overlay->host_bytes;
        planner->overlay->host_bytes += round_up(need.host_size, 64);
    }
    return place;
}

static buffer_place add_on_host(planner *planner, u64 size)
{
    return add_buffer(planner, (buffer_need){.host_size = size}, 0);
}

/* It is in use at no moment yet. */
static buffer_place add_carrier(planner *planner, u64 size)
{
    return add_buffer(planner, (buffer_need){.size = size, .first = END_OF_BATCH}, 0);
}

static void use(planner *planner, buffer_place carrier, u32 first, u32 last)
{
    if (!carrier.allocation)
        return;
    lifetime *used = &planner->buffers[carrier.allocation - 1];
    used->first = (u16)min_u32(used->first, first);
    used->last = (u16)max_u32(used->last, last);
}

static void list_carriers(planner *planner)
{
    const batch_plan *plan = planner->plan;
    overlay *overlay = planner->overlay;
    const u64 room = batch_room(&plan->extent);
    buffer_place *carriers = overlay->carriers;
    carriers[0] = add_carrier(planner, batch_bytes(&plan->extent));
    for (u32 k = 0; k < 2; k++) {
        overlay->turns[k] = add_carrier(planner, plan->chooses ? room : 0);
        if (plan->chooses)
            use(planner, overlay->turns[k], 0, END_OF_BATCH);
    }
    for (step step = 0; step < STEP_COUNT; step++) {
        if (plan->chooses)
            carriers[step + 1] = overlay->turns[0];
        else if (!has_step(plan, step) || (plan->decodes && step == SORT_STEP))
            carriers[step + 1] = carriers[step];
        else
            carriers[step + 1] =
                add_carrier(planner, step == CODER_STEP ? batch_bytes(&plan->extent) : room);
    }
    /* What the host uploads is there from the start, and what it downloads stays to the end. */
    use(planner, carriers[0], plan->decodes ? END_OF_BATCH : 0, END_OF_BATCH);
    use(planner, carriers[STEP_COUNT], plan->decodes ? 0 : END_OF_BATCH,
        plan->decodes ? 0 : END_OF_BATCH);
}

/* `output` may be NULL. */
static void add_run(planner *planner, u32 run, void (*plan)(stage_plan *), buffer_place input,
                    const buffer_place *output)
{
    overlay *overlay = planner->overlay;
    const u32 start = planner->now;
    stage_plan own = {.traits = planner->traits,
                      .extent = &planner->plan->extent,
                      .decodes = planner->plan->decodes,
                      .chooses = planner->plan->chooses,
                      .input_until = LAST_MOMENT};
    plan(&own);
    use(planner, input, start, start + own.input_until);
    if (output)
        use(planner, *output, start + own.output_from, start + LAST_MOMENT);
    for (u32 name = 0; name < MAX_STAGE_BUFFERS; name++)
        overlay->places[run][name] = add_buffer(planner, own.needs[name], start);
    overlay->places[run][DAMAGE] = overlay->damage;
    overlay->runs |= 1U << run;
    /* For each stream there is also a bit, and a coder's size. */
    overlay->side_bytes += own.side_bytes + own.extent->streams * (u64)(1 + MAX_NUMBER_BYTES);
    planner->now += MOMENTS;
}

static void add_step(planner *planner, step step)
{
    const batch_plan *plan = planner->plan;
    const buffer_place *carriers = planner->overlay->carriers;
    const buffer_place input = carriers[step + plan->decodes];
    const buffer_place output = carriers[step + !plan->decodes];
    for (u32 k = 0; k < CHOOSER_COUNT && !plan->decodes; k++)
        if (stages_to_choose(choosers[k], step, plan->stages))
            add_run(planner, FIRST_CHOOSER_RUN + k, choosers[k]->plan, input, NULL);
    if (plan->decodes) {
        /* For the streams that pass. */
        use(planner, input, planner->now, planner->now);
        use(planner, output, planner->now, planner->now);
        planner->now++;
    }
    for (u32 row = 0; row < STAGE_COUNT; row++)
        if (stage_table[row].step == step && plan->stages & stage_table[row].id)
            add_run(planner, row, stage_table[row].stage->plan, input, &output);
}

static int by_falling_size(const void *left, const void *right)
{
    const lifetime *a = *(lifetime *const *)left;
    const lifetime *b = *(lifetime *const *)right;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : (a > b) - (a < b);
}

/* Largest first, each into the first allocation that is free while it lives. */
static void assign_allocations(planner *planner)
{
    lifetime *sorted[COUNT_OF(planner->buffers)];
    for (u32 i = 0; i < planner->count; i++)
        sorted[i] = &planner->buffers[i];
    qsort(sorted, planner->count, sizeof(lifetime *), by_falling_size);
    for (u32 i = 0; i < planner->count; i++) {
        u64 taken = 1;
        for (u32 k = 0; k < i; k++)
            taken |=
                (u64)(sorted[k]->first <= sorted[i]->last && sorted[i]->first <= sorted[k]->last)
                << sorted[k]->allocation;
        sorted[i]->allocation = (u16)__builtin_ctzll(~taken);
        u64 *size = &planner->overlay->sizes[sorted[i]->allocation];
        *size = max_u64(*size, sorted[i]->size);
    }
}

static void resolve(const planner *planner, buffer_place *places, u32 count)
{
    for (buffer_place *place = places; place < places + count; place++)
        if (place->allocation)
            place->allocation = planner->buffers[place->allocation - 1].allocation;
}

void plan_overlay(overlay *overlay, const queue_traits *traits, const batch_plan *plan)
{
    const u64 count = plan->extent.count;
    const u64 damage_bytes = plan->decodes ? count * sizeof(u32) : 0;
    planner planner; /* too large to clear for each small call, as is the overlay */
    planner.overlay = overlay;
    planner.traits = traits;
    planner.plan = plan;
    planner.now = planner.count = overlay->runs = 0;
    overlay->side_bytes = sizeof(u64); /* a bit writer stores whole words */
    overlay->host_bytes = round_up(count * sizeof(segment), 64);
    memset(overlay->sizes, 0, sizeof overlay->sizes);
    overlay->damage =
        add_buffer(&planner, (buffer_need){damage_bytes, damage_bytes, 0, END_OF_BATCH}, 0);
    list_carriers(&planner);
    u64 lists = 1;
    for (u32 k = 0; k < STEP_COUNT; k++) {
        add_step(&planner, plan->decodes ? STEP_COUNT - 1 - k : k);
        lists += has_step(plan, k);
    }
    if (plan->hashes)
        add_run(&planner, HASH_RUN, plan_hash, overlay->carriers[0], NULL);

    const u64 streams = batch_streams(&plan->extent);
    overlay->streams = add_on_host(&planner, lists * streams * sizeof(stream));
    overlay->takers =
        add_on_host(&planner, (u64)__builtin_popcount(overlay->runs) * streams * sizeof(stream *));
    overlay->side_bytes = plan->decodes ? 0 : round_up(overlay->side_bytes, 64);
    overlay->sides = add_on_host(&planner, count * overlay->side_bytes);

    assign_allocations(&planner);
    for (u32 runs = overlay->runs; runs; runs &= runs - 1)
        resolve(&planner, overlay->places[__builtin_ctz(runs)], MAX_STAGE_BUFFERS);
    resolve(&planner, overlay->carriers, STEP_COUNT + 1);
    resolve(&planner, overlay->turns, 2);
    resolve(&planner, &overlay->damage, 1);
}

memory_need batch_memory(const queue_traits *traits, const batch_plan *plan)
{
    overlay overlay;
    plan_overlay(&overlay, traits, plan);
    memory_need need = {.host = overlay.host_bytes};
    for (u32 k = 0; k < MAX_ALLOCATIONS; k++) {
        need.device += overlay.sizes[k];
        need.largest_buffer = max_u64(need.largest_buffer, overlay.sizes[k] + BUFFER_SLACK);
    }
    return need;
}
