#include "chooser/samples.h"

#include "base/pool.h"

#define BYTES_PER_JUDGE (128 * KIB) /* take far longer than waking a thread */

typedef struct judging {
    const stage_run *run;
    const settings *settings;
    stream_judge *judge;
    atomic_uint next_scratch;
    atomic_uint next_stream;
} judging;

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

static bool await_samples(stage_run *run)
{
    if (run->listed == 0)
        return !has_failed(&run->queue->failure);
    queue_fetch(run->queue, run->buffers[SAMPLES], run->listed);
    run->listed = 0;
    return queue_finish(run->queue);
}

static u32 most_judges(const queue_traits *traits, const batch_extent *extent)
{
    return min_u32(min_u32(traits->threads, extent->count), MAX_JUDGES);
}

/* The host's own buffers are its memory, which the stages can use again. */
void plan_scratch(stage_plan *plan, u64 bytes)
{
    if (plan->traits->compute_units == 0)
        need(plan, SCRATCHES, bytes, 0, LAST_MOMENT);
    else
        for (u32 k = 0; k < most_judges(plan->traits, plan->extent); k++)
            need_on_host(plan, SCRATCHES + k, bytes);
}

static void judge_streams(void *argument)
{
    judging *work = argument;
    const stage_run *run = work->run;
    const buffer scratch = run->buffers[SCRATCHES + work->next_scratch++];
    for (u32 s = work->next_stream++; s < run->count; s = work->next_stream++)
        work->judge(run, s, work->settings, is_host(run->queue) ? scratch.handle : scratch.host);
}

bool judge_samples(stage_run *run, const settings *settings, stream_judge *judge)
{
    queue *queue = run->queue;
    const u32 wanted =
        min_u32(1 + run->listed / BYTES_PER_JUDGE, most_judges(&queue->traits, run->extent));
    if (!await_samples(run))
        return false;
    judging work = {run, settings, judge, 0, 0};
    thread_group helpers = THREAD_GROUP;
    u32 judges = 1;
    while (judges < wanted && run_on_pool(queue->pool, &helpers, judge_streams, &work))
        judges++;
    judge_streams(&work);
    if (judges > 1)
        wait_for_group(queue->pool, &helpers);
    return true;
}
