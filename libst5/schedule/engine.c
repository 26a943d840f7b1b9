#include "schedule/engine.h"

#include "backend/opencl/opencl_queue.h"

#include <stdlib.h>

#define THREAD_AND_INDEX_BYTES MIB

memory_need engine_memory(const engine_plan *plan)
{
    const batch_shape *shape = &plan->shape;
    const buffer_sizes sizes = size_buffers(&plan->traits, shape);
    memory_need need = {.host = THREAD_AND_INDEX_BYTES};
    for (u32 name = 0; name < BUFFER_COUNT; name++) {
        *(plan->traits.wants_pinned ? &need.device : &need.host) += sizes.each[name];
        need.largest_buffer = max_u64(need.largest_buffer, sizes.each[name] + BUFFER_SLACK);
    }
    /* Only an encoder may need a whole segment staged. */
    if (plan->device)
        need.host += max_u64(shape->operation == ST5_DECOMPRESS ? 0 : staging_bytes(shape),
                             part_staging_bytes(&plan->traits, shape));
    /* Side information, which is mostly match lists. */
    if (shape->operation == ST5_DECOMPRESS)
        need.host +=
            shape->stride + shape->count * (shape->stride / 8 + 2 * sizeof(decoded_segment));
    if (shape->operation == ST5_COMPRESS)
        need.host += shape->count * (shape->stride / 3 + 2 * side_bound(0, 0));
    return need;
}

void plan_engine(engine *engine, const engine_plan *plan)
{
    const engine_plan *old = &engine->plan;
    if (old->program != plan->program || old->host_program != plan->host_program ||
        old->shape.operation != plan->shape.operation ||
        old->shape.block_size != plan->shape.block_size || old->shape.stride > plan->shape.stride ||
        old->shape.count > plan->shape.count || old->traits.workers > plan->traits.workers)
        stop_engine(engine);
    engine->plan = *plan;
}

static void free_slots(engine *engine)
{
    for (u32 slot = 0; slot < engine->slot_count; slot++) {
        if (engine->encoded)
            region_free(&engine->encoded[slot].side);
        if (engine->decoded)
            free_side(&engine->decoded[slot].side);
    }
    free(engine->encoded);
    free(engine->decoded);
    engine->encoded = NULL;
    engine->decoded = NULL;
    engine->slot_count = 0;
}

static bool reserve_slots(engine *engine, u32 count, failure *failure)
{
    if (count <= engine->slot_count)
        return true;
    free_slots(engine);
    if (engine->plan.shape.operation == ST5_DECOMPRESS)
        engine->decoded = allocate(count, sizeof *engine->decoded, failure);
    else
        engine->encoded = allocate(count, sizeof *engine->encoded, failure);
    engine->slot_count = engine->decoded || engine->encoded ? count : 0;
    return engine->slot_count > 0;
}

bool start_engine(engine *engine, u32 count, u32 largest, failure *failure)
{
    const engine_plan *plan = &engine->plan;
    batch *batch = &engine->batch;
    if (!batch->queue)
        batch->queue = plan->device ? create_opencl_queue(plan->device, plan->program, failure)
                                    : create_host_queue(plan->host_program, plan->cpus, failure);
    if (!batch->queue || !reserve_slots(engine, count, failure))
        return false;
    if (!engine->hash)
        engine->hash = XXH3_createState();
    if (!engine->hash)
        return FAIL(failure, ST5_ERROR_MEMORY, "out of memory");
    batch->queue->traits = plan->traits;
    const batch_shape shape = {plan->shape.operation, plan->shape.block_size, stride_for(largest),
                               count};
    if (begin_batch(batch, &shape))
        return true;
    *failure = batch->queue->failure;
    return false;
}

void stop_engine(engine *engine)
{
    free_batch(&engine->batch);
    free_slots(engine);
    region_free(&engine->content);
    (void)XXH3_freeState(engine->hash);
    engine->hash = NULL;
}
