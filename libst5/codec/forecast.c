#include "codec/forecast.h"

#include "codec/batch.h"

#define SAMPLES 16U

static bool encode_sample(batch *batch, const encoding *encoding, const source *source, u64 start)
{
    segment_header header = header_for(encoding, encoding->frame.segment_size);
    header.length = min_u32(header.length, SLICE_BYTES);
    const batch_plan plan = plan_for(&header, false);
    if (!begin_batch(batch, &plan, encoding, UINT64_MAX) ||
        !read_piece(source, (piece){.position = start, .size = header.length},
                    input_span(batch, &header).buffer.handle, &batch->queue->failure))
        return false;
    (void)add_to_batch(batch, &header);
    return encode_batch(batch);
}

/* A failure leaves the plan as it is, and the work itself will meet it again. Samples of a file
 * that is mostly holes would say nothing of its data. */
void forecast_stages(batch_plan *plan, const encoding *encoding, const source *source,
                     const host_program *program, host_threads *threads)
{
    const u64 share = source->size / SAMPLES / SLICE_BYTES; /* in slices */
    if (!plan->chooses || needs_packets(source) || share == 0 ||
        source->holes.bytes > source->size / 2)
        return;
    batch batch = {.queue = create_host_queue(program, threads, &(failure){0})};
    if (!batch.queue)
        return;
    batch.queue->is_cancelled = source->is_cancelled;
    recipe taken = 0;
    for (u32 k = 0; k < SAMPLES && !(taken & stages_at(SORT_STEP)); k++)
        taken |= encode_sample(&batch, encoding, source, (k * share + share / 2) * SLICE_BYTES)
                     ? batch.segments->recipe
                     : plan->stages;
    if (!(taken & stages_at(SORT_STEP)))
        plan->stages = taken;
    free_batch(&batch);
}
