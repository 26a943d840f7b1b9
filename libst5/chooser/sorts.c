/* Chooses each stream's matches, sort and coder. */
#include "chooser/chooser.h"

static void plan_sorts(stage_plan *plan)
{
    (void)plan;
}

/* The full transform codes repetitive matches better than their list does. The adaptive coder is
 * chosen for size, so with it a smaller gain is worth the slower sort. */
static u32 repetitive_limit(const stream *stream)
{
    const recipe stages = stream->choice.stages;
    return stages & BWT_STAGE ? stream->size / (stages & ADAPTIVE_STAGE ? 8 : 5) : UINT32_MAX;
}

static void choose_sorts(stage_run *run, const settings *settings)
{
    (void)settings;
    for (u32 s = 0; s < run->count; s++) {
        stream *stream = run->streams[s];
        if (stream->choice.stages & (STATIC_STAGE | ADAPTIVE_STAGE))
            settle_step(stream, CODER_STEP, STATIC_STAGE | ADAPTIVE_STAGE);
        stream->choice.order = 5;
        stream->choice.repetitive_limit = repetitive_limit(stream);
    }
}

const step_chooser sort_chooser = {MATCH_STEP, CODER_STEP, plan_sorts, choose_sorts};
