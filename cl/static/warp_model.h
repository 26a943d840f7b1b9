/* The model for a warp that takes one chunk together, with an entry of the list to each item.
 *
 * That takes more work for each run than a chunk to each item does, but a fraction of the time. So
 * it serves the batches whose chunks are too few to fill a GPU. */
#ifndef ST5_CL_WARP_MODEL_H
#define ST5_CL_WARP_MODEL_H

#include "common/team.h"
#include "static/model.h"

typedef struct warp_model {
    model common; /* the same in all items; only the list's first two entries are kept up */
    i32 own;      /* INT_MIN past the list's end */
} warp_model;

INLINE void warp_model_start(warp_model *state)
{
    model_start(&state->common);
    state->own = item_id() < LIST_SIZE ? first_entry((i32)item_id()) : INT_MIN;
}

INLINE i32 warp_model_rank_of(const warp_model *state, i32 symbol)
{
    const u32 found = warp_ballot((state->own & 255) == symbol || item_id() == ESCAPE);
    return (i32)popcount(~found & (found - 1));
}

INLINE i32 warp_model_take(warp_model *state, i32 rank, i32 symbol)
{
    model *common = &state->common;
    const i32 j = (i32)item_id(), gap = min(rank, LIST_SIZE - 1), own = state->own;
    const i32 before = (i32)warp_read((u32)own, item_id() - 1);
    const i32 after = (i32)warp_read((u32)own, min(item_id() + 1, 31U));
    const i32 entry = (i32)warp_read((u32)own, (u32)rank);
    const i32 above = min(j == 0 ? INT_MAX : gap >= j ? before : own, common->previous);
    state->own = max(gap > j ? own : after, above);
    common->list[0] = max(choose(rank > 0, common->list[0], common->list[1]), common->previous);
    common->list[1] = (i32)warp_read((u32)state->own, 1);
    common->previous_led = mask_of(common->list[0] == common->previous);
    return rank == ESCAPE ? fresh_entry(common, symbol) : entry;
}

#endif
