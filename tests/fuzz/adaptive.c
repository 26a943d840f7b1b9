/* The adaptive coder alone, with and without vector instructions. The input is coded as a column,
 * which must come back. It is also decoded as it is: two bytes of the column's length, one of the
 * size of the side information, and the payload. */
#include "harness.h"

#define HEADER_BYTES 3U

/* One segment, with every buffer at its exact size. */
typedef struct trial {
    batch_extent extent;
    segment segment;
    stage_run run;
} trial;

static buffer new_buffer(u64 size, u64 host_size)
{
    buffer made = {.host = malloc(host_size + 1)};
    if (!made.host || posix_memalign(&made.handle, 64, size + BUFFER_SLACK) != 0)
        abort();
    memset(made.handle, 0, size + BUFFER_SLACK);
    return made;
}

static void begin_trial(trial *trial, bool allows_simd, bool decodes, u32 length, u32 body_size)
{
    queue *queue =
        create_host_queue(choose_host_program(allows_simd), &context->host, &(failure){0});
    if (!queue)
        abort();
    queue->is_cancelled = &context->is_cancelled;
    trial->extent = extent_of(length, length);
    trial->segment = (segment){.recipe.stages[CODER_STEP] = ADAPTIVE_CODER,
                               .length = length,
                               .literal_size = length,
                               .body_size = body_size};
    trial->run = (stage_run){.stage = &adaptive_stage,
                             .queue = queue,
                             .extent = &trial->extent,
                             .segments = &trial->segment};
    stage_plan plan = {.traits = &queue->traits, .extent = &trial->extent, .decodes = decodes};
    adaptive_stage.plan(&plan);
    plan.needs[INPUT].size = plan.needs[OUTPUT].size = trial->extent.stride;
    plan.needs[DAMAGE].size = sizeof(u32);
    for (u32 name = 0; name < MAX_STAGE_BUFFERS; name++)
        trial->run.buffers[name] = new_buffer(plan.needs[name].size, plan.needs[name].host_size);
}

static void end_trial(trial *trial)
{
    for (u32 name = 0; name < MAX_STAGE_BUFFERS; name++) {
        free(trial->run.buffers[name].handle);
        free(trial->run.buffers[name].host);
    }
    queue_destroy(trial->run.queue);
}

/* Returns the size of what it leaves in `packed`, or 0 if the column does not shrink. */
static size_t pack(bool allows_simd, const u8 *column, u32 length, u8 *packed)
{
    trial trial;
    begin_trial(&trial, allows_simd, false, length, length);
    memcpy(trial.run.buffers[INPUT].handle, column, length);
    adaptive_stage.encode(&trial.run);
    size_t size = 0;
    if (trial.segment.body_size < length) {
        bit_writer side = {.bytes = packed + HEADER_BYTES};
        adaptive_stage.write_side(&trial.run, 0, &side);
        packed[0] = (u8)length;
        packed[1] = (u8)(length >> 8);
        packed[2] = (u8)units_in(side.position, 8);
        memcpy(packed + HEADER_BYTES + packed[2], trial.run.buffers[OUTPUT].handle,
               trial.segment.body_size);
        size = HEADER_BYTES + packed[2] + trial.segment.body_size;
    }
    end_trial(&trial);
    return size;
}

/* Returns the length of what it leaves in `column`, or 0 if the segment is refused. */
static u32 unpack(bool allows_simd, const u8 *packed, size_t size, u8 *column)
{
    if (size < HEADER_BYTES || size - HEADER_BYTES < packed[2])
        return 0;
    const u32 length = packed[0] | (u32)packed[1] << 8;
    const u32 body_size = (u32)size - HEADER_BYTES - packed[2];
    if (body_size >= length)
        return 0;
    trial trial;
    begin_trial(&trial, allows_simd, true, length, body_size);
    memcpy(trial.run.buffers[INPUT].handle, packed + size - body_size, body_size);
    bool is_sound =
        adaptive_stage.read_side(&trial.run, 0, &(bit_reader){packed + HEADER_BYTES, packed[2], 0});
    if (is_sound) {
        adaptive_stage.decode(&trial.run);
        is_sound = *(const u32 *)trial.run.buffers[DAMAGE].handle == 0;
        memcpy(column, trial.run.buffers[OUTPUT].handle, length);
    }
    end_trial(&trial);
    return is_sound ? length : 0;
}

/* Any bytes serve as a column, so a seed is a valid payload of some that shrink. */
size_t seed_from(u8 **archive, size_t size)
{
    static u8 column[UINT16_MAX];
    const u32 length = (u32)min_u64(8 * size, sizeof column);
    for (u32 i = 0; i < length; i++)
        column[i] = (*archive)[i / 8] & 0x13;
    return pack(true, column, length, *archive);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static u8 plain[OUTPUT_BYTES], vector[OUTPUT_BYTES];
    if (size == 0 || size > UINT16_MAX)
        return 0;
    const u32 length = unpack(false, data, size, plain);
    if (unpack(true, data, size, vector) != length || memcmp(plain, vector, length) != 0)
        abort();
    const size_t packed = pack(false, data, (u32)size, plain);
    if (pack(true, data, (u32)size, vector) != packed || memcmp(plain, vector, packed) != 0)
        abort();
    if (packed && (unpack(true, plain, packed, vector) != size || memcmp(vector, data, size) != 0))
        abort();
    return 0;
}
