/* The full transform on a CPU. Each worker takes whole blocks, and has scratch memory of its own.
 */
#include "stages/bwt.h"

#include "bwt/layout_cpu.h"

enum { SCRATCH = FIRST_TRANSFORM_BUFFER };

void plan_bwt_on_cpu(stage_plan *plan)
{
    const u32 size = plan->extent->longest_block;
    const u64 words = plan->decodes ? bwt_inverse_words(size) : bwt_sort_words(size);
    const u32 workers = blocks_at_once(plan->traits, block_limit(plan->extent));
    need(plan, SCRATCH, words * sizeof(u32) * workers, 0, LAST_MOMENT);
}

void sort_bwt_on_cpu(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    queue_fill(queue, at[TICKETS], 0, sizeof(u32));
    launch_sort_bwt_blocks(queue, blocks_at_once(&queue->traits, run->block_count), at[INPUT],
                           at[BLOCKS], run->block_count, at[TICKETS], at[SCRATCH],
                           bwt_sort_words(run->extent->longest_block), at[OUTPUT], at[INDICES]);
}

void invert_bwt_on_cpu(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    queue_fill(queue, at[TICKETS], 0, sizeof(u32));
    launch_invert_bwt_blocks(queue, blocks_at_once(&queue->traits, run->block_count), at[INPUT],
                             at[BLOCKS], at[INDICES], run->block_count, at[TICKETS], at[SCRATCH],
                             bwt_inverse_words(run->extent->longest_block));
}
