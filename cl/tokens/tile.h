/* A work-group takes a tile in steps. In each, every item has a run of neighbouring array items,
 * and prefix sums across the group tell it where its raw bits lie and what precedes its run. */
#ifndef ST5_CL_TOKENS_TILE_H
#define ST5_CL_TOKENS_TILE_H

#include "items/item.h"
#include "tokens/token.h"

/* The raw bits of a run fit in BUFFER_SLACK. A CPU reads runs only of items that fit a lane. */
#ifdef SHAPE_CPU
#define RUN_ITEMS 64U
#else
#define RUN_ITEMS 16U
#endif
#define STEP_ITEMS (GROUP_ITEMS * RUN_ITEMS)

/* Empty past the tile's end. */
INLINE item_range run_in_step(token_tile tile, u32 step_first)
{
    const u32 first = min_u32(step_first + item_id() * RUN_ITEMS, tile.count);
    const item_range run = {first, min_u32(first + RUN_ITEMS, tile.count)};
    return run;
}

INLINE u32 first_item_place(token_tile tile)
{
    return tile.array.base + tile.array.type.head + tile.first * tile.array.type.size;
}

INLINE bool is_last_tile(token_tile tile)
{
    return tile.first + tile.count == item_count(tile.array);
}

/* What the differences remember of the items before. */
typedef struct trend {
    u64 level;
    u64 slope;
} trend;

/* All ones for each of them that the prediction uses. */
INLINE trend trend_masks(prediction prediction)
{
    const trend masks = {0 - (u64)(prediction.differences > 0),
                         0 - (u64)(prediction.differences > 1)};
    return masks;
}

typedef struct token_reader {
    const GLOBAL u8 *tokens;
    const GLOBAL u8 *raw;
    u32 position; /* in the raw bits */
    u32 end;
    u32 highest; /* of the tokens so far */
    trend masks;
    trend last;
} token_reader;

#endif
