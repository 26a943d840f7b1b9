/* The parts of the choice of filters. */
#ifndef ST5_CHOOSER_FILTERS_H
#define ST5_CHOOSER_FILTERS_H

#include "chooser/chooser.h"
#include "filter/layout.h"

/* Gives each of a stream's `count` regions its filter. Returns whether any has one. */
bool choose_filters(const region_survey *surveys, u32 count, region_filter *filters);

#endif
