/* What the two directions share. */
#ifndef ST5_CODEC_STEPS_H
#define ST5_CODEC_STEPS_H

#include "codec/batch.h"
#include "codec/hash.h"
#include "codec/stage_table.h"

#define CODED_SIZE_ORDER 12U

/* Whether the side information must say if `stream` takes the stage in `row`: it does unless the
 * stream is empty, or has taken an earlier stage of that step. */
INLINE bool is_candidate(const stream *stream, u32 row)
{
    bool is_free = stream->size > 0;
    for (u32 earlier = 0; earlier < row; earlier++)
        is_free &= stream->taken != stage_table[earlier].id;
    return is_free;
}

/* Call before a step and its choosers, on the streams that go into it. */
INLINE void mark_lone_streams(stream *streams, u32 count)
{
    for (stream *stream = streams; stream < streams + count; stream++)
        stream->is_alone = stream->segment->stream_count == 1;
}

/* Waits for the queue, after hashing the content if the plan asks for that. */
INLINE bool finish_batch(batch *batch)
{
    stage_run *run = &batch->runs[HASH_RUN];
    if (batch->plan.hashes) {
        run->buffers[INPUT] = batch->carriers[0];
        for (; run->count < batch->roots.count; run->count++)
            run->streams[run->count] = &batch->roots.each[run->count];
        hash_content(run);
    }
    if (!queue_finish(batch->queue))
        return false;
    if (batch->plan.hashes)
        collect_hashes(run);
    return true;
}

#endif
