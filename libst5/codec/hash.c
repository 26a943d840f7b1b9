#include "codec/hash.h"

enum { LENGTHS = FIRST_OWN_BUFFER, SUMS, HASHES, SHORT_SEGMENTS };

void plan_hash(stage_plan *plan)
{
    const u64 count = plan->extent->count;
    need_shared(plan, LENGTHS, count * sizeof(u32));
    need_shared(plan, HASHES, count * sizeof(u64));
    need_on_host(plan, SHORT_SEGMENTS, count * SHORT_HASH_BYTES);
    need(plan, SUMS, batch_bytes(plan->extent) / HASH_BLOCK_BYTES * 8 * sizeof(u64), 0,
         LAST_MOMENT);
}

static u8 *short_segment(const stage_run *run, u32 s)
{
    return (u8 *)run->buffers[SHORT_SEGMENTS].host + (size_t)s * SHORT_HASH_BYTES;
}

void hash_content(const stage_run *run)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 count = run->extent->count;
    const u32 stride = run->extent->stride;
    const u32 groups = divide_up(stride / HASH_BLOCK_BYTES * 4, queue->traits.group_items);
    for (u32 s = 0; s < count; s++) {
        const u32 length = ((u32 *)at[LENGTHS].host)[s] = run->streams[s]->size;
        if (length <= SHORT_HASH_BYTES)
            queue_read(queue, at[INPUT], (size_t)s * stride, short_segment(run, s), length);
    }
    queue_send(queue, at[LENGTHS], count * sizeof(u32));
    launch_sum_stripes(queue, count * groups, at[INPUT], at[LENGTHS], stride, groups, at[SUMS]);
    launch_scramble_sums(queue, count, at[INPUT], at[LENGTHS], stride, at[SUMS], at[HASHES]);
    queue_fetch(queue, at[HASHES], count * sizeof(u64));
}

void collect_hashes(const stage_run *run)
{
    for (u32 s = 0; s < run->extent->count; s++) {
        segment *segment = run->streams[s]->segment;
        segment->content_hash = segment->length > SHORT_HASH_BYTES
                                    ? ((const u64 *)run->buffers[HASHES].host)[s]
                                    : hash_bytes(short_segment(run, s), segment->length);
    }
}
