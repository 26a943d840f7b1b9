#include "codec/stage_table.h"

#define AS_ROW(name, bit, step, binding) {name##_STAGE, step, &(binding)},

const stage_row stage_table[STAGE_COUNT] = {STAGE_TABLE(AS_ROW)};
