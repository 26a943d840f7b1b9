/* The filter stage's side information. */
#ifndef ST5_STAGES_FILTER_H
#define ST5_STAGES_FILTER_H

#include "filter/layout.h"
#include "format/bits.h"

#define MAX_FILTER_BYTES 6U /* for each region */

void write_filters(bit_writer *out, const region_filter *filters, u32 count);
bool read_filters(bit_reader *in, region_filter *filters, u32 count);

#endif
