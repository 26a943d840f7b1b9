/* What the fuzz targets share. They link with no libxxhash: every hash here is 0, so mutations
 * get past the checksums. */
#ifndef ST5_FUZZ_HARNESS_H
#define ST5_FUZZ_HARNESS_H

#include "schedule/context.h"

#include <stdlib.h>
#include <xxhash.h>

#define OUTPUT_BYTES (128 * KIB)

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Each target defines this. It is given a small archive, and returns the part that is a seed. */
size_t seed_from(u8 **archive, size_t size);

/* On the host, with a memory limit. */
extern st5_context *context;
extern u8 output[OUTPUT_BYTES];

#endif
