/* A recipe names the stages that a segment went through. These values are on disk. */
#ifndef ST5_FORMAT_RECIPE_H
#define ST5_FORMAT_RECIPE_H

#include "base/failure.h"
#include "base/numbers.h"

/* In the encoder's order, which is also that of the side information. */
typedef enum recipe_step {
    FILTER_STEP,
    MATCH_STEP,
    TRANSFORM_STEP,
    CODER_STEP,
    STEP_COUNT
} recipe_step;

enum { NO_STAGE = 0 };
enum { REGION_FILTERS = 1 };
enum { LONG_MATCHES = 1 };
enum { ST5_SORT = 1, FULL_SORT = 2 };
enum { STATIC_CODER = 1, ADAPTIVE_CODER = 2 };

typedef struct recipe {
    u8 stages[STEP_COUNT];
} recipe;

/* The three that format 1 has. */
#define STORED_RECIPE ((recipe){{NO_STAGE}})
#define ST5_ONLY_RECIPE ((recipe){{[TRANSFORM_STEP] = ST5_SORT}})
#define ST5_STATIC_RECIPE ((recipe){{NO_STAGE, LONG_MATCHES, ST5_SORT, STATIC_CODER}})

INLINE bool is_stored(recipe recipe)
{
    return recipe.stages[TRANSFORM_STEP] == NO_STAGE;
}

INLINE bool is_coded(recipe recipe)
{
    return recipe.stages[CODER_STEP] != NO_STAGE;
}

#endif
