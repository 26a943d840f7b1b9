/* Lays the buffers of a batch's stages over one another: those that are never in use at the same
 * moment share a slot. Slots are allocated apart, since a device limits the size of one buffer. */
#ifndef ST5_CODEC_OVERLAY_H
#define ST5_CODEC_OVERLAY_H

#include "codec/recipes.h"

#define MAX_SLOTS 64U

typedef struct buffer_place {
    u64 host_offset; /* 0 if it has no copy on the host, where the segments come first */
    u32 slot;        /* 0 if it is only there */
} buffer_place;

typedef struct overlay {
    u32 stage_count;
    const stage *stages[STAGE_COUNT]; /* in the order in which they run */
    buffer_place places[STAGE_COUNT][MAX_STAGE_BUFFERS];
    buffer_place content; /* the encoder's input and the decoder's output, which last to the end */
    buffer_place coded;   /* a coder's bodies */
    buffer_place uncoded; /* the bodies of segments that are only transformed */
    buffer_place damage;
    u64 slot_sizes[MAX_SLOTS];
    u64 host_bytes;
    u64 side_offset; /* encoding: on the host, `side_bytes` for each segment */
    u64 side_bytes;
} overlay;

void plan_overlay(overlay *overlay, const queue_traits *traits, const batch_plan *plan);

#endif
