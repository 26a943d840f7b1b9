/* The chooser, which only the encoder has. Before each step it looks at the streams that may take a
 * stage there, and narrows their `choice`. It goes by integers, by the settings and by the bytes of
 * a stream's own segment, and by nothing else, so that every route writes the same bytes. */
#ifndef ST5_CHOOSER_CHOOSER_H
#define ST5_CHOOSER_CHOOSER_H

#include "chooser/levels.h"
#include "stages/stage.h"

/* A step's part of the chooser. It plans and runs like a stage's encoder, but has no OUTPUT. */
typedef struct step_chooser {
    step step;
    step last_step; /* it sees the streams that may take a stage from its own step up to this */
    void (*plan)(stage_plan *plan);
    /* A step's choosers must leave each stream one of its stages at most, and may narrow later
     * steps too. Where there is none, a stream takes whichever stage it has left. */
    void (*choose)(stage_run *run, const settings *settings);
} step_chooser;

/* Those of one step run in this order. */
#define CHOOSER_TABLE(ROW)                                                                         \
    ROW(survey_chooser)                                                                            \
    ROW(column_chooser)                                                                            \
    ROW(number_chooser)                                                                            \
    ROW(array_chooser)                                                                             \
    ROW(rank_output_chooser)                                                                       \
    ROW(filter_chooser)                                                                            \
    ROW(sort_chooser)

#define AS_CHOOSER(name) extern const step_chooser name;
CHOOSER_TABLE(AS_CHOOSER)

#define AS_CHOOSER_NUMBER(name) name##_number,
enum { CHOOSER_TABLE(AS_CHOOSER_NUMBER) CHOOSER_COUNT };

extern const step_chooser *const choosers[CHOOSER_COUNT];

/* The stages among `allowed` that a chooser looks at before `step`; 0 if it has no work there. */
INLINE recipe stages_to_choose(const step_chooser *chooser, step step, recipe allowed)
{
    return chooser->step == step ? allowed & stages_between(step, chooser->last_step) : 0;
}

/* Of this step's stages, leaves only `stage`, which may be 0. */
INLINE void settle_step(stream *stream, step step, recipe stage)
{
    stream->choice.stages &= ~stages_at(step) | stage;
}

#endif
