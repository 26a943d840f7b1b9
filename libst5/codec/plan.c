#include "codec/plan.h"

#include "codec/hash.h"
#include "codec/stage_table.h"

#include <stdio.h>

static batch_plan plan_with(recipe stages, const segment_header *header, bool decodes)
{
    const bool splits = may_split(stages);
    const u32 stride = (u32)round_up(header->length, STREAM_ALIGNMENT);
    const u32 bytes = splits ? stream_byte_limit(header->length) : header->length;
    const u32 streams = splits ? stream_limit(header->length) : 1;
    const u32 longest = (u32)round_up(bytes, STREAM_ALIGNMENT);
    return (batch_plan){
        .decodes = decodes,
        .chooses = !decodes && header->version >= 3 && is_coded(stages),
        .stages = stages,
        .extent = {.count = 1,
                   .stride = stride,
                   .room = longest + (streams - 1) * STREAM_ALIGNMENT,
                   .streams = streams,
                   .longest_block = min_u32(header->block_size, longest),
                   .segment_blocks = divide_up(bytes, header->block_size),
                   .longest_schindler_block = min_u32(schindler_block_size(header), longest),
                   .schindler_blocks = divide_up(bytes, schindler_block_size(header))}};
}

batch_plan plan_for(const segment_header *header, bool decodes)
{
    return plan_with(header->recipe, header, decodes);
}

/* Before format 3, the segments of a frame all have one sort. */
batch_plan plan_for_neighbours(const segment_header *header)
{
    const recipe others = stages_of_format(header->version < 3 ? 2 : 3) & ~stages_at(SORT_STEP);
    const bool has_short_blocks = schindler_block_size(header) < header->block_size;
    const recipe sorts = has_short_blocks ? SCHINDLER_STAGE | BWT_STAGE : 0;
    return plan_with(header->recipe | (is_coded(header->recipe) ? others | sorts : 0), header,
                     true);
}

batch_plan plan_for_input(const encoding *encoding, u64 size, bool decodes)
{
    const segment_header first =
        header_for(encoding, (u32)min_u64(max_u64(size, 1), encoding->frame.segment_size));
    const segment_header last = header_for(encoding, 1);
    const batch_plan plan = decodes ? plan_for_neighbours(&first) : plan_for(&first, false);
    return size > first.length ? joined_plan(plan, plan_for(&last, decodes)) : plan;
}

batch_plan joined_plan(batch_plan a, batch_plan b)
{
    batch_extent *to = &a.extent;
    const batch_extent *from = &b.extent;
    a.hashes |= b.hashes;
    a.chooses |= b.chooses;
    a.stages |= b.stages;
    to->stride = max_u32(to->stride, from->stride);
    to->room = max_u32(to->room, from->room);
    to->streams = max_u32(to->streams, from->streams);
    to->longest_block = max_u32(to->longest_block, from->longest_block);
    to->segment_blocks = max_u32(to->segment_blocks, from->segment_blocks);
    to->longest_schindler_block =
        max_u32(to->longest_schindler_block, from->longest_schindler_block);
    to->schindler_blocks = max_u32(to->schindler_blocks, from->schindler_blocks);
    return a;
}

bool plan_holds(const batch_plan *whole, const batch_plan *part)
{
    const batch_plan joined = joined_plan(*whole, *part);
    return joined.hashes == whole->hashes && joined.chooses == whole->chooses &&
           joined.stages == whole->stages &&
           memcmp(&joined.extent, &whole->extent, sizeof joined.extent) == 0;
}

/* A byte takes one stage of each step, which is taken to be the slowest. */
plan_costs costs_of(const batch_plan *plan)
{
    const u32 walked = plan->extent.longest_schindler_block;
    plan_costs all = {.gpu_batch_bytes = 16 * MIB, .suits_gpu = true};
    double slowest[STEP_COUNT] = {0};
    for (const stage_row *row = stage_table; row < stage_table + STAGE_COUNT; row++) {
        const stage_costs *own = &row->stage->costs[plan->decodes];
        if (!(plan->stages & row->id))
            continue;
        if (own->host_nanoseconds > slowest[row->step])
            slowest[row->step] = own->host_nanoseconds;
        all.gpu_serial_seconds += 1e-9 * own->gpu_nanoseconds * walked;
        all.gpu_batch_bytes = max_u64(all.gpu_batch_bytes, own->gpu_batch_bytes);
        all.suits_gpu &= !own->max_gpu_block || (walked <= own->max_gpu_block &&
                                                 plan->extent.stride <= 4 * own->max_gpu_block);
    }
    for (step step = 0; step < STEP_COUNT; step++)
        all.host_nanoseconds += slowest[step];
    return all;
}

bool may_gather(const batch_plan *plan)
{
    return !plan->decodes && plan->stages & (ST5_STAGE | SCHINDLER_STAGE);
}

const char *work_of(const batch_plan *plan)
{
    return plan->decodes ? "decode" : is_coded(plan->stages) ? "compress" : "transform";
}

static void append(char *text, size_t capacity, const char *separator, const char *word)
{
    const size_t used = strlen(text);
    (void)snprintf(text + used, capacity - used, "%s%s", used ? separator : "", word);
}

/* A driver takes seconds to build a program, so there are few: one for each transform alone, one
 * for formats 1 and 2, and one with everything. */
batch_plan plan_of_program(batch_plan plan)
{
    const recipe older = stages_of_format(2);
    plan.hashes = true;
    if (is_coded(plan.stages))
        plan.stages = older | (plan.chooses || plan.stages & ~older ? stages_of_format(3) : 0);
    return plan;
}

void name_kernel_parts(const batch_plan *plan, char text[KERNEL_PARTS_BYTES])
{
    const recipe stages = plan_of_program(*plan).stages;
    (void)snprintf(text, KERNEL_PARTS_BYTES, "-D%s -D%s", plan->decodes ? "DECODES" : "ENCODES",
                   HASH_KERNELS);
    for (const stage_row *row = stage_table; row < stage_table + STAGE_COUNT; row++)
        if (stages & row->id)
            append(text, KERNEL_PARTS_BYTES, " -D", row->stage->kernels);
}

void describe_recipe(recipe recipe, char text[RECIPE_TEXT_BYTES])
{
    (void)snprintf(text, RECIPE_TEXT_BYTES, "%s", is_stored(recipe) ? "stored" : "");
    for (const stage_row *row = stage_table; row < stage_table + STAGE_COUNT; row++)
        if (recipe & row->id)
            append(text, RECIPE_TEXT_BYTES, "+", row->stage->name);
}
