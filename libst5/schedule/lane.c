/* One lane's thread, and what it does when its engine fails. */
#include "schedule/pipeline.h"

#include <stdlib.h>

/* Returns how many tasks are done. `failure` gets only the engine's own. */
static u32 run_batch(pipeline *pipeline, engine *engine, task *tasks, u32 count, failure *failure)
{
    u32 largest = 0;
    for (u32 i = 0; i < count; i++)
        if (!tasks[i].is_lost)
            largest = max_u32(largest, tasks[i].header.length);
    u32 done = 0;
    if (start_engine(engine, count, largest, failure)) {
        done = pipeline->job->operation == ST5_DECOMPRESS
                   ? decode_tasks(pipeline, engine, tasks, count)
                   : encode_tasks(pipeline, engine, tasks, count);
        (void)queue_finish(engine->batch.queue);
        *failure = engine->batch.queue->failure;
    }
    if (has_failed(failure))
        stop_engine(engine);
    return done;
}

/* All lanes of a failed device share one host engine, so memory stays within the limit. Waiting
 * for the turn before taking that engine keeps its holder from waiting on anyone. */
static u32 rescue(lane *lane, task *tasks, u32 count, const failure *cause)
{
    pipeline *pipeline = lane->pipeline;
    const bool takes_turns = pipeline->is_ordered || pipeline->job->operation != ST5_DECOMPRESS;
    pipeline->ends_phase = true;
    if (!(atomic_fetch_or(&pipeline->bad_devices, lane->device_bit) & lane->device_bit))
        log_line(pipeline->context, ST5_LOG_WARNING, "%s: %s; going on without it",
                 lane->engine->plan.device->facts.name, cause->detail);
    u32 done = 0;
    while (done < count && (takes_turns ? await_turn : is_wanted)(pipeline, tasks[done].turn)) {
        failure failure = {0};
        pthread_mutex_lock(&pipeline->rescue_lock);
        const u32 step = run_batch(pipeline, &pipeline->rescuer, tasks + done, 1, &failure);
        pthread_mutex_unlock(&pipeline->rescue_lock);
        if (step == 0 && has_failed(&failure))
            fail_turn(pipeline, tasks[done].turn, &failure);
        done += step;
    }
    return done;
}

static u32 run_tasks(lane *lane, task *tasks, u32 count, u32 *capacity)
{
    pipeline *pipeline = lane->pipeline;
    u32 done = 0;
    while (done < count && is_wanted(pipeline, tasks[done].turn)) {
        failure failure = {0};
        const u32 size = min_u32(count - done, *capacity);
        done += run_batch(pipeline, lane->engine, tasks + done, size, &failure);
        if (!has_failed(&failure) || done == count)
            continue;
        if (failure.status == ST5_ERROR_MEMORY && size > 1)
            *capacity = size / 2;
        else if (lane->device_bit)
            done += rescue(lane, tasks + done, count - done, &failure);
        else
            fail_turn(pipeline, tasks[done].turn, &failure);
    }
    return done;
}

void *run_lane(void *argument)
{
    lane *lane = argument;
    pipeline *pipeline = lane->pipeline;
    const u32 task_count = lane->engine->plan.shape.count;
    u32 capacity = task_count;
    failure failure = {0};
    task *tasks = allocate(task_count, sizeof *tasks, &failure);
    if (!tasks) {
        fail_turn(pipeline, 0, &failure);
        return NULL;
    }
    for (u32 count; (count = claim_tasks(pipeline, tasks, capacity, lane->leaves)) > 0;) {
        const u32 done = run_tasks(lane, tasks, count, &capacity);
        pthread_mutex_lock(&pipeline->lock);
        if (done < count)
            pipeline->good_output = min_u64(pipeline->good_output, tasks[done].output_offset);
        pthread_mutex_unlock(&pipeline->lock);
    }
    for (u32 i = 0; i < task_count; i++)
        region_free(&tasks[i].held);
    free(tasks);
    return NULL;
}
