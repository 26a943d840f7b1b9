/* What the filters' kernels and their driver agree on. docs/format-filters.md has the format. */
#ifndef ST5_CL_FILTER_LAYOUT_H
#define ST5_CL_FILTER_LAYOUT_H

#include "common/layout.h"

#define REGION_BYTES SLICE_BYTES
#define MIN_WIDTH 2U /* that the encoder uses; the format also has 1 */
#define MAX_WIDTH 32U
#define MIN_SURVEYED_BYTES 2048U /* fewer say too little */
#define SKETCH_HASHES 16U

/* These values are on disk. */
enum { NO_FILTER, PLANES_FILTER, X86_32_FILTER, X86_64_FILTER, ARM64_FILTER, FILTER_KINDS };

typedef struct region_filter {
    u16 kind;
    u16 parameter;   /* the width of a record, or the offset of ARM64's first instruction */
    u32 differences; /* a bit for each plane */
} region_filter;

/* A sketch holds the least hash of a region's strings in each of SKETCH_HASHES classes. Two regions
 * agree in about as many as they share of their strings, however those are shifted. */
enum { LONG_STRINGS, SHORT_VALUES, SKETCHES };

typedef struct region_sketches {
    u32 hashes[SKETCHES * SKETCH_HASHES];
} region_sketches;

/* The filter that suits a region best, and the bytes that it is expected to save. */
typedef struct region_survey {
    region_filter filter;
    i32 gain;
    u32 at_stake[SKETCHES]; /* what the gain falls by, if all of a sketch recurs in the stream */
} region_survey;

#endif
