/* The parts of the static coder: runs, coded by rANS with tables that a stream sends once. */
#ifndef ST5_STAGES_STATIC_CODER_H
#define ST5_STAGES_STATIC_CODER_H

#include "stages/stage.h"

enum { CODES = FIRST_OWN_BUFFER, CDFS, CHUNKS, FIRST_CODER_BUFFER };

INLINE u8 *codes_of(const stage_run *run, u32 s)
{
    return (u8 *)run->buffers[CODES].host + (size_t)s * TABLE_SLOTS;
}

/* Of the kernels that take a table to an item. */
INLINE u32 table_groups(const stage_run *run)
{
    return run->count * divide_up(TABLE_COUNT, run->queue->traits.group_items);
}

#define FEW_CHUNKS 16U /* for each compute unit */

/* Whether a warp takes each chunk; see cl/static/warp_model.h. */
INLINE bool has_few_chunks(const stage_run *run)
{
    const queue *queue = run->queue;
    return queue->traits.shape == ST5_SHAPE_NVIDIA &&
           run->listed <= FEW_CHUNKS * queue->traits.compute_units / max_u32(queue->workers, 1);
}

void plan_static_encoder(stage_plan *plan);
void encode_runs(stage_run *run);
void write_static_side(const stage_run *run, u32 s, bit_writer *out);

void plan_static_decoder(stage_plan *plan);
bool read_static_side(stage_run *run, u32 s, bit_reader *in);
void decode_runs(stage_run *run);

#endif
