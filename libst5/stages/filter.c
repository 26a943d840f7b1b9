/* The filter stage's row: it surveys each region, and filters those that gain by it. */
#include "stages/filter.h"
#include "stages/stage.h"

enum { STATES = FIRST_OWN_BUFFER, FILTERS, SURVEYS, REGION_SKETCHES };

static u32 regions_in(u32 size)
{
    return divide_up(size, REGION_BYTES);
}

static region_filter *filters_of(const stage_run *run, u32 s)
{
    return (region_filter *)run->buffers[FILTERS].host + s * regions_in(run->extent->stride);
}

static void plan_filters(stage_plan *plan)
{
    const u64 regions = regions_in(plan->extent->stride), all = plan->extent->count * regions;
    need_shared(plan, STATES, plan->extent->count * sizeof(segment_state));
    need_shared(plan, FILTERS, all * sizeof(region_filter));
    if (plan->decodes)
        return;
    need_shared(plan, SURVEYS, all * sizeof(region_survey));
    need(plan, REGION_SKETCHES, all * sizeof(region_sketches), 0, LAST_MOMENT);
    plan->side_bytes = regions * MAX_FILTER_BYTES;
}

static void send_lengths(stage_run *run)
{
    segment_state *states = run->buffers[STATES].host;
    for (u32 s = 0; s < run->extent->count; s++)
        states[s] = (segment_state){.size = run->segments[s].length};
    queue_send(run->queue, run->buffers[STATES], run->extent->count * sizeof *states);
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

static bool survey_batch(stage_run *run, region_filter forced)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 stride = run->extent->stride, regions = regions_in(stride);
    const u32 all = run->extent->count * regions, item_size = run->options->item_size;
    const u32 hint = item_size >= MIN_WIDTH && item_size <= MAX_WIDTH ? item_size : 0;
    const bool forces_planes = forced.kind == PLANES_FILTER;
    send_lengths(run);
    launch_survey_code(queue, all, at[INPUT], at[STATES], stride, regions, forced.kind,
                       at[SURVEYS]);
    if (forced.kind == NO_FILTER || forces_planes)
        launch_survey_records(queue, all, at[INPUT], at[STATES], stride, regions, forces_planes,
                              forces_planes ? forced.parameter : hint, at[SURVEYS]);
    queue_fetch(queue, at[SURVEYS], all * sizeof(region_survey));
    if (queue_finish(queue) && forced.kind == NO_FILTER && has_gain(at[SURVEYS].host, all)) {
        launch_sketch_regions(queue, all, at[INPUT], at[STATES], stride, regions, at[SURVEYS],
                              at[REGION_SKETCHES]);
        launch_discount_repeats(queue, all, at[STATES], regions, at[REGION_SKETCHES], at[SURVEYS]);
        queue_fetch(queue, at[SURVEYS], all * sizeof(region_survey));
    }
    return queue_finish(queue);
}

/* Returns whether the segment has a filter. */
static bool settle_segment(stage_run *run, u32 s, region_filter forced)
{
    const u32 regions = regions_in(run->extent->stride), used = regions_in(run->segments[s].length);
    const region_survey *surveys = (region_survey *)run->buffers[SURVEYS].host + s * regions;
    region_filter *filters = filters_of(run, s);
    memset(filters, 0, regions * sizeof *filters);
    if (!uses_stage(run, s))
        return false;
    if (forced.kind == NO_FILTER)
        return choose_filters(surveys, used, filters);
    for (u32 r = 0; r < used; r++)
        filters[r] = surveys[r].filter.kind == NO_FILTER ? forced : surveys[r].filter;
    return true;
}

static void filter_batch(stage_run *run)
{
    const region_filter forced = forced_filter(run->options->filter);
    const u32 count = run->extent->count, stride = run->extent->stride,
              regions = regions_in(stride);
    buffer *at = run->buffers;
    if (!survey_batch(run, forced))
        return;
    bool has_any = false;
    for (u32 s = 0; s < count; s++) {
        if (settle_segment(run, s, forced))
            has_any = true;
        else
            run->segments[s].recipe.stages[FILTER_STEP] = NO_STAGE;
    }
    if (!has_any) {
        at[OUTPUT] = at[INPUT];
        return;
    }
    queue_send(run->queue, at[FILTERS], count * regions * sizeof(region_filter));
    launch_filter_regions(run->queue, count * regions, at[INPUT], at[STATES], stride, regions,
                          at[FILTERS], at[OUTPUT]);
}

static void write_filter_side(const stage_run *run, u32 s, bit_writer *out)
{
    write_filters(out, filters_of(run, s), regions_in(run->segments[s].length));
}

/* Gives no filter to the segments before `end` that have not had theirs read. */
static void clear_up_to(stage_run *run, u32 end)
{
    const size_t regions = (size_t)(end - run->listed_segments) * regions_in(run->extent->stride);
    memset(filters_of(run, run->listed_segments), 0, regions * sizeof(region_filter));
    run->listed_segments = end;
}

static bool read_filter_side(stage_run *run, u32 s, bit_reader *in)
{
    clear_up_to(run, s + 1);
    return read_filters(in, filters_of(run, s), regions_in(run->segments[s].length));
}

static void unfilter_batch(stage_run *run)
{
    const u32 count = run->extent->count, stride = run->extent->stride,
              regions = regions_in(stride);
    const buffer *at = run->buffers;
    clear_up_to(run, count);
    send_lengths(run);
    queue_send(run->queue, at[FILTERS], count * regions * sizeof(region_filter));
    launch_unfilter_regions(run->queue, count * regions, at[INPUT], at[STATES], stride, regions,
                            at[FILTERS], at[OUTPUT]);
}

const stage filter_stage = {
    .name = "filters",
    .kernels = "WITH_FILTERS",
    .step = FILTER_STEP,
    .id = REGION_FILTERS,
    .costs = {{.host_nanoseconds = 0.1}, {.host_nanoseconds = 0.7}},
    .plan = plan_filters,
    .encode = filter_batch,
    .decode = unfilter_batch,
    .write_side = write_filter_side,
    .read_side = read_filter_side,
};
