#include "codec/batch.h"

#define DIGIT_BYTES (256 * sizeof(u32))
#define SORT_PASSES 5U

static const enum buffer_name mirrored[] = {BLOCKS, INDICES, REVERSED, SEGMENTS,
                                            PLACES, CHUNKS,  CODES};

u32 sort_scratch_words(const batch_shape *shape)
{
    return 2 * BIGRAMS + divide_up(longest_block(shape), 32) * 48;
}

static void need(buffer_sizes *sizes, enum buffer_name name, u64 size)
{
    sizes->each[name] = max_u64(sizes->each[name], size);
}

static void size_radix(buffer_sizes *sizes, const queue_traits *traits, const batch_shape *shape)
{
    const u64 blocks = block_limit(shape);
    need(sizes, DIGIT_STARTS, blocks * DIGIT_BYTES);
    need(sizes, TILE_COUNTS,
         blocks * divide_up(longest_block(shape), traits->tile_tuples) * DIGIT_BYTES);
    need(sizes, LOW_0, 4 * batch_bytes(shape));
    need(sizes, LOW_1, 4 * batch_bytes(shape));
}

static void size_sort(buffer_sizes *sizes, const queue_traits *traits, const batch_shape *shape)
{
    const u64 bytes = batch_bytes(shape);
    const bool gathers = traits->gather != ST5_GATHER_CARRY;
    if (traits->shape == ST5_SHAPE_CPU) {
        need(sizes, HIGH_1,
             sizeof(u32) * sort_scratch_words(shape) *
                 min_u32(traits->workers, block_limit(shape)));
        need(sizes, LOW_0, gathers ? 4 * bytes : 0);
        need(sizes, HIGH_0, traits->gather == ST5_GATHER_IMAGE ? bytes : 0);
        need(sizes, LOW_1, bytes);
        return;
    }
    size_radix(sizes, traits, shape);
    need(sizes, HIGH_0, gathers ? 4 * bytes : 0);
    need(sizes, HIGH_1, gathers ? 4 * bytes : bytes);
}

static void size_tables(buffer_sizes *sizes, const batch_shape *shape)
{
    need(sizes, SEGMENTS, shape->count * sizeof(segment_state));
    need(sizes, CODES, (u64)shape->count * (u64)TABLE_SLOTS);
    need(sizes, CDFS, shape->count * sizeof(u16) * CDF_SLOTS);
}

static void size_coder(buffer_sizes *sizes, const batch_shape *shape)
{
    const u64 bytes = batch_bytes(shape);
    size_tables(sizes, shape);
    need(sizes, LITERALS, bytes);
    need(sizes, LOW_0, 4 * bytes);
    need(sizes, LOW_1, 4 * bytes);
    need(sizes, HIGH_1, 4 * bytes);
    need(sizes, PLACES, (bytes / CHUNK_RUNS + 1) * sizeof(slice_tally));
    need(sizes, CHUNKS, bytes / CHUNK_RUNS * sizeof(chunk_size));
    need(sizes, COUNTS, shape->count * sizeof(u32) * (u64)TABLE_SLOTS);
}

static void size_decoder(buffer_sizes *sizes, const queue_traits *traits, const batch_shape *shape)
{
    const u64 bytes = batch_bytes(shape);
    const u64 padding = (u64)item_chunks(traits) * (shape->count + traits->team_items);
    size_tables(sizes, shape);
    need(sizes, LOW_1, bytes);
    need(sizes, CHUNKS, (bytes / CHUNK_RUNS + padding) * sizeof(chunk_span));
    if (traits->shape == ST5_SHAPE_CPU) {
        need(sizes, LOW_0,
             sizeof(u64) * inverse_scratch_words(longest_block(shape)) *
                 min_u32(traits->workers, block_limit(shape)));
        return;
    }
    size_radix(sizes, traits, shape);
    need(sizes, LOW_0, sizeof(context_header) * bytes);
    const u64 tiles = (u64)block_limit(shape) * divide_up(longest_block(shape), LINK_TILE_ROWS);
    need(sizes, PLACES, tiles * sizeof(u32));
    need(sizes, STRIPS, tiles * (LINK_TILE_ROWS / STRIP_ROWS) * sizeof(row_strip));
}

buffer_sizes size_buffers(const queue_traits *traits, const batch_shape *shape)
{
    buffer_sizes sizes = {0};
    need(&sizes, TEXT, batch_bytes(shape));
    need(&sizes, BLOCKS, block_limit(shape) * sizeof(block_span));
    need(&sizes, INDICES, block_limit(shape) * sizeof(u32));
    need(&sizes, REVERSED, block_limit(shape));
    need(&sizes, TICKETS, SORT_PASSES * sizeof(u32));
    if (shape->operation == ST5_DECOMPRESS)
        size_decoder(&sizes, traits, shape);
    else
        size_sort(&sizes, traits, shape);
    if (shape->operation == ST5_COMPRESS)
        size_coder(&sizes, shape);
    return sizes;
}

bool begin_batch(batch *batch, const batch_shape *shape)
{
    const buffer_sizes sizes = size_buffers(&batch->queue->traits, shape);
    batch->shape = *shape;
    batch->block_count = 0;
    batch->largest_block = 0;
    batch->queue->staging_sizes[0] = part_staging_bytes(&batch->queue->traits, shape);
    batch->queue->staging_sizes[1] = staging_bytes(shape);
    queue_reserve(batch->queue, sizes.each);
    for (size_t i = 0; i < COUNT_OF(mirrored); i++)
        (void)region_reserve(&batch->mirrors[mirrored[i]], sizes.each[mirrored[i]],
                             &batch->queue->failure);
    return !has_failed(&batch->queue->failure);
}

void free_batch(batch *batch)
{
    queue_destroy(batch->queue);
    batch->queue = NULL;
    for (u32 name = 0; name < BUFFER_COUNT; name++)
        region_free(&batch->mirrors[name]);
}

void send_mirror(batch *batch, enum buffer_name name, size_t size)
{
    queue_write(batch->queue, name, 0, mirror_of(batch, name), size);
}

void fetch_mirror(batch *batch, enum buffer_name name, size_t size)
{
    queue_read(batch->queue, name, 0, mirror_of(batch, name), size);
}

u32 add_blocks(batch *batch, u32 segment, u32 size)
{
    block_span *blocks = mirror_of(batch, BLOCKS);
    const u32 first = batch->block_count;
    for (u32 start = 0; start < size; start += batch->shape.block_size)
        blocks[batch->block_count++] = (block_span){segment * batch->shape.stride + start,
                                                    min_u32(batch->shape.block_size, size - start)};
    batch->largest_block = max_u32(batch->largest_block, min_u32(batch->shape.block_size, size));
    return first;
}

void send_blocks(batch *batch)
{
    send_mirror(batch, BLOCKS, batch->block_count * sizeof(block_span));
}
