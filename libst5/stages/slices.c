#include "stages/stage.h"

void plan_slices(stage_plan *plan)
{
    need_shared(plan, SLICES, batch_slices(plan->extent) * sizeof(stream_slice));
}

u32 send_slices(const stage_run *run)
{
    stream_slice *slices = run->buffers[SLICES].host;
    u32 count = 0;
    for (u32 s = 0; s < run->count; s++) {
        const stream *stream = run->streams[s];
        for (u32 start = 0; start < stream->size; start += SLICE_BYTES)
            slices[count++] = (stream_slice){s, stream->offset, stream->size, start};
    }
    queue_send(run->queue, run->buffers[SLICES], count * sizeof *slices);
    return count;
}
