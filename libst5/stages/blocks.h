/* What the sorts share: the list of blocks, their direction, and their side information. */
#ifndef ST5_STAGES_BLOCKS_H
#define ST5_STAGES_BLOCKS_H

#include "stages/stage.h"

enum {
    BLOCKS = FIRST_OWN_BUFFER, /* of block_span */
    INDICES,                   /* a word for each block */
    REVERSED,                  /* a byte for each block */
    ORDERS,                    /* likewise */
    LISTED_STREAMS,            /* on the host */
    BLOCK_FIELDS,              /* on the host: the side information that has been read */
    TICKETS,                   /* TICKET_WORDS counters, for kernels that share out their work */
    FIRST_TRANSFORM_BUFFER
};

#define TICKET_WORDS 16U

/* Upper bounds on the blocks of a batch. Each stream ends with a short one, so a grid that gave all
 * of them the longest's share could be mostly empty. The full transform has scratch for its grids,
 * so a GPU takes it in turns, each of which would fit `whole` blocks of the longest size if its own
 * were all made alike. */
typedef struct block_limits {
    u32 longest;
    u32 whole;
    u32 count;
} block_limits;

block_limits limits_of_blocks(const batch_extent *extent, recipe sort);

/* The most entries in a turn's grid, which has `per_longest` for a block of the longest size. They
 * must be in proportion to a block's size, with two more at most for rounding. */
INLINE u64 grid_limit(block_limits limits, u32 per_longest)
{
    return (u64)limits.whole * per_longest +
           (limits.count > limits.whole ? limits.whole + 2 * limits.count : 0);
}

void plan_blocks(stage_plan *plan, block_limits limits);

/* Does the run's blocks, whose list has been sent. It is in the order of their addresses, except
 * that an encoder's holds the blocks of each order together. */
typedef void block_work(stage_run *run);

/* Lists the blocks of INPUT, and reverses those that will code better so. `sort` then fills OUTPUT
 * and INDICES. */
void sort_streams(stage_run *run, block_work *sort);
void write_blocks(const stage_run *run, u32 s, bit_writer *out);

/* A block's index is `lowest_index` or above, and below that plus its size. */
bool read_blocks(stage_run *run, u32 s, bit_reader *in, u32 lowest_index);
/* `invert` restores INPUT in place, from INDICES. */
void invert_streams(stage_run *run, block_work *invert);

/* How many of `count` blocks a CPU works on at once. */
INLINE u32 blocks_at_once(const queue_traits *traits, u32 count)
{
    return min_u32(traits->threads, count);
}

#endif
