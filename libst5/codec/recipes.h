/* The table of stages, and the recipes that the options call for. */
#ifndef ST5_CODEC_RECIPES_H
#define ST5_CODEC_RECIPES_H

#include "codec/plan.h"

#define STAGE_COUNT 7U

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

#endif
