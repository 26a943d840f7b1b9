/* Finds each stream's matches, and closes up the literals that remain. */
#include "stages/match.h"

enum {
    CELLS = FIRST_OWN_BUFFER,
    HASH_TABLES,
    FOUND,
    PLACES,
    MATCHES,
    FIRST_MATCHES,
    SOURCE_TABLE,
    IS_REPETITIVE,
    REPETITIVE_BYTES,
    REPETITIVE_LIMITS,
    IS_PERIODIC
};

enum { FINDING, PACKING };

void plan_match_finder(stage_plan *plan)
{
    const batch_extent *extent = plan->extent;
    const u64 streams = batch_streams(extent);
    const u64 cell_bytes = batch_room(extent) / CELL_BYTES * sizeof(u32);
    const u64 match_bytes = batch_room(extent) / MIN_MATCH * sizeof(match_span);
    plan_slices(plan);
    need_shared(plan, PLACES, (batch_slices(extent) + 1) * sizeof(slice_tally));
    need_shared(plan, MATCHES, match_bytes);
    need_shared(plan, REPETITIVE_LIMITS, streams * sizeof(u32));
    need_shared(plan, IS_PERIODIC, streams);
    need_on_host(plan, FIRST_MATCHES, (streams + 1) * sizeof(u32));
    need_on_host(plan, SOURCE_TABLE, sizeof(known_source) << SOURCE_TABLE_LOG);
    need(plan, CELLS, cell_bytes, FINDING, FINDING);
    need(plan, HASH_TABLES, cell_bytes, FINDING, FINDING);
    need(plan, IS_REPETITIVE, batch_room(extent) / MIN_MATCH, FINDING, FINDING);
    need(plan, REPETITIVE_BYTES, streams * sizeof(u32), FINDING, FINDING);
    need(plan, FOUND, match_bytes, FINDING, PACKING);
    plan->needs[MATCHES].first = plan->output_from = PACKING;
    plan->side_bytes = (3 * (u64)extent->room / MIN_MATCH + 4 * extent->streams) * MAX_NUMBER_BYTES;
}

static void drop_repetitive_matches(stage_run *run, u32 slices)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    u32 *limits = at[REPETITIVE_LIMITS].host;
    bool may_drop = false;
    for (u32 s = 0; s < run->count; s++) {
        limits[s] = run->streams[s]->choice.repetitive_limit;
        may_drop |= limits[s] < run->streams[s]->size;
    }
    if (!may_drop)
        return;
    queue_send(queue, at[REPETITIVE_LIMITS], run->count * sizeof(u32));
    queue_fill(queue, at[REPETITIVE_BYTES], 0, run->count * sizeof(u32));
    launch_weigh_matches(queue, slices, at[INPUT], at[SLICES], at[FOUND], at[PLACES],
                         at[IS_REPETITIVE], at[REPETITIVE_BYTES]);
    launch_drop_repetitive_matches(queue, divide_up(slices, queue->traits.team_items), at[SLICES],
                                   slices, at[IS_REPETITIVE], at[REPETITIVE_BYTES],
                                   at[REPETITIVE_LIMITS], at[FOUND], at[PLACES]);
}

static void find_matches(stage_run *run, u32 slices)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 groups = queue->traits.shape == ST5_SHAPE_CPU
                           ? slices
                           : slices * (SLICE_CELLS / queue->traits.group_items);
    u32 end = 0;
    bool has_periods = false;
    for (u32 s = 0; s < run->count; s++) {
        end = max_u32(end, run->streams[s]->offset + run->streams[s]->size);
        has_periods |= ((u8 *)at[IS_PERIODIC].host)[s] = run->streams[s]->choice.is_periodic;
    }
    queue_send(queue, at[IS_PERIODIC], run->count);
    queue_fill(queue, at[HASH_TABLES], UINT32_MAX, divide_up(end, CELL_BYTES) * sizeof(u32));
    launch_sample_cells(queue, groups, at[INPUT], at[SLICES], at[CELLS], at[HASH_TABLES]);
    launch_resolve_cells(queue, groups, at[INPUT], at[SLICES], at[CELLS], at[HASH_TABLES]);
    if (has_periods)
        launch_find_periods(queue, slices * SLICE_SHARES, at[INPUT], at[SLICES], at[IS_PERIODIC],
                            at[CELLS]);
    launch_parse_slices(queue, slices, at[INPUT], at[SLICES], at[CELLS], at[IS_PERIODIC], at[FOUND],
                        at[PLACES]);
    drop_repetitive_matches(run, slices);
    queue_fetch(queue, at[PLACES], sizeof(slice_tally) * slices);
}

void cut_matches(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 slices = send_slices(run);
    find_matches(run, slices);
    if (!queue_finish(queue))
        return;
    slice_tally *place = at[PLACES].host;
    u32 *firsts = at[FIRST_MATCHES].host;
    u32 matches = firsts[0] = 0;
    for (u32 s = 0; s < run->count; firsts[++s] = matches) {
        u32 literals = 0;
        for (u32 slice = 0; slice < slices_in(run->streams[s]); slice++, place++) {
            const slice_tally tally = *place;
            *place = (slice_tally){matches, literals};
            matches += tally.matches;
            literals += tally.literals;
        }
        /* Before format 3, even an empty list is written. */
        if (matches > firsts[s] || run->streams[s]->segment->version < 3)
            (void)add_output(run, s, literals);
    }
    if (run->outputs->count == 0)
        return;
    *place = (slice_tally){matches, 0};
    queue_send(queue, at[PLACES], sizeof *place * (slices + 1));
    launch_pack_slices(queue, slices * SLICE_SHARES, at[INPUT], at[SLICES], at[FOUND], at[PLACES],
                       at[OUTPUT], at[MATCHES]);
    queue_fetch(queue, at[MATCHES], matches * sizeof(match_span));
}

void write_match_side(const stage_run *run, u32 s, bit_writer *out)
{
    const u32 *firsts = run->buffers[FIRST_MATCHES].host;
    write_matches(out, (match_span *)run->buffers[MATCHES].host + firsts[s],
                  firsts[s + 1] - firsts[s], run->buffers[SOURCE_TABLE].host);
}
