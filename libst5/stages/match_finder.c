/* Finds each segment's matches, and closes up the literals that remain. */
#include "stages/match.h"

enum { STATES = FIRST_OWN_BUFFER, CELLS, HASH_TABLES, FOUND, PLACES, MATCHES, SOURCE_TABLE };
enum { IS_DULL = SOURCE_TABLE + 1, DULL_BYTES, DULL_LIMITS };
enum { FINDING, PACKING };

void plan_match_finder(stage_plan *plan)
{
    const batch_extent *extent = plan->extent;
    const u64 cell_bytes = batch_bytes(extent) / CELL_BYTES * sizeof(u32);
    const u64 match_bytes = batch_bytes(extent) / MIN_MATCH * sizeof(match_span);
    need_shared(plan, STATES, extent->count * sizeof(segment_state));
    need_shared(plan, PLACES, (extent->count * segment_slices(extent) + 1) * sizeof(slice_tally));
    need_shared(plan, MATCHES, match_bytes);
    need_shared(plan, DULL_LIMITS, extent->count * sizeof(u32));
    need_on_host(plan, SOURCE_TABLE, sizeof(known_source) << SOURCE_TABLE_LOG);
    need(plan, CELLS, cell_bytes, FINDING, FINDING);
    need(plan, HASH_TABLES, cell_bytes, FINDING, FINDING);
    need(plan, IS_DULL, batch_bytes(extent) / MIN_MATCH, FINDING, FINDING);
    need(plan, DULL_BYTES, extent->count * sizeof(u32), FINDING, FINDING);
    need(plan, FOUND, match_bytes, FINDING, PACKING);
    plan->needs[MATCHES].first = plan->output_from = PACKING;
    plan->side_bytes = (3 * (u64)extent->stride / MIN_MATCH + 4) * MAX_NUMBER_BYTES;
}

/* The most bytes of dull matches that stay. The adaptive coder is chosen for size, so with it a
 * smaller gain is worth the slower sort. */
static u32 dull_limit(const segment *segment)
{
    return segment->length / (segment->recipe.stages[CODER_STEP] == ADAPTIVE_CODER ? 8 : 5);
}

static void drop_dull_matches(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 stride = run->extent->stride;
    const u32 slices = segment_slices(run->extent);
    const u32 slice_count = run->extent->count * slices;
    for (u32 s = 0; s < run->extent->count; s++)
        ((u32 *)at[DULL_LIMITS].host)[s] = dull_limit(&run->segments[s]);
    queue_send(queue, at[DULL_LIMITS], run->extent->count * sizeof(u32));
    queue_fill(queue, at[DULL_BYTES], 0, run->extent->count * sizeof(u32));
    launch_weigh_matches(queue, slice_count, at[INPUT], stride, slices, at[FOUND], at[PLACES],
                         at[IS_DULL], at[DULL_BYTES]);
    launch_drop_dull_matches(queue, divide_up(slice_count, queue->traits.team_items), stride,
                             slices, slice_count, at[IS_DULL], at[DULL_BYTES], at[DULL_LIMITS],
                             at[FOUND], at[PLACES]);
}

static void find_matches(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 count = run->extent->count;
    const u32 stride = run->extent->stride;
    const u32 slices = segment_slices(run->extent);
    const u32 groups = queue->traits.shape == ST5_SHAPE_CPU
                           ? slices
                           : divide_up(stride / CELL_BYTES, queue->traits.group_items);
    for (u32 s = 0; s < count; s++)
        ((segment_state *)at[STATES].host)[s] = (segment_state){.size = run->segments[s].length};
    queue_send(queue, at[STATES], count * sizeof(segment_state));
    queue_fill(queue, at[HASH_TABLES], UINT32_MAX,
               batch_bytes(run->extent) / CELL_BYTES * sizeof(u32));
    launch_sample_cells(queue, count * groups, at[INPUT], at[STATES], stride, groups, at[CELLS],
                        at[HASH_TABLES]);
    launch_resolve_cells(queue, count * groups, at[INPUT], at[STATES], stride, groups, at[CELLS],
                         at[HASH_TABLES]);
    launch_parse_slices(queue, count * slices, at[INPUT], at[STATES], stride, slices, at[CELLS],
                        at[FOUND], at[PLACES]);
    /* The segments of an encoder's batch all have one transform. */
    if (run->segments->recipe.stages[TRANSFORM_STEP] == FULL_SORT)
        drop_dull_matches(run);
    queue_fetch(queue, at[PLACES], sizeof(slice_tally) * count * slices);
}

void cut_matches(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 count = run->extent->count;
    const u32 slices = segment_slices(run->extent);
    find_matches(run);
    if (!queue_finish(queue))
        return;
    slice_tally *place = at[PLACES].host;
    u32 matches = 0;
    for (segment *segment = run->segments; segment < run->segments + count; segment++) {
        segment->literal_size = 0;
        for (u32 slice = 0; slice < slices; slice++, place++) {
            const slice_tally tally = *place;
            *place = (slice_tally){matches, segment->literal_size};
            matches += tally.matches;
            segment->literal_size += tally.literals;
        }
    }
    *place = (slice_tally){matches, 0};
    queue_send(queue, at[PLACES], sizeof *place * (count * slices + 1));
    launch_pack_slices(queue, count * slices, at[INPUT], at[STATES], run->extent->stride, slices,
                       at[FOUND], at[PLACES], at[OUTPUT], at[MATCHES]);
    queue_fetch(queue, at[MATCHES], matches * sizeof(match_span));
}

void write_match_side(const stage_run *run, u32 s, bit_writer *out)
{
    const size_t slices = segment_slices(run->extent);
    const slice_tally *places = (const slice_tally *)run->buffers[PLACES].host + s * slices;
    write_matches(out, (match_span *)run->buffers[MATCHES].host + places->matches,
                  places[slices].matches - places->matches, run->buffers[SOURCE_TABLE].host);
}
