/* Brings samples of streams to the host, for a part of the chooser that works in plain C. */
#ifndef ST5_CHOOSER_SAMPLES_H
#define ST5_CHOOSER_SAMPLES_H

#include "chooser/chooser.h"

#define MAX_JUDGES 4U /* threads that look at one batch's samples */

/* A chooser that samples starts its own enum of names at FIRST_CHOOSER_BUFFER. */
enum { SAMPLES = FIRST_OWN_BUFFER, SCRATCHES, FIRST_CHOOSER_BUFFER = SCRATCHES + MAX_JUDGES };

/* For requests of up to `bytes` for each segment, counting each as a multiple of 64. */
void plan_samples(stage_plan *plan, u64 bytes);
/* It must lie inside the stream. Its bytes are there during judge_samples(), and until the next
 * request after that. BUFFER_SLACK more may be read, but what they hold differs by route. */
const u8 *request_sample(stage_run *run, const stream *stream, u32 start, u32 size);

/* Whether a piece of a sample is one byte repeated, and so says nothing of the stream's others. */
INLINE bool is_blank(const u8 *bytes, u32 size)
{
    return memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* It may change only what belongs to stream s. `scratch` is as large as plan_scratch() was told. */
typedef void stream_judge(const stage_run *run, u32 s, const settings *settings, void *scratch);

void plan_scratch(stage_plan *plan, u64 bytes);
/* Awaits the samples, and then judges each of the run's streams, in any order. A device is idle
 * meanwhile, so many samples are shared among threads. Returns false if the queue has failed. */
bool judge_samples(stage_run *run, const settings *settings, stream_judge *judge);

#endif
