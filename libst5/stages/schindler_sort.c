/* Schindler's sort. Tuples carry the output byte, or a position from which it is gathered. */
#include "st/layout.h"
#include "stages/schindler.h"

#define GATHER_SPAN 4096U
#define POSITION_BYTES 4U

/* A GPU's tuples of an even number of bytes lie in one pair of planes, and the odd in another. */
enum { EVEN_LOW = FIRST_SORT_BUFFER, EVEN_HIGH, ODD_LOW, ODD_HIGH, CPU_SCRATCH, IMAGE_WINDOW };
enum { POSITIONS = EVEN_LOW };
enum { FIRST_PASS, LATER_PASSES, LAST_PASS, GATHERING };

static bool gathers(const queue_traits *traits)
{
    return traits->gather != ST5_GATHER_CARRY;
}

static u32 payload_bytes(const queue_traits *traits)
{
    return gathers(traits) ? POSITION_BYTES : 1;
}

/* A tile of these fills a work-group's local memory. */
static u32 widest_tuple(const queue_traits *traits)
{
    return gathers(traits) ? 8 : 6;
}

static u32 scratch_words(const batch_extent *extent, recipe stage)
{
    return sort_scratch_words(extent->longest_schindler_block, stage == ST5_STAGE ? 5 : MAX_ORDER);
}

/* Where all is ST5, only the first pass reads the text, and only the last writes the result. */
static void plan_planes(stage_plan *plan, block_limits limits, bool is_st5)
{
    const u64 bytes = batch_room(plan->extent);
    plan_radix(plan, limits, LAST_PASS);
    if (gathers(plan->traits)) {
        for (u32 name = EVEN_HIGH; name <= ODD_HIGH; name++)
            need(plan, name, 4 * bytes, FIRST_PASS, LAST_PASS);
        plan->output_from = GATHERING;
        return;
    }
    need(plan, EVEN_LOW, 4 * bytes, is_st5 ? LATER_PASSES : FIRST_PASS, LAST_PASS);
    need(plan, EVEN_HIGH, is_st5 ? 0 : 2 * bytes, FIRST_PASS, LAST_PASS);
    need(plan, ODD_LOW, 4 * bytes, FIRST_PASS, is_st5 ? LATER_PASSES : LAST_PASS);
    need(plan, ODD_HIGH, bytes, FIRST_PASS, is_st5 ? LATER_PASSES : LAST_PASS);
    plan->input_until = is_st5 ? FIRST_PASS : LAST_PASS;
    plan->output_from = is_st5 ? LAST_PASS : FIRST_PASS;
}

void plan_schindler_sort(stage_plan *plan, block_limits limits, recipe stage)
{
    const queue_traits *traits = plan->traits;
    const u64 bytes = batch_room(plan->extent);
    if (traits->shape == ST5_SHAPE_CPU) {
        const u32 threads = blocks_at_once(traits, limits.count);
        need(plan, CPU_SCRATCH, sizeof(u32) * scratch_words(plan->extent, stage) * threads,
             FIRST_PASS, LAST_PASS);
    } else {
        plan_planes(plan, limits, stage == ST5_STAGE);
    }
    if (gathers(traits))
        need(plan, POSITIONS, POSITION_BYTES * bytes, FIRST_PASS, GATHERING);
    if (traits->gather == ST5_GATHER_IMAGE)
        need(plan, IMAGE_WINDOW, min_u64(bytes, traits->image_bytes), GATHERING, GATHERING);
}

static planes planes_for(const stage_run *run, u32 tuple_bytes)
{
    const buffer *at = run->buffers;
    if (tuple_bytes == 1)
        return (planes){at[OUTPUT], at[OUTPUT]};
    return tuple_bytes % 2 ? (planes){at[ODD_LOW], at[ODD_HIGH]}
                           : (planes){at[EVEN_LOW], at[EVEN_HIGH]};
}

/* Sorts tuples of that many bytes until only `payload` bytes are left. */
static void drop_keys(radix_sort *sort, u32 bytes, u32 payload)
{
    static pass_launcher *const passes[] = {launch_sort_pass_0, launch_sort_pass_1,
                                            launch_sort_pass_2, launch_sort_pass_3,
                                            launch_sort_pass_4};
    const stage_run *run = sort->run;
    for (u32 pass = payload_bytes(&run->queue->traits) + COUNT_OF(passes) - bytes;
         pass < COUNT_OF(passes) && bytes > payload; pass++, bytes--) {
        const planes from = planes_for(run, bytes);
        radix_pass(sort, passes[pass], from, planes_for(run, bytes - 1), top_byte(from, bytes));
    }
}

static void sort_in_rounds(radix_sort *sort, u32 order)
{
    const stage_run *run = sort->run;
    const queue_traits *traits = &run->queue->traits;
    const buffer *at = run->buffers;
    const u32 groups = divide_up(sort->largest_block, TUPLE_ROWS);
    const u32 last_keys = widest_tuple(traits) - payload_bytes(traits);
    for (u32 left = order; left > 0;) {
        const bool is_last = left <= last_keys;
        const u32 payload = is_last ? payload_bytes(traits) : POSITION_BYTES;
        const u32 keys = is_last ? left : min_u32(left - last_keys, widest_tuple(traits) - payload);
        const planes tuples = planes_for(run, payload + keys);
        launch_make_tuples(run->queue, sort->block_count * groups, at[INPUT], at[BLOCKS],
                           sort->first_block, groups, left == order, at[POSITIONS], payload,
                           left - keys, keys, tuples.low, tuples.high);
        drop_keys(sort, payload + keys, payload);
        left -= keys;
    }
}

static void sort_st5_blocks(radix_sort *sort)
{
    const buffer text = sort->run->buffers[INPUT];
    const u32 payload = payload_bytes(&sort->run->queue->traits);
    radix_pass(sort, launch_sort_rotations, (planes){text, text},
               planes_for(sort->run, payload + 4), (digit_place){text, 1, 0, 4});
    drop_keys(sort, payload + 4, payload);
}

/* The list holds the blocks of each order together. */
static void sort_on_gpu(stage_run *run)
{
    const u8 *orders = run->buffers[ORDERS].host;
    count_digits(run, run->buffers[INDICES]);
    for (u32 first = 0, end = 0; first < run->block_count; first = end) {
        while (end < run->block_count && orders[end] == orders[first])
            end++;
        radix_sort sort = begin_radix(run, first, end);
        if (orders[first] == 5)
            sort_st5_blocks(&sort);
        else
            sort_in_rounds(&sort, orders[first]);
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

void sort_schindler_blocks(stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const bool wants_positions = gathers(&queue->traits);
    const buffer sorted = at[wants_positions ? POSITIONS : OUTPUT];
    if (queue->traits.shape == ST5_SHAPE_CPU) {
        queue_fill(queue, at[TICKETS], 0, sizeof(u32));
        launch_sort_blocks(queue, blocks_at_once(&queue->traits, run->block_count), at[INPUT],
                           at[BLOCKS], at[ORDERS], run->block_count, at[TICKETS], at[CPU_SCRATCH],
                           scratch_words(run->extent, run->stage), wants_positions, sorted,
                           at[INDICES]);
    } else {
        sort_on_gpu(run);
    }
    if (wants_positions)
        gather(run);
}
