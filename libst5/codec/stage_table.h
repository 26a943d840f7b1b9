/* format/recipe.h's table, with each row's binding. */
#ifndef ST5_CODEC_STAGE_TABLE_H
#define ST5_CODEC_STAGE_TABLE_H

#include "stages/stage.h"

typedef struct stage_row {
    recipe id;
    step step;
    const stage *stage;
} stage_row;

extern const stage_row stage_table[STAGE_COUNT];

#endif
