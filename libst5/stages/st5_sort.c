/* The ST5 sort. Tuples carry the output byte, or a position from which it is gathered. */
#include "stages/st5_stage.h"

#define PASSES 5U
#define GATHER_MOMENT PASSES
#define GATHER_SPAN 4096U

/* Pass k of a GPU, at moment k, writes LOW + k and HIGH + k. */
enum { LOW = FIRST_SORT_BUFFER, HIGH = LOW + PASSES, CPU_SCRATCH = HIGH + PASSES, IMAGE_WINDOW };
enum { POSITIONS = LOW + PASSES - 1 };

static bool gathers(const queue_traits *traits)
{
    return traits->gather != ST5_GATHER_CARRY;
}

/* What a pass leaves of a tuple. */
static u32 tuple_bytes(const queue_traits *traits, u32 pass)
{
    return (gathers(traits) ? 8 : 5) - pass;
}

/* For one CPU thread: two bucket tables, and 6 bytes a row. */
static u32 scratch_words(const batch_extent *extent)
{
    return 2 * BIGRAMS + divide_up(extent->longest_schindler_block, 32) * 48;
}

void plan_st5_sort(stage_plan *plan, block_limits limits)
{
    const queue_traits *traits = plan->traits;
    const u64 bytes = batch_room(plan->extent);
    if (traits->shape == ST5_SHAPE_CPU) {
        const u32 threads = blocks_at_once(traits, limits.count);
        need(plan, CPU_SCRATCH, sizeof(u32) * scratch_words(plan->extent) * threads, 0, PASSES - 1);
    } else {
        plan_radix(plan, limits, PASSES - 1);
        for (u32 pass = 0; pass + 1 < PASSES; pass++) {
            const u32 size = tuple_bytes(traits, pass);
            need(plan, LOW + pass, (size > 2 ? 4 : 2) * bytes, pass, pass + 1);
            need(plan, HIGH + pass, (size > 6 ? 4 : size - min_u32(size, 4)) * bytes, pass,
                 pass + 1);
        }
    }
    plan->input_until = gathers(traits) || traits->shape == ST5_SHAPE_CPU ? GATHER_MOMENT : 0;
    plan->output_from = gathers(traits) ? GATHER_MOMENT : PASSES - 1;
    if (gathers(traits))
        need(plan, POSITIONS, 4 * bytes, PASSES - 1, GATHER_MOMENT);
    if (traits->gather == ST5_GATHER_IMAGE)
        need(plan, IMAGE_WINDOW, min_u64(bytes, traits->image_bytes), GATHER_MOMENT, GATHER_MOMENT);
}

static void sort_on_gpu(stage_run *run, buffer sorted)
{
    pass_launcher *const passes[PASSES] = {launch_sort_pass_0, launch_sort_pass_1,
                                           launch_sort_pass_2, launch_sort_pass_3,
                                           launch_sort_pass_4};
    const buffer *at = run->buffers;
    begin_radix(run, at[INDICES]);
    planes from = {at[INPUT], at[INPUT]};
    digit_place digit = {at[INPUT], 1, 0, 4};
    for (u32 pass = 0; pass < PASSES; pass++) {
        const planes to = {pass + 1 < PASSES ? at[LOW + pass] : sorted, at[HIGH + pass]};
        radix_pass(run, passes[pass], from, to, digit);
        from = to;
        digit = top_byte(to, tuple_bytes(&run->queue->traits, pass));
    }
}

static void gather(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 span = queue->traits.shape == ST5_SHAPE_CPU ? SLICE_BYTES : GATHER_SPAN;
    const u32 block_groups = divide_up(run->largest_block, span);
    const u32 groups = run->block_count * block_groups;
    if (queue->traits.gather == ST5_GATHER_BUFFER) {
        launch_gather_buffer(queue, groups, at[INPUT], at[POSITIONS], at[BLOCKS], block_groups,
                             span, at[OUTPUT]);
        return;
    }
    /* An image starts where its buffer does, so each window is a copy. */
    const u64 bytes = batch_room(run->extent);
    for (u64 start = 0; start < bytes; start += queue->traits.image_bytes) {
        const u32 size = (u32)min_u64(queue->traits.image_bytes, bytes - start);
        queue_copy(queue, at[IMAGE_WINDOW], 0, at[INPUT], start, size);
        launch_gather_image(queue, groups, (image_view){at[IMAGE_WINDOW], size / 4}, (u32)start,
                            size, at[POSITIONS], at[BLOCKS], block_groups, span, at[OUTPUT]);
    }
}

void sort_st5(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const bool wants_positions = gathers(&queue->traits);
    const buffer sorted = at[wants_positions ? POSITIONS : OUTPUT];
    if (queue->traits.shape == ST5_SHAPE_CPU) {
        queue_fill(queue, at[TICKETS], 0, sizeof(u32));
        launch_sort_blocks(queue, blocks_at_once(&queue->traits, run->block_count), at[INPUT],
                           at[BLOCKS], run->block_count, at[TICKETS], at[CPU_SCRATCH],
                           scratch_words(run->extent), wants_positions, sorted, at[INDICES]);
    } else {
        sort_on_gpu(run, sorted);
    }
    if (wants_positions)
        gather(run);
}
