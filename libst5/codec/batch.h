/* A batch is the segments that go through the kernels together, and the table of their streams. The
 * codec takes it through the steps, on whatever queue it has. A failure is in that queue. */
#ifndef ST5_CODEC_BATCH_H
#define ST5_CODEC_BATCH_H

#include "codec/overlay.h"

/* The kernels' offsets are 31 bits wide, and streams may take 13/8 of their content. */
#define MAX_BATCH_BYTES (GIB + GIB / 8)
#define MAX_BATCH_SEGMENTS 1024U

typedef struct batch {
    queue *queue;
    void *allocations[MAX_ALLOCATIONS];
    u64 sizes[MAX_ALLOCATIONS];
    region host_copies;

    batch_plan plan; /* its count is of the segments added so far */
    const settings *settings;
    segment *segments;
    stream_list roots; /* a stream for each segment */
    stream_list outputs[STEP_COUNT];
    buffer carriers[STEP_COUNT + 1]; /* these five as in the overlay */
    buffer turns[2];
    buffer damage;
    u8 *sides;
    u64 side_bytes;
    stage_run runs[RUN_COUNT]; /* only those that the plan has are set */
} batch;

/* What it holds now, on the host and the device together. */
u64 held_bytes(const batch *batch);

/* Makes room, and has no segments yet. It keeps earlier buffers while they stay within `most`. */
bool begin_batch(batch *batch, const batch_plan *plan, const encoding *encoding, u64 most);
/* Returns its number. An encoder takes its header from header_for(). */
u32 add_to_batch(batch *batch, const segment_header *header);
/* Also destroys the queue. */
void free_batch(batch *batch);

typedef struct buffer_span {
    buffer buffer;
    size_t start;
    size_t end;
} buffer_span;

/* Where the next segment's content, or its body, must be put before the batch is run. */
buffer_span input_span(const batch *batch, const segment_header *header);
/* Where its body, or its content, is afterwards. */
buffer_span result_span(const batch *batch, u32 s);

/* Leaves each segment with its final recipe, its side information and its body. */
bool encode_batch(batch *batch);

/* Call for the segments in their order. A failure marks that segment alone as damaged. */
bool read_side(batch *batch, u32 s, const u8 *bytes, u32 size, failure *failure);
/* Call straight after it, in place of filling input_span(), if the recipe may split. Streams that
 * no coder took go where the next step reads them, which saves copying them twice. */
void spread_body(batch *batch, u32 s, const u8 *body);
/* Offers memory for the content of a batch's only segment. result_span() tells if it was taken. */
void offer_target(batch *batch, u8 *target);
/* Leaves each segment's content, unless it `is_damaged`. */
bool decode_batch(batch *batch);

#endif
