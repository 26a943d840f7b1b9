/* The chooser, which only the encoder has. Before each step it looks at the streams that may take a
 * stage there, and narrows their `choice`. It goes by integers, by the settings and by the bytes of
 * a stream's own segment, and by nothing else, so that every route writes the same bytes. */
#ifndef ST5_CHOOSER_CHOOSER_H
#define ST5_CHOOSER_CHOOSER_H

#include "chooser/levels.h"
#include "stages/stage.h"

/* A step's part of the chooser. It plans and runs like a stage's encoder, but has no OUTPUT. */
typedef struct step_chooser {
    step last_step; /* it sees the streams that may take a stage from its own step up to this */
    void (*plan)(stage_plan *plan);
    /* It must leave each stream one stage of the step at most, and may narrow later steps too. */
    void (*choose)(stage_run *run, const settings *settings);
} step_chooser;

/* NULL where a stream takes whichever stage it has left. */
const step_chooser *chooser_at(step step, recipe allowed);

extern const step_chooser survey_chooser;
extern const step_chooser filter_chooser;
extern const step_chooser sort_chooser;

/* Of this step's stages, leaves only `stage`, which may be 0. */
INLINE void settle_step(stream *stream, step step, recipe stage)
{
    stream->choice.stages &= ~stages_at(step) | stage;
}

#endif
