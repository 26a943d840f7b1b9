/* Lays the buffers of a batch's runs over one another: those that are never in use at the same
 * moment share an allocation. There are several, since a device limits the size of one. */
#ifndef ST5_CODEC_OVERLAY_H
#define ST5_CODEC_OVERLAY_H

#include "chooser/chooser.h"
#include "codec/plan.h"

#define MAX_ALLOCATIONS 64U

/* A run's number is its stage's row, or one of these. */
enum { FIRST_CHOOSER_RUN = STAGE_COUNT, HASH_RUN = FIRST_CHOOSER_RUN + CHOOSER_COUNT, RUN_COUNT };

typedef struct buffer_place {
    u64 host_offset; /* 0 if it has no copy on the host, where the segments come first */
    u32 allocation;  /* 0 if it is only there */
} buffer_place;

typedef struct overlay {
    u32 runs; /* a bit for each that the plan has; the others' places are undefined */
    buffer_place places[RUN_COUNT][MAX_STAGE_BUFFERS];
    /* What holds the streams before each step, and the bodies after the last. The first is the
     * content, which lasts to the end. */
    buffer_place carriers[STEP_COUNT + 1];
    /* If the plan chooses, any step may be idle. The streams then go to and fro between these. */
    buffer_place turns[2];
    buffer_place damage;
    buffer_place streams; /* on the host: the first streams, and then each step's outputs */
    buffer_place takers;  /* on the host: each run's list of streams */
    buffer_place sides;   /* encoding, on the host: `side_bytes` for each segment */
    u64 side_bytes;
    u64 sizes[MAX_ALLOCATIONS];
    u64 host_bytes;
} overlay;

/* Whether a batch may have work at that step. The last one also packs the streams into bodies. */
INLINE bool has_step(const batch_plan *plan, step step)
{
    return plan->stages & stages_at(step) ||
           (step == CODER_STEP && (plan->chooses || may_split(plan->stages)));
}

void plan_overlay(overlay *overlay, const queue_traits *traits, const batch_plan *plan);

#endif
