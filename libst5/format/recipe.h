/* The table of stages. A recipe is the set of those that a segment's streams went through. */
#ifndef ST5_FORMAT_RECIPE_H
#define ST5_FORMAT_RECIPE_H

#include "base/failure.h"
#include "base/numbers.h"

/* In the encoder's order. A stream takes at most one stage of each step. */
typedef enum step {
    PARTS_STEP,
    COLUMNS_STEP,
    VALUES_STEP,
    ITEMS_STEP,
    FILTER_STEP,
    MATCH_STEP,
    SORT_STEP,
    CODER_STEP,
    STEP_COUNT
} step;

/* A row has a stage's name, its bit in format 3's recipes, its step, and its binding in stages/.
 * The rows are in the order of the side information. ST5's bit is on no disk: formats 1 and 2 have
 * that stage where format 3 has SCHINDLER. */
#define STAGE_TABLE(ROW)                                                                           \
    ROW(PARTS, 6, PARTS_STEP, parts_stage)                                                         \
    ROW(COLUMNS, 7, COLUMNS_STEP, column_stage)                                                    \
    ROW(NUMBERS, 8, VALUES_STEP, number_stage)                                                     \
    ROW(RANKS, 9, VALUES_STEP, rank_stage)                                                         \
    ROW(PLANES, 10, ITEMS_STEP, plane_stage)                                                       \
    ROW(TOKENS, 11, ITEMS_STEP, token_stage)                                                       \
    ROW(FILTERS, 0, FILTER_STEP, filter_stage)                                                     \
    ROW(MATCHES, 1, MATCH_STEP, match_stage)                                                       \
    ROW(ST5, 24, SORT_STEP, st5_stage)                                                             \
    ROW(SCHINDLER, 2, SORT_STEP, schindler_stage)                                                  \
    ROW(BWT, 3, SORT_STEP, bwt_stage)                                                              \
    ROW(ORDER0, 12, CODER_STEP, order0_stage)                                                      \
    ROW(STATIC, 4, CODER_STEP, static_stage)                                                       \
    ROW(ADAPTIVE, 5, CODER_STEP, adaptive_stage)

#define RECIPE_BITS 24U

typedef u32 recipe;

/* FILTERS_STAGE and so on: each is the recipe of that stage alone. */
#define AS_RECIPE(name, bit, step, binding) name##_STAGE = 1 << (bit),
enum { STAGE_TABLE(AS_RECIPE) };

#define AS_ROW_NUMBER(name, bit, step, binding) name##_ROW,
enum { STAGE_TABLE(AS_ROW_NUMBER) STAGE_COUNT };

/* The three that format 1 has. */
#define STORED_RECIPE 0U
#define ST5_ONLY_RECIPE ((u32)ST5_STAGE)
#define ST5_STATIC_RECIPE ((u32)(MATCHES_STAGE | ST5_STAGE | STATIC_STAGE))

INLINE recipe stages_between(step first, step last)
{
#define IF_BETWEEN(name, bit, own, binding) | (recipe)(first <= (own) && (own) <= last) << (bit)
    return 0 STAGE_TABLE(IF_BETWEEN);
}

INLINE recipe stages_at(step step)
{
    return stages_between(step, step);
}

/* Only a stage of these steps may make several streams of one, or more bytes than it takes. */
INLINE bool step_splits(step step)
{
    return step <= ITEMS_STEP;
}

INLINE bool may_split(recipe recipe)
{
    return recipe & stages_between(PARTS_STEP, ITEMS_STEP);
}

/* The stages that a format's segments can name. */
INLINE recipe stages_of_format(u32 version)
{
    return version == 1   ? ST5_STATIC_RECIPE
           : version == 2 ? ST5_STATIC_RECIPE | FILTERS_STAGE | BWT_STAGE | ADAPTIVE_STAGE
                          : stages_between(PARTS_STEP, CODER_STEP) & ~(recipe)ST5_STAGE;
}

INLINE bool is_stored(recipe recipe)
{
    return recipe == STORED_RECIPE;
}

/* Neither stored nor only transformed. */
INLINE bool is_coded(recipe recipe)
{
    return recipe & ~stages_at(SORT_STEP);
}

/* At any time, a segment of this length has no more streams, and they hold no more bytes. */
#define MAX_SEGMENT_STREAMS 128U

INLINE u32 stream_limit(u32 length)
{
    return min_u32(8 + length / 16384, MAX_SEGMENT_STREAMS);
}

INLINE u32 stream_byte_limit(u32 length)
{
    return length + length / 8 * 3;
}

#endif
