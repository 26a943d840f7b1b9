/* Turns the regions' surveys into filters. Like data in two forms sorts worse than in either, so a
 * filter goes to a run of regions, which may bridge a few that lose by it. */
#include "chooser/filters.h"

/* In bytes. */
typedef struct run_costs {
    i32 edge;       /* of a change of filter */
    i32 split;      /* of one between regions that look alike */
    i32 stranger;   /* of bridging a region that looks like other data */
    i32 worst_drop; /* that a run may recover from */
} run_costs;

static const run_costs plane_costs = {1024, 2048, 6000, 8192};
static const run_costs call_costs = {32, 32, 200, 512};

static bool is_x86(region_filter filter)
{
    return filter.kind == X86_32_FILTER || filter.kind == X86_64_FILTER;
}

static bool are_alike(region_filter a, region_filter b)
{
    return (a.kind == b.kind && a.parameter == b.parameter) || (is_x86(a) && is_x86(b));
}

static i32 gain_under(region_filter filter, const region_survey *survey, const run_costs *costs)
{
    if (are_alike(filter, survey->filter))
        return survey->gain;
    /* Chance can make a multiple of the width look best. */
    if (filter.kind == PLANES_FILTER && survey->filter.kind == PLANES_FILTER &&
        survey->filter.parameter % filter.parameter == 0)
        return survey->gain < 0 ? survey->gain : 0;
    return -costs->stranger;
}

static i32 edge_cost(region_filter filter, const region_survey *beyond, const run_costs *costs)
{
    return are_alike(filter, beyond->filter) ? costs->split : costs->edge;
}

/* Finds the end of the run from `first` that gains most, and returns whether it pays. */
static bool find_run(const region_survey *surveys, u32 count, u32 first, u32 *end)
{
    const region_filter filter = surveys[first].filter;
    const run_costs *costs = filter.kind == PLANES_FILTER ? &plane_costs : &call_costs;
    int64_t gain = 0, best = 0;
    for (u32 r = first; r < count && gain >= 0 && gain >= best - costs->worst_drop; r++) {
        gain += gain_under(filter, &surveys[r], costs);
        if (gain > best) {
            best = gain;
            *end = r + 1;
        }
    }
    if (first > 0)
        best -= edge_cost(filter, &surveys[first - 1], costs);
    if (*end < count)
        best -= edge_cost(filter, &surveys[*end], costs);
    return best > 0;
}

bool choose_filters(const region_survey *surveys, u32 count, region_filter *filters)
{
    bool has_any = false;
    memset(filters, 0, count * sizeof *filters);
    for (u32 first = 0, end; first < count; first = end) {
        end = first + 1;
        if (surveys[first].gain <= 0 || !find_run(surveys, count, first, &end))
            continue;
        has_any = true;
        filters[first] = surveys[first].filter;
        for (u32 r = first + 1; r < end; r++)
            filters[r] =
                are_alike(filters[first], surveys[r].filter) ? surveys[r].filter : filters[r - 1];
    }
    return has_any;
}
