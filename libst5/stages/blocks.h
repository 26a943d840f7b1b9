/* What the transforms share: the list of blocks, their direction, and their side information. */
#ifndef ST5_STAGES_BLOCKS_H
#define ST5_STAGES_BLOCKS_H

#include "stages/stage.h"

enum {
    BLOCKS = FIRST_OWN_BUFFER, /* of block_span */
    INDICES,                   /* a word for each block */
    REVERSED,                  /* a byte for each block */
    FIRST_BLOCKS,              /* on the host, for each segment */
    TICKETS,                   /* TICKET_WORDS counters, for kernels that share out their work */
    FIRST_TRANSFORM_BUFFER
};

#define TICKET_WORDS 16U

void plan_blocks(stage_plan *plan);

/* Encoding. The first lists the blocks of INPUT, and reverses those that will code better so. The
 * second follows the sort, which fills OUTPUT and INDICES. */
void begin_sorting(stage_run *run);
void end_sorting(stage_run *run);
void write_blocks(const stage_run *run, u32 s, bit_writer *out);

/* Decoding. A block's index is `lowest_index` or above, and below that plus its size. */
bool read_blocks(stage_run *run, u32 s, bit_reader *in, u32 lowest_index);
void begin_inverting(stage_run *run);
void end_inverting(stage_run *run);

/* How many of `count` blocks a CPU works on at once. */
INLINE u32 blocks_at_once(const queue_traits *traits, u32 count)
{
    return min_u32(traits->threads, count);
}

#endif
