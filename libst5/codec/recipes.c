#include "codec/recipes.h"

#include <stdio.h>

#define FIRST_FULL_LEVEL 7U
#define FIRST_ADAPTIVE_LEVEL 9U
#define SMALL_SEGMENT_BYTES (256 * KIB) /* up to here, the static coder's tables cost too much */

const stage *const stage_table[STAGE_COUNT] = {&filter_stage, &match_stage,  &st5_stage,
                                               &bwt_stage,    &static_stage, &adaptive_stage,
                                               &hash_stage};

stage_set stage_bit(const stage *stage)
{
    u32 row = 0;
    while (stage_table[row] != stage)
        row++;
    return 1U << row;
}

stage_set stages_of(recipe recipe)
{
    stage_set stages = 0;
    for (u32 row = 0; row < STAGE_COUNT; row++) {
        const stage *stage = stage_table[row];
        stages |= (u32)(stage->step < STEP_COUNT && recipe.stages[stage->step] == stage->id) << row;
    }
    return stages;
}

stage_set stages_at(recipe_step step)
{
    stage_set stages = 0;
    for (u32 row = 0; row < STAGE_COUNT; row++) {
        const recipe_step own = stage_table[row]->step;
        stages |= (u32)(own < STEP_COUNT && (own == step || step == STEP_COUNT)) << row;
    }
    return stages;
}

stage_set likely_stages(recipe recipe)
{
    return stages_of(recipe) |
           (is_coded(recipe) ? stages_at(STEP_COUNT) & ~stages_at(TRANSFORM_STEP) : 0);
}

batch_plan plan_for(const segment_header *header, bool decodes)
{
    const u32 stride = (u32)round_up(header->length, CHUNK_RUNS);
    return (batch_plan){.decodes = decodes,
                        .stages = stages_of(header->recipe),
                        .extent = {1, stride, min_u32(header->block_size, stride),
                                   divide_up(header->length, header->block_size)}};
}

batch_plan plan_for_neighbours(const segment_header *header)
{
    batch_plan plan = plan_for(header, true);
    plan.stages = likely_stages(header->recipe);
    return plan;
}

batch_plan plan_for_input(const encoding *encoding, u64 size, bool decodes)
{
    const segment_header first =
        header_for(encoding, (u32)min_u64(max_u64(size, 1), encoding->frame.segment_size));
    batch_plan plan = decodes ? plan_for_neighbours(&first) : plan_for(&first, false);
    plan.stages |= size > first.length ? stages_of(encoding->small) : 0;
    return plan;
}

batch_plan joined_plan(batch_plan a, batch_plan b)
{
    a.hashes |= b.hashes;
    a.stages |= b.stages;
    a.extent.stride = max_u32(a.extent.stride, b.extent.stride);
    a.extent.longest_block = max_u32(a.extent.longest_block, b.extent.longest_block);
    a.extent.segment_blocks = max_u32(a.extent.segment_blocks, b.extent.segment_blocks);
    return a;
}

bool plan_holds(const batch_plan *whole, const batch_plan *part)
{
    const batch_plan joined = joined_plan(*whole, *part);
    return joined.hashes == whole->hashes && joined.stages == whole->stages &&
           memcmp(&joined.extent, &whole->extent, sizeof joined.extent) == 0;
}

plan_costs costs_of(const batch_plan *plan)
{
    const batch_extent *extent = &plan->extent;
    plan_costs all = {.gpu_batch_bytes = 16 * MIB, .suits_gpu = true};
    for (stage_set stages = plan->stages; stages; stages &= stages - 1) {
        const stage_costs *own = &stage_table[__builtin_ctz(stages)]->costs[plan->decodes];
        all.host_nanoseconds += own->host_nanoseconds;
        all.gpu_serial_seconds += 1e-9 * own->gpu_nanoseconds * extent->longest_block;
        all.gpu_batch_bytes = max_u64(all.gpu_batch_bytes, own->gpu_batch_bytes);
        all.suits_gpu &= !own->max_gpu_block || (extent->longest_block <= own->max_gpu_block &&
                                                 extent->stride <= 4 * own->max_gpu_block);
    }
    return all;
}

bool may_gather(const batch_plan *plan)
{
    return !plan->decodes && plan->stages & stage_bit(&st5_stage);
}

const char *work_of(const batch_plan *plan)
{
    return plan->decodes                          ? "decode"
           : plan->stages & stages_at(CODER_STEP) ? "compress"
                                                  : "transform";
}

