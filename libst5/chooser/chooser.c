#include "chooser/chooser.h"

#define AS_ADDRESS(name) &(name),

const step_chooser *const choosers[CHOOSER_COUNT] = {CHOOSER_TABLE(AS_ADDRESS)};
