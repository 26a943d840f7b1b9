/* The full transform's inverse on a GPU; cl/bwt/inverse_gpu.cl describes it. */
#include "stages/bwt_gpu.h"

enum { LINKS = FIRST_SORT_BUFFER, EXTRAS, PIECES, SIZES, CHAINS /* two, which take turns */ };

enum { LINKING, WALKING, PLACING };

void plan_bwt_inverse_on_gpu(stage_plan *plan, block_limits limits)
{
    const u64 blocks = limits.count;
    const u64 pieces = grid_limit(limits, pieces_for(limits.longest));
    plan_radix(plan, limits, WALKING);
    need(plan, LINKS, batch_room(plan->extent) * sizeof(u32), LINKING, WALKING);
    need(plan, EXTRAS, blocks * sizeof(u32), LINKING, PLACING);
    need(plan, PIECES, pieces * PIECE_BYTES, WALKING, PLACING);
    need(plan, SIZES, pieces * sizeof(u16), WALKING, PLACING);
    need(plan, CHAINS, pieces * 2 * sizeof(u32), WALKING, PLACING);
    need(plan, CHAINS + 1, pieces * 2 * sizeof(u32), PLACING, PLACING);
}

void invert_bwt_on_gpu(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 blocks = run->block_count;
    const u32 items = queue->traits.group_items;
    const u32 pieces = pieces_for(run->largest_block);
    sort_column(run, launch_link_rows, at[LINKS], at[EXTRAS]);

    queue_fill(queue, at[EXTRAS], 0, blocks * sizeof(u32));
    u32 groups = divide_up(run->largest_block, SAMPLE_ROWS * items);
    launch_walk_samples(queue, blocks * groups, at[LINKS], at[DIGIT_STARTS], at[BLOCKS],
                        at[INDICES], groups, pieces, unforeseen_seed(), at[EXTRAS], at[CHAINS],
                        at[SIZES], at[PIECES]);

    u32 side = 0;
    groups = divide_up(pieces, items);
    for (u32 reach = 1; reach < pieces; reach *= PIECE_JUMPS, side = !side)
        launch_jump_pieces(queue, blocks * groups, at[CHAINS + side], at[BLOCKS], at[EXTRAS],
                           groups, pieces, at[CHAINS + !side]);

    groups = divide_up(pieces, items / COPY_ITEMS);
    launch_place_pieces(queue, blocks * groups, at[PIECES], at[CHAINS + side], at[SIZES],
                        at[BLOCKS], at[INDICES], at[EXTRAS], groups, pieces, at[INPUT]);
}
