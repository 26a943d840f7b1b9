/* One case of the known-answer test: a batch of samples goes through the codec on the host and on
 * a device, and the two must agree in every byte. */
#ifndef ST5_SCHEDULE_KNOWN_ANSWER_H
#define ST5_SCHEDULE_KNOWN_ANSWER_H

#include "backend/device.h"
#include "codec/batch.h"

/* Each long sample has blocks of more than a slice and a dozen tiles. A short one's are less than a
 * tile, whose ragged end compilers tend to get wrong. */
#define LONG_BLOCK_BYTES 66001U
#define SHORT_BLOCK_BYTES 3001U
#define SAMPLE_SEGMENT_BYTES (2 * LONG_BLOCK_BYTES)

/* Both batches have their queues, which keep any failure. */
typedef struct known_answer_test {
    batch host;
    batch suspect;
    bool decodes;
    bool hashes;
    region bytes;
} known_answer_test;

/* The samples take their recipe from `model`, and are long if its blocks are. IS_UNTRIED comes with
 * a failure in one of the queues, which says nothing about the kernels. */
program_verdict compare_with_host(known_answer_test *test, const encoding *encoding,
                                  const segment_header *model);

#endif
