/* The full transform on a CPU. Each thread takes whole blocks, and has scratch memory of its own.
 * Threads that would be idle share the inverse of a block. */
#include "stages/bwt.h"

#include "bwt/layout_cpu.h"

enum { SCRATCH = FIRST_TRANSFORM_BUFFER, PAIR_LINKS };

void plan_bwt_on_cpu(stage_plan *plan, block_limits limits)
{
    const u32 size = limits.longest;
    const u64 words = plan->decodes ? bwt_inverse_words(size) : bwt_sort_words(size);
    const u32 threads = blocks_at_once(plan->traits, limits.count);
    need(plan, SCRATCH, words * sizeof(u32) * threads, 0, LAST_MOMENT);
    if (plan->decodes) {
        const u32 sharers = blocks_at_once(plan->traits, threads * bwt_most_parts(size));
        need(plan, PAIR_LINKS, (u64)sharers * BIGRAMS * sizeof(u32), 0, LAST_MOMENT);
    }
}

void sort_bwt_on_cpu(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    queue_fill(queue, at[TICKETS], 0, sizeof(u32));
    launch_sort_bwt_blocks(queue, blocks_at_once(&queue->traits, run->block_count), at[INPUT],
                           at[BLOCKS], run->block_count, at[TICKETS], at[SCRATCH],
                           bwt_sort_words(run->extent->longest_block),
                           queue->takes_fallbacks ? 0 : SORT_PATIENCE, at[OUTPUT], at[INDICES]);
}

static void launch_phases(stage_run *run, u32 parts, u32 phases)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    queue_fill(queue, at[TICKETS], 0, sizeof(u32));
    launch_invert_bwt_blocks(queue, blocks_at_once(&queue->traits, run->block_count * parts),
                             at[INPUT], at[BLOCKS], at[INDICES], run->block_count, parts, phases,
                             at[TICKETS], at[SCRATCH],
                             bwt_inverse_words(run->extent->longest_block), at[PAIR_LINKS]);
}

void invert_bwt_on_cpu(stage_run *run)
{
    const u32 parts = min_u32(run->queue->traits.threads / max_u32(run->block_count, 1),
                              bwt_most_parts(run->largest_block));
    if (parts < 2) {
        launch_phases(run, 1, ALL_PHASES);
        return;
    }
    for (u32 phase = LINK_PHASE; phase <= JOIN_PHASE; phase *= 2)
        launch_phases(run, parts, phase);
}
