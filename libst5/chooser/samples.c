#include "chooser/samples.h"

/* The host's own buffers need no copy. */
void plan_samples(stage_plan *plan, u64 bytes)
{
    if (plan->traits->compute_units > 0)
        need_shared(plan, SAMPLES, plan->extent->count * bytes + BUFFER_SLACK);
}

const u8 *request_sample(stage_run *run, const stream *stream, u32 start, u32 size)
{
    const buffer *at = run->buffers;
    if (is_host(run->queue))
        return (const u8 *)at[INPUT].handle + stream->offset + start;
    const u32 place = run->listed;
    queue_copy(run->queue, at[SAMPLES], place, at[INPUT], stream->offset + start, size);
    run->listed += (u32)round_up(size, 64);
    return (const u8 *)at[SAMPLES].host + place;
}

bool await_samples(stage_run *run)
{
    if (run->listed == 0)
        return !has_failed(&run->queue->failure);
    queue_fetch(run->queue, run->buffers[SAMPLES], run->listed);
    run->listed = 0;
    return queue_finish(run->queue);
}
