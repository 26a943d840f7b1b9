/* A batch is the segments that go through the kernels together. Encoder and decoder number their
 * buffers alike, and reuse the large ones from stage to stage. */
#ifndef ST5_CODEC_BATCH_H
#define ST5_CODEC_BATCH_H

#include "backend/queue.h"
#include "format/side.h"

#define MAX_BATCH_BYTES (GIB + GIB / 2) /* the kernels' offsets are 32 bits wide */
#define MAX_BATCH_SEGMENTS 1024U

enum buffer_name {
    TEXT,     /* segment s at s * stride: the encoder's input, the decoder's literals */
    LITERALS, /* the text less its repeats */
    LOW_0,    /* planes of tuples, and then the scratch of other stages */
    LOW_1,
    HIGH_0,
    HIGH_1,
    BLOCKS,
    INDICES,
    REVERSED, /* a byte for each block */
    TICKETS,
    DIGIT_STARTS,
    TILE_COUNTS,
    SEGMENTS,
    PLACES, /* counts for each slice or chunk, and then their prefix sums */
    CHUNKS,
    COUNTS,
    CODES,
    CDFS,
    BUFFER_COUNT
};
_Static_assert(BUFFER_COUNT <= QUEUE_BUFFERS, "a queue holds every buffer");

typedef enum segment_method {
    METHOD_STORED,
    METHOD_TRANSFORMED,
    METHOD_COMPRESSED,
    METHOD_LOST
} segment_method;

#define STRIPS TILE_COUNTS /* the inverse's, once its rows are sorted */

typedef struct batch_shape {
    st5_operation operation;
    u32 block_size;
    u32 stride; /* a multiple of CHUNK_RUNS that holds any of the segments */
    u32 count;
} batch_shape;

typedef struct batch {
    queue *queue;
    batch_shape shape;
    u32 block_count;
    u32 largest_block;
    region mirrors[BUFFER_COUNT]; /* host copies of the small buffers */
} batch;

typedef struct buffer_sizes {
    u64 each[QUEUE_BUFFERS];
} buffer_sizes;

INLINE u32 stride_for(u64 segment_size)
{
    return (u32)round_up(max_u64(segment_size, 1), CHUNK_RUNS);
}

INLINE u64 batch_bytes(const batch_shape *shape)
{
    return (u64)shape->count * shape->stride;
}

/* Holds any segment's content or payload. */
INLINE u64 staging_bytes(const batch_shape *shape)
{
    return shape->stride + sizeof(u32) * MAX_SEGMENT_BLOCKS;
}

/* The two parts that take turns in a device's staging. */
INLINE u64 part_staging_bytes(const queue_traits *traits, const batch_shape *shape)
{
    return 2 * min_u64(traits->part_bytes, shape->stride);
}

INLINE u32 block_limit(const batch_shape *shape)
{
    return shape->count * min_u32(divide_up(shape->stride, shape->block_size), MAX_SEGMENT_BLOCKS);
}

/* That one work-item decodes. */
INLINE u32 item_chunks(const queue_traits *traits)
{
    return traits->lanes * (traits->shape == ST5_SHAPE_CPU ? CPU_CHUNK_SETS : 1);
}

buffer_sizes size_buffers(const queue_traits *traits, const batch_shape *shape);

/* Makes room for a batch of this shape, with no blocks yet. */
bool begin_batch(batch *batch, const batch_shape *shape);
/* Also destroys the queue. */
void free_batch(batch *batch);

INLINE void *mirror_of(const batch *batch, enum buffer_name name)
{
    return batch->mirrors[name].bytes;
}

void send_mirror(batch *batch, enum buffer_name name, size_t size);
void fetch_mirror(batch *batch, enum buffer_name name, size_t size);

/* Cuts the first `size` bytes of a segment into blocks, and returns the first one's number. */
u32 add_blocks(batch *batch, u32 segment, u32 size);
/* Call once all are added. */
void send_blocks(batch *batch);

/* The scratch of one CPU worker, in the words that its kernel counts in. */
u32 sort_scratch_words(const batch_shape *shape);
INLINE u32 longest_block(const batch_shape *shape)
{
    return min_u32(shape->block_size, shape->stride);
}

#endif
