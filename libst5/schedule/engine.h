/* A queue and the memory that goes with it. A context keeps its engines from call to call. */
#ifndef ST5_SCHEDULE_ENGINE_H
#define ST5_SCHEDULE_ENGINE_H

#include "backend/host/host_queue.h"
#include "backend/opencl/device.h"
#include "codec/decoder.h"
#include "codec/encoder.h"

#include <xxhash.h>

/* How to build an engine, and the most that it will be asked to hold. */
typedef struct engine_plan {
    const device *device; /* NULL for the host */
    const program *program;
    const host_program *host_program;
    sem_t *cpus;
    queue_traits traits;
    batch_shape shape;
} engine_plan;

typedef struct engine {
    engine_plan plan;
    batch batch;
    u32 slot_count;
    encoded_segment *encoded;
    decoded_segment *decoded;
    XXH3_state_t *hash;
    region content; /* decoding: a segment's side information, and later its content */
} engine;

typedef struct memory_need {
    u64 host;
    u64 device; /* a CPU device's counts as the host's */
    u64 largest_buffer;
} memory_need;

memory_need engine_memory(const engine_plan *plan);

/* Keeps what the engine has, if that suits the plan and is no more than the plan allows. */
void plan_engine(engine *engine, const engine_plan *plan);
/* Makes it ready for a batch of `count` segments of up to `largest` bytes. */
bool start_engine(engine *engine, u32 count, u32 largest, failure *failure);
/* Frees everything, but keeps the plan. */
void stop_engine(engine *engine);

#endif
