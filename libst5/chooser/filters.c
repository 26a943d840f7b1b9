/* Surveys each region on the queue, and gives filters to those that gain by them. */
#include "chooser/filters.h"

enum { FILTERS = FIRST_OWN_BUFFER, SURVEYS, REGION_SKETCHES };

static void plan_filter_choice(stage_plan *plan)
{
    const u64 regions = batch_slices(plan->extent);
    plan_slices(plan);
    need_on_host(plan, FILTERS, regions * sizeof(region_filter));
    need_shared(plan, SURVEYS, regions * sizeof(region_survey));
    need(plan, REGION_SKETCHES, regions * sizeof(region_sketches), 0, LAST_MOMENT);
}

/* What a region gets if it is too short to survey. The others settle the details for themselves. */
static region_filter forced_filter(st5_filter option)
{
    if (option > ST5_FILTER_PLANES) {
        const u32 width = option - ST5_FILTER_PLANES;
        return (region_filter){PLANES_FILTER, (u16)width, UINT32_MAX >> (32 - width)};
    }
    if (option == ST5_FILTER_X86)
        return (region_filter){.kind = X86_64_FILTER};
    return (region_filter){.kind = option == ST5_FILTER_ARM64 ? ARM64_FILTER : NO_FILTER};
}

static bool has_gain(const region_survey *surveys, u32 count)
{
    for (u32 r = 0; r < count; r++) {
        if (surveys[r].gain > 0)
            return true;
    }
    return false;
}

static bool survey_regions(stage_run *run, region_filter forced, u32 item_size)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 regions = send_slices(run);
    const u32 hint = item_size >= MIN_WIDTH && item_size <= MAX_WIDTH ? item_size : 0;
    const bool forces_planes = forced.kind == PLANES_FILTER;
    launch_survey_code(queue, regions, at[INPUT], at[SLICES], forced.kind, at[SURVEYS]);
    if (forced.kind == NO_FILTER || forces_planes)
        launch_survey_records(queue, regions, at[INPUT], at[SLICES], forces_planes,
                              forces_planes ? forced.parameter : hint, at[SURVEYS]);
    queue_fetch(queue, at[SURVEYS], regions * sizeof(region_survey));
    if (queue_finish(queue) && forced.kind == NO_FILTER && has_gain(at[SURVEYS].host, regions)) {
        launch_sketch_regions(queue, regions, at[INPUT], at[SLICES], at[SURVEYS],
                              at[REGION_SKETCHES]);
        launch_discount_repeats(queue, regions, at[SLICES], at[REGION_SKETCHES], at[SURVEYS]);
        queue_fetch(queue, at[SURVEYS], regions * sizeof(region_survey));
    }
    return queue_finish(queue);
}

static void choose_region_filters(stage_run *run, const settings *settings)
{
    const region_filter forced = forced_filter(settings->filter);
    const region_survey *surveys = run->buffers[SURVEYS].host;
    region_filter *filters = run->buffers[FILTERS].host;
    if (!survey_regions(run, forced, settings->item_size))
        return;
    for (u32 s = 0; s < run->count; s++) {
        stream *stream = run->streams[s];
        const u32 regions = slices_in(stream);
        if (forced.kind == NO_FILTER && !choose_filters(surveys, regions, filters))
            settle_step(stream, FILTER_STEP, 0);
        for (u32 r = 0; r < regions && forced.kind != NO_FILTER; r++)
            filters[r] = surveys[r].filter.kind == NO_FILTER ? forced : surveys[r].filter;
        stream->choice.filters = filters;
        surveys += regions;
        filters += regions;
    }
}

const step_chooser filter_chooser = {FILTER_STEP, FILTER_STEP, plan_filter_choice,
                                     choose_region_filters};
