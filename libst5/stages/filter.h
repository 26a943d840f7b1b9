/* The parts of the filter stage, which rewrites numbers and machine code so that they sort better.
 */
#ifndef ST5_STAGES_FILTER_H
#define ST5_STAGES_FILTER_H

#include "filter/layout.h"
#include "format/bits.h"

/* filter_choice.c */

/* Gives each of a segment's `count` regions its filter. Returns whether any has one. */
bool choose_filters(const region_survey *surveys, u32 count, region_filter *filters);

/* filter_list.c */

#define MAX_FILTER_BYTES 6U /* of side information, for each region */

void write_filters(bit_writer *out, const region_filter *filters, u32 count);
bool read_filters(bit_reader *in, region_filter *filters, u32 count);

#endif
