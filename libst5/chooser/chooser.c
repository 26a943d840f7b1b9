#include "chooser/chooser.h"

const step_chooser *chooser_at(step step, recipe allowed)
{
    static const step_chooser *const choosers[STEP_COUNT] = {
        [PARTS_STEP] = &survey_chooser,
        [FILTER_STEP] = &filter_chooser,
        [MATCH_STEP] = &sort_chooser,
    };
    const step_chooser *chooser = choosers[step];
    return chooser && allowed & stages_between(step, chooser->last_step) ? chooser : NULL;
}
