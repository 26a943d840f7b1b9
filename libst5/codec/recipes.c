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

stage_costs costs_of(stage_set stages, bool decodes)
{
    stage_costs all = {.gpu_batch_bytes = 16 * MIB, .max_gpu_block = MAX_SEGMENT_BYTES};
    for (; stages; stages &= stages - 1) {
        const stage_costs *own = &stage_table[__builtin_ctz(stages)]->costs[decodes];
        all.host_nanoseconds += own->host_nanoseconds;
        all.gpu_nanoseconds += own->gpu_nanoseconds;
        all.gpu_batch_bytes = max_u64(all.gpu_batch_bytes, own->gpu_batch_bytes);
        if (own->max_gpu_block)
            all.max_gpu_block = min_u32(all.max_gpu_block, own->max_gpu_block);
    }
    return all;
}

void describe_recipe(recipe recipe, char text[RECIPE_TEXT_BYTES])
{
    int used = 0;
    (void)snprintf(text, RECIPE_TEXT_BYTES, "stored");
    for (stage_set left = stages_of(recipe); left; left &= left - 1)
        used += snprintf(text + used, RECIPE_TEXT_BYTES - (size_t)used, "%s%s", used ? "+" : "",
                         stage_table[__builtin_ctz(left)]->name);
}

void name_kernel_parts(stage_set stages, bool decodes, char text[KERNEL_PARTS_BYTES])
{
    int used = snprintf(text, KERNEL_PARTS_BYTES, decodes ? "-DDECODES" : "-DENCODES");
    for (; stages; stages &= stages - 1)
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
        const bool filters =
            settings->options.filter ? settings->options.filter != ST5_FILTER_NONE : is_free;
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
    const u32 block_size = settings->block_size;
    const u32 segment_size =
        settings->segment_size ? settings->segment_size : segment_size_for(block_size);
    *chosen = (encoding){.frame = {.is_compressed = compresses,
                                   .block_size = block_size,
                                   .segment_size = segment_size},
                         .options = settings->options};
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

recipe recipe_for(const encoding *encoding, u32 length)
{
    return length <= SMALL_SEGMENT_BYTES ? encoding->small : encoding->usual;
}
