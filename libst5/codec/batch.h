/* A batch is the segments that go through the kernels together. The codec takes it through the
 * stages of their recipes, on whatever queue it has. A failure is in that queue. */
#ifndef ST5_CODEC_BATCH_H
#define ST5_CODEC_BATCH_H

#include "codec/overlay.h"

#define MAX_BATCH_BYTES (GIB + GIB / 2) /* the kernels' offsets are 32 bits wide */
#define MAX_BATCH_SEGMENTS 1024U

typedef struct batch {
    queue *queue;
    void *slots[MAX_SLOTS];
    u64 slot_sizes[MAX_SLOTS];
    region host_copies;

    batch_plan plan; /* its count is of the segments added so far */
    segment *segments;
    buffer content;
    buffer coded;
    buffer uncoded;
    buffer damage;
    u8 *sides;
    u64 side_bytes;
    u32 run_count;
    stage_run runs[STAGE_COUNT];
} batch;

typedef struct memory_need {
    u64 host;
    u64 device; /* the queue's buffers */
    u64 largest_buffer;
} memory_need;

/* Of one segment. */
batch_extent extent_of(u32 length, u32 block_size);
/* Holds what either holds. Its count is `a`'s. */
batch_extent joined_extent(batch_extent a, batch_extent b);

memory_need batch_memory(const queue_traits *traits, const batch_plan *plan);
/* What it holds now, on the host and the device together. */
u64 held_bytes(const batch *batch);

/* Makes room, and has no segments yet. It keeps earlier buffers while they stay within `most`. */
bool begin_batch(batch *batch, const batch_plan *plan, const encoder_options *options, u64 most);
/* Returns its number. Its content or its body then goes to that times the stride. */
u32 add_to_batch(batch *batch, const segment_header *header);
/* Also destroys the queue. */
void free_batch(batch *batch);

INLINE buffer body_buffer(const batch *batch, recipe recipe)
{
    if (is_stored(recipe) && !batch->plan.decodes)
        return batch->content;
    return is_coded(recipe) ? batch->coded : batch->uncoded;
}

/* Leaves each segment with its final recipe, its side information and its body. */
bool encode_batch(batch *batch);

/* Call for each segment as it is added. A failure marks that segment alone as damaged. */
bool read_side(batch *batch, u32 s, const u8 *bytes, u32 size, failure *failure);
/* Leaves each segment's content, unless it `is_damaged`. */
bool decode_batch(batch *batch);

#endif
