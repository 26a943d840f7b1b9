/* The inverse of Schindler's transform: links that number the contexts, and a serial walk along
 * them. */
#include "stages/schindler.h"

enum { CPU_SCRATCH = FIRST_SORT_BUFFER, SORTED_ROWS, CONTEXT_COUNTS, STRIPS, LINKS, HEADERS };
enum { SORTING, LINKING, WALKING };

void plan_schindler_inverse(stage_plan *plan, block_limits limits)
{
    const batch_extent *extent = plan->extent;
    if (plan->traits->shape == ST5_SHAPE_CPU) {
        const u32 threads = blocks_at_once(plan->traits, limits.count);
        /* As two buffers, these fit in the pages that an encoder before them has touched. */
        need(plan, HEADERS, sizeof(context_header) * context_limit(limits.longest) * threads,
             SORTING, WALKING);
        need(plan, CPU_SCRATCH, sizeof(u64) * inverse_scratch_words(limits.longest) * threads,
             SORTING, WALKING);
        return;
    }
    const u64 tiles = tile_limit(extent, limits, LINK_TILE_ROWS);
    plan_radix(plan, limits, SORTING);
    need(plan, SORTED_ROWS, sizeof(u32) * batch_room(extent), SORTING, LINKING);
    need(plan, CONTEXT_COUNTS, tiles * sizeof(u32), SORTING, LINKING);
    need(plan, STRIPS, tiles * (LINK_TILE_ROWS / STRIP_ROWS) * sizeof(row_strip), LINKING, WALKING);
    need(plan, LINKS, sizeof(u32) * batch_room(extent), LINKING, WALKING);
    need(plan, HEADERS, sizeof(context_header) * batch_room(extent), WALKING, WALKING);
}

static bool is_walk_long(const stage_run *run)
{
    return run->queue->traits.shape != ST5_SHAPE_CPU && run->largest_block >= SLICE_BYTES;
}

/* INPUT holds the column, then each context's first byte, and then the result. */
static void invert_on_gpu(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 tiles = divide_up(run->largest_block, LINK_TILE_ROWS);
    const u32 groups = run->block_count * tiles;
    sort_column(run, launch_sort_rows, at[SORTED_ROWS], at[CONTEXT_COUNTS]);
    queue_fill(queue, at[CONTEXT_COUNTS], 0,
               tiles_before(run, run->block_count, LINK_TILE_ROWS) * sizeof(u32));
    launch_mark_contexts(queue, groups, at[SORTED_ROWS], at[INPUT], at[BLOCKS], at[ORDERS], tiles,
                         at[STRIPS], at[CONTEXT_COUNTS]);
    launch_number_contexts(queue, groups, at[CONTEXT_COUNTS], at[BLOCKS], tiles, at[STRIPS]);
    launch_write_links(queue, groups, at[SORTED_ROWS], at[STRIPS], at[BLOCKS], tiles, at[LINKS],
                       at[INPUT]);
    launch_write_headers(queue, groups, at[LINKS], at[STRIPS], at[INPUT], at[BLOCKS], tiles,
                         at[HEADERS]);
    for (u32 done = 0; done < run->largest_block; done += WALK_BYTES) {
        launch_walk_blocks(queue, run->block_count, at[LINKS], at[HEADERS], at[BLOCKS], at[INDICES],
                           done, at[INPUT]);
        if (is_walk_long(run))
            queue_pace(queue);
    }
}

void invert_schindler_blocks(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    if (queue->traits.shape == ST5_SHAPE_CPU) {
        queue_fill(queue, at[TICKETS], 0, sizeof(u32));
        launch_invert_blocks(queue, blocks_at_once(&queue->traits, run->block_count), at[INPUT],
                             at[BLOCKS], at[ORDERS], at[INDICES], run->block_count, at[TICKETS],
                             at[HEADERS], at[CPU_SCRATCH], run->extent->longest_schindler_block);
    } else {
        invert_on_gpu(run);
    }
    if (is_walk_long(run))
        queue_pace(queue);
}
