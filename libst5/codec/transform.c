#include "codec/transform.h"

#define GATHER_SPAN 4096U

/* Where the portable shape finds a pass's digit; see count_tile(). */
typedef struct digit_place {
    enum buffer_name buffer;
    u32 width;
    u32 byte;
    u32 ahead;
} digit_place;

typedef struct plane {
    enum buffer_name low;
    enum buffer_name high;
} plane;

static void clear(batch *batch, enum buffer_name name, u64 words)
{
    queue_fill(batch->queue, name, 0, words * sizeof(u32));
}

static u32 block_tiles(const batch *batch)
{
    return divide_up(batch->largest_block, batch->queue->traits.tile_tuples);
}

static u32 cpu_workers(const batch *batch)
{
    return min_u32(batch->queue->traits.workers, batch->block_count);
}

/* Leaves each digit's start, and adds each primary index to `indices`. */
static void begin_radix(batch *batch, enum buffer_name text, enum buffer_name indices)
{
    queue *queue = batch->queue;
    const u32 blocks = batch->block_count;
    const u32 slices = divide_up(batch->largest_block, SLICE_BYTES);
    clear(batch, DIGIT_STARTS, (u64)blocks * 256);
    if (queue->traits.shape == ST5_SHAPE_NVIDIA) {
        clear(batch, TICKETS, 5);
        clear(batch, TILE_COUNTS, (u64)blocks * block_tiles(batch) * 256);
    }
    LAUNCH(queue, KERNEL_count_bytes, blocks * slices, BUFFER(text), BUFFER(BLOCKS), VALUE(slices),
           BUFFER(DIGIT_STARTS), BUFFER(indices));
    LAUNCH(queue, KERNEL_scan_bytes, blocks, BUFFER(text), BUFFER(BLOCKS), BUFFER(DIGIT_STARTS),
           BUFFER(indices));
}

static void radix_pass(batch *batch, kernel_id kernel, plane from, plane to, digit_place digit)
{
    queue *queue = batch->queue;
    const u32 tiles = block_tiles(batch);
    if (queue->traits.shape == ST5_SHAPE_PORTABLE) {
        LAUNCH(queue, KERNEL_count_tile, batch->block_count * tiles, BUFFER(digit.buffer),
               VALUE(digit.width), VALUE(digit.byte), VALUE(digit.ahead), BUFFER(BLOCKS),
               VALUE(tiles), BUFFER(TILE_COUNTS));
        LAUNCH(queue, KERNEL_scan_tiles, batch->block_count * (256 / queue->traits.group_items),
               VALUE(tiles), BUFFER(TILE_COUNTS));
    }
    LAUNCH(queue, kernel, batch->block_count * tiles, BUFFER(from.low), BUFFER(from.high),
           BUFFER(to.low), BUFFER(to.high), BUFFER(BLOCKS), VALUE(tiles), BUFFER(DIGIT_STARTS),
           BUFFER(TILE_COUNTS), BUFFER(TICKETS));
}

/* The top byte of a tuple. Three bytes are stored as four. */
static digit_place top_byte(plane tuples, u32 bytes)
{
    const u32 used = bytes > 4 ? bytes - 4 : bytes;
    return (digit_place){bytes > 4 ? tuples.high : tuples.low, used == 3 ? 4 : used, used - 1, 0};
}

/* The planes alternate so that carried bytes end in COLUMN, and positions in LOW_0. */
static void sort_on_gpu(batch *batch, enum buffer_name text, bool gathers)
{
    const plane planes[] = {{LOW_0, HIGH_0}, {LOW_1, HIGH_1}};
    clear(batch, INDICES, batch->block_count);
    begin_radix(batch, text, INDICES);
    plane from = {text, text};
    digit_place digit = {text, 1, 0, 4};
    for (u32 pass = 0; pass < 5; pass++) {
        const plane to = planes[(pass + !gathers) % 2];
        radix_pass(batch, (kernel_id)(KERNEL_sort_pass_0 + pass), from, to, digit);
        from = to;
        digit = top_byte(to, (gathers ? 8 : 5) - pass);
    }
}

