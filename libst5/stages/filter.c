/* The filter stage, which rewrites records and machine code so that they sort better. Its regions
 * are the slices of its streams. */
#include "stages/filter.h"
#include "stages/stage.h"

enum { FILTERS = FIRST_OWN_BUFFER };

static void plan_filters(stage_plan *plan)
{
    plan_slices(plan);
    need_shared(plan, FILTERS, batch_slices(plan->extent) * sizeof(region_filter));
    plan->side_bytes = segment_slices(plan->extent) * MAX_FILTER_BYTES;
}

/* Returns the number of regions. */
static u32 send_filters(const stage_run *run)
{
    queue_send(run->queue, run->buffers[FILTERS], run->listed * sizeof(region_filter));
    return send_slices(run);
}

static void filter_streams(stage_run *run)
{
    const buffer *at = run->buffers;
    for (u32 s = 0; s < run->count; s++) {
        const stream *stream = run->streams[s];
        memcpy((region_filter *)at[FILTERS].host + run->listed, stream->choice.filters,
               slices_in(stream) * sizeof(region_filter));
        run->listed += slices_in(stream);
        (void)add_output(run, s, stream->size);
    }
    launch_filter_regions(run->queue, send_filters(run), at[INPUT], at[SLICES], at[FILTERS],
                          at[OUTPUT]);
}

static void write_filter_side(const stage_run *run, u32 s, bit_writer *out)
{
    write_filters(out, run->streams[s]->choice.filters, slices_in(run->streams[s]));
}

static bool read_filter_side(stage_run *run, u32 s, bit_reader *in)
{
    const stream *stream = run->streams[s];
    if (!read_filters(in, (region_filter *)run->buffers[FILTERS].host + run->listed,
                      slices_in(stream)))
        return false;
    run->listed += slices_in(stream);
    return add_output(run, s, stream->size);
}

static void unfilter_streams(stage_run *run)
{
    const buffer *at = run->buffers;
    launch_unfilter_regions(run->queue, send_filters(run), at[INPUT], at[SLICES], at[FILTERS],
                            at[OUTPUT]);
}

const stage filter_stage = {
    .name = "filters",
    .kernels = "WITH_FILTERS",
    .costs = {{.host_nanoseconds = 0.1}, {.host_nanoseconds = 0.7}},
    .plan = plan_filters,
    .encode = filter_streams,
    .decode = unfilter_streams,
    .write_side = write_filter_side,
    .read_side = read_filter_side,
};