void describe_recipe(recipe recipe, char text[RECIPE_TEXT_BYTES])
{
    int used = 0;
    (void)snprintf(text, RECIPE_TEXT_BYTES, "stored");
    for (stage_set left = stages_of(recipe); left; left &= left - 1)
        used += snprintf(text + used, RECIPE_TEXT_BYTES - (size_t)used, "%s%s", used ? "+" : "",
                         stage_table[__builtin_ctz(left)]->name);
}

void name_kernel_parts(const batch_plan *plan, char text[KERNEL_PARTS_BYTES])
{
    int used = snprintf(text, KERNEL_PARTS_BYTES, plan->decodes ? "-DDECODES" : "-DENCODES");
    for (stage_set stages = plan->stages | (plan->hashes ? stage_bit(&hash_stage) : 0); stages;
         stages &= stages - 1)
        used += snprintf(text + used, KERNEL_PARTS_BYTES - (size_t)used, " -D%s",
                         stage_table[__builtin_ctz(stages)]->kernels);
}

static void choose_recipes(const settings *settings, bool compresses, encoding *chosen)
{
    const bool is_free = compresses && settings->format != 1;
    const bool is_full = settings->order ? settings->order == ST5_ORDER_FULL
                                         : is_free && settings->level >= FIRST_FULL_LEVEL;
    u8 *usual = chosen->usual.stages;
    usual[TRANSFORM_STEP] = is_full ? FULL_SORT : ST5_SORT;
    if (compresses) {
        const bool is_adaptive = settings->coder
                                     ? settings->coder == ST5_CODER_ADAPTIVE
                                     : is_free && settings->level >= FIRST_ADAPTIVE_LEVEL;
        const bool filters = settings->filter ? settings->filter != ST5_FILTER_NONE : is_free;
        usual[FILTER_STEP] = filters ? REGION_FILTERS : NO_STAGE;
        usual[MATCH_STEP] = LONG_MATCHES;
        usual[CODER_STEP] = is_adaptive ? ADAPTIVE_CODER : STATIC_CODER;
    }
    chosen->small = chosen->usual;
    if (is_free && !settings->coder)
        chosen->small.stages[CODER_STEP] = ADAPTIVE_CODER;
}

bool choose_encoding(const settings *settings, bool compresses, encoding *chosen, failure *failure)
{
    const u32 block_size =
        settings->block_size ? settings->block_size : (128U << 10) << (settings->level - 1);
    const u32 segment_size =
        settings->segment_size ? settings->segment_size : segment_size_for(block_size);
    *chosen = (encoding){.frame = {.is_compressed = compresses,
                                   .block_size = block_size,
                                   .segment_size = segment_size},
                         .settings = *settings};
    choose_recipes(settings, compresses, chosen);
    const stage_set newer = stages_of(chosen->usual) & ~stages_of(ST5_STATIC_RECIPE);
    chosen->frame.version = settings->format ? settings->format : compresses || newer ? 2 : 1;
    if (chosen->frame.version == 1 && newer)
        return FAIL(failure, ST5_ERROR_ARGUMENT,
                    "format 1 has no full transform, filters or adaptive coder");
    return divide_up(segment_size, block_size) <= MAX_SEGMENT_BLOCKS ||
           FAIL(failure, ST5_ERROR_ARGUMENT,
                "a segment holds at most %u blocks, which is %u bytes here", MAX_SEGMENT_BLOCKS,
                MAX_SEGMENT_BLOCKS * block_size);
}

segment_header header_for(const encoding *encoding, u32 length)
{
    return (segment_header){.recipe =
                                length <= SMALL_SEGMENT_BYTES ? encoding->small : encoding->usual,
                            .block_size = encoding->frame.block_size,
                            .length = length,
                            .version = encoding->frame.version};
}

segment_header bare_header_for(const encoding *encoding, u32 length)
{
    segment_header header = header_for(encoding, length);
    header.block_size = header.body_size = length;
    return header;
}

u32 read_bare_index(const u8 *side)
{
    return get_u32(side);
}

u32 write_bare_side(const encoding *encoding, u32 length, u64 index, u8 side[MAX_BARE_SIDE_BYTES])
{
    const u64 lowest = length > 0 && encoding->usual.stages[TRANSFORM_STEP] == FULL_SORT;
    put_u32(side, (u32)index);
    return index - lowest < max_u32(length, 1) ? sizeof(u32) : 0;
}
