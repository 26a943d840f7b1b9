/* The table of stages, and the recipes that the options call for. */
#ifndef ST5_CODEC_RECIPES_H
#define ST5_CODEC_RECIPES_H

#include "format/container.h"
#include "stages/stage.h"

#define STAGE_COUNT 7U
#define RECIPE_TEXT_BYTES 64U
#define KERNEL_PARTS_BYTES 192U

/* In the encoder's order. */
extern const stage *const stage_table[STAGE_COUNT];

/* A bit for each row of the table. */
typedef u32 stage_set;

stage_set stage_bit(const stage *stage);
stage_set stages_of(recipe recipe);
/* Also those that the segments near one of this recipe may have. */
stage_set likely_stages(recipe recipe);
/* The stages of this step, or of all steps if it is STEP_COUNT. */
stage_set stages_at(recipe_step step);

/* The sum of the stages' times, and the greatest of their demands. */
stage_costs costs_of(stage_set stages, bool decodes);
void describe_recipe(recipe recipe, char text[RECIPE_TEXT_BYTES]);
/* The defines that build these stages' kernels. */
void name_kernel_parts(stage_set stages, bool decodes, char text[KERNEL_PARTS_BYTES]);

/* The options that change the bytes, as the user gave them. */
typedef struct settings {
    u32 level;
    u32 block_size;
    u32 segment_size;
    u32 format;
    st5_order order;
    st5_coder coder;
    encoder_options options;
} settings;

/* What they come to for one operation. */
typedef struct encoding {
    frame_header frame;
    recipe usual;
    recipe small;
    encoder_options options;
} encoding;

/* Fills `chosen` even if the settings contradict each other, which is a failure. */
bool choose_encoding(const settings *settings, bool compresses, encoding *chosen, failure *failure);
recipe recipe_for(const encoding *encoding, u32 length);

#endif