static void gather(batch *batch, enum buffer_name text)
{
    queue *queue = batch->queue;
    const u32 span = queue->traits.shape == ST5_SHAPE_CPU ? SLICE_BYTES : GATHER_SPAN;
    const u32 block_groups = divide_up(batch->largest_block, span);
    const u32 groups = batch->block_count * block_groups;
    if (queue->traits.gather == ST5_GATHER_BUFFER) {
        LAUNCH(queue, KERNEL_gather_buffer, groups, BUFFER(text), BUFFER(LOW_0), BUFFER(BLOCKS),
               VALUE(block_groups), VALUE(span), BUFFER(COLUMN));
        return;
    }
    /* An image starts where its buffer does, so each window is copied to a plane that is free. */
    const u64 bytes = batch_bytes(&batch->shape);
    for (u64 start = 0; start < bytes; start += queue->traits.image_bytes) {
        const u32 size = (u32)min_u64(queue->traits.image_bytes, bytes - start);
        queue_copy(queue, queue->handles[HIGH_0], 0, queue->handles[text], start, size);
        LAUNCH(queue, KERNEL_gather_image, groups, IMAGE(HIGH_0, size / 4), VALUE(start),
               VALUE(size), BUFFER(LOW_0), BUFFER(BLOCKS), VALUE(block_groups), VALUE(span),
               BUFFER(COLUMN));
    }
}

void sort_batch(batch *batch, enum buffer_name text)
{
    queue *queue = batch->queue;
    const bool gathers = queue->traits.gather != ST5_GATHER_CARRY;
    if (queue->traits.shape == ST5_SHAPE_CPU) {
        clear(batch, TICKETS, 1);
        LAUNCH(queue, KERNEL_sort_blocks, cpu_workers(batch), BUFFER(text), BUFFER(BLOCKS),
               VALUE(batch->block_count), BUFFER(TICKETS), BUFFER(HIGH_1),
               VALUE(sort_scratch_words(&batch->shape)), VALUE(gathers),
               BUFFER(gathers ? LOW_0 : COLUMN), BUFFER(INDICES));
    } else {
        sort_on_gpu(batch, text, gathers);
    }
    if (gathers)
        gather(batch, text);
}

/* LOW_0 holds the sorted rows and then the headers, and LOW_1 the links. TEXT holds the column,
 * then each context's first byte, and then the result. */
static void invert_on_gpu(batch *batch)
{
    queue *queue = batch->queue;
    const u32 tiles = divide_up(batch->largest_block, LINK_TILE_ROWS);
    const u32 groups = batch->block_count * tiles;
    clear(batch, PLACES, batch->block_count);
    begin_radix(batch, TEXT, PLACES);
    radix_pass(batch, KERNEL_sort_rows, (plane){TEXT, TEXT}, (plane){LOW_0, LOW_1},
               (digit_place){TEXT, 1, 0, 0});
    clear(batch, PLACES, groups);
    LAUNCH(queue, KERNEL_mark_contexts, groups, BUFFER(LOW_0), BUFFER(TEXT), BUFFER(BLOCKS),
           VALUE(tiles), BUFFER(STRIPS), BUFFER(PLACES));
    LAUNCH(queue, KERNEL_number_contexts, groups, BUFFER(PLACES), BUFFER(BLOCKS), VALUE(tiles),
           BUFFER(STRIPS));
    LAUNCH(queue, KERNEL_write_links, groups, BUFFER(LOW_0), BUFFER(STRIPS), BUFFER(BLOCKS),
           VALUE(tiles), BUFFER(LOW_1), BUFFER(TEXT));
    LAUNCH(queue, KERNEL_write_headers, groups, BUFFER(LOW_1), BUFFER(STRIPS), BUFFER(TEXT),
           BUFFER(BLOCKS), VALUE(tiles), BUFFER(LOW_0));
    for (u32 done = 0; done < batch->largest_block; done += WALK_BYTES)
        LAUNCH(queue, KERNEL_walk_blocks, batch->block_count, BUFFER(LOW_1), BUFFER(LOW_0),
               BUFFER(BLOCKS), BUFFER(INDICES), VALUE(done), BUFFER(TEXT));
}

void invert_batch(batch *batch)
{
    if (batch->queue->traits.shape != ST5_SHAPE_CPU) {
        invert_on_gpu(batch);
        return;
    }
    clear(batch, TICKETS, 1);
    LAUNCH(batch->queue, KERNEL_invert_blocks, cpu_workers(batch), BUFFER(TEXT), BUFFER(BLOCKS),
           BUFFER(INDICES), VALUE(batch->block_count), BUFFER(TICKETS), BUFFER(LOW_0),
           VALUE(inverse_scratch_words(longest_block(&batch->shape))));
}

void reverse_batch(batch *batch, enum buffer_name text)
{
    const u32 slices = divide_up(batch->largest_block, SLICE_BYTES);
    LAUNCH(batch->queue, KERNEL_reverse_blocks, batch->block_count * slices, BUFFER(text),
           BUFFER(BLOCKS), VALUE(slices), BUFFER(REVERSED));
}
