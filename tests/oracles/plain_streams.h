/* The plain decoder's streams, and its stages. */
#ifndef ST5_TESTS_PLAIN_STREAMS_H
#define ST5_TESTS_PLAIN_STREAMS_H

#include "plain_bits.h"

enum {
    FILTERS_BIT = 1,
    MATCHES_BIT = 2,
    SCHINDLER_BIT = 4,
    FULL_BIT = 8,
    STATIC_BIT = 16,
    ADAPTIVE_BIT = 32
};

typedef struct plain_segment {
    uint64_t version, recipe;
    size_t block, schindler_block;
} plain_segment;

typedef struct plain_stream plain_stream;

/* A stage is called twice with its stream's fields. The first time the stream has no `bytes`: it
 * reads past the fields, and asks for each output. The second time the outputs have their bytes,
 * and it fills the stream's. */
typedef void plain_stage(bits *side, plain_stream *stream);

/* A coder is called once, with `bytes` to fill, and must use up what was coded. */
typedef void plain_coder(bits *side, bits *coded, plain_stream *stream);

struct plain_stream {
    const plain_segment *segment;
    size_t size;
    uint8_t *bytes;
    size_t output_count;
    plain_stream *outputs[128];
    plain_stage *stage;
    bits fields;
};

/* Output k's bytes, which are NULL the first time. Ask in order. */
const uint8_t *plain_output(plain_stream *stream, size_t k, size_t size);

void plain_decode_streams(const plain_segment *segment, bits side, bits body, uint8_t *content,
                          size_t length);

plain_stage plain_columns, plain_numbers;
plain_stage plain_ranks, plain_planes, plain_tokens;
plain_coder plain_order0;
plain_stage plain_matches, plain_schindler, plain_full_transform;

#endif
