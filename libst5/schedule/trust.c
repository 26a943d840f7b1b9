#include "schedule/trust.h"

#include "backend/opencl/discovery.h"

#include <stdlib.h>
#include <string.h>

/* Two segments, the first of two blocks, each of more than a slice and a dozen tiles. */
#define SAMPLE_BLOCK_BYTES 66001U
#define SAMPLE_BYTES (2 * SAMPLE_BLOCK_BYTES + 8003U)
#define SHORT_SAMPLE_BYTES 24001U
#define SHORT_BLOCK_BYTES 3001U /* less than a tile: compilers tend to get its ragged end wrong */
#define ROOM_BYTES (2 * SAMPLE_BYTES)

static pthread_mutex_t trial_lock = PTHREAD_MUTEX_INITIALIZER;
static stage_set tried_stages; /* those of the program on trial; guarded by that lock */

typedef struct trial {
    st5_context *host;
    st5_context *suspect;
    bool decodes;
    bool is_wrong;
    u8 sample[SAMPLE_BYTES];
    u8 archive[ROOM_BYTES];
    u8 answer[ROOM_BYTES];
} trial;

/* Words and call instructions, a run, counters and long repeats: work for every stage. */
static void make_sample(u8 *sample)
{
    static const char words[][9] = {"the sort",        " of each",
                                    " tile is",        "\xE8\x10\x02\0\0\x48\x89\xC7",
                                    " stable.",        "\x31\x02\0\x94\xE0\x03\0\xAA",
                                    "\n\xFF\x80zero ", " or else"};
    u32 state = 1;
    for (u32 i = 0; i < SAMPLE_BYTES; i++) {
        if (i % 8 == 0)
            state = state * 1664525U + 1013904223U;
        if (i >= 9010 && i < 14000)
            sample[i] = 0;
        else if (i >= 32 * KIB && i < 64 * KIB)
            sample[i] = (u8)(i / 4 * 259 >> i % 4 * 8);
        else if (i % 20000 > 18000)
            sample[i] = sample[i - 15001];
        else
            sample[i] = i % 61 ? (u8)words[state >> 29][i % 8] : (u8)(state >> 16);
    }
}

static bool is_tried(const stage *stage)
{
    return tried_stages & stage_bit(stage);
}

/* A device hashes only what stays on it. */
static st5_status run_in_buffers(trial *trial, st5_operation operation, u8 *in, size_t size,
                                 size_t *written)
{
    static __typeof__(st5_cl_compress) *const calls[] = {[ST5_TRANSFORM] = st5_cl_transform,
                                                         [ST5_COMPRESS] = st5_cl_compress,
                                                         [ST5_DECOMPRESS] = st5_cl_decompress};
    st5_context *suspect = trial->suspect;
    cl_command_queue queue = suspect->attached->queue;
    cl_int result;
    cl_mem both = clCreateBuffer(suspect->attached->context, 0, 2 * ROOM_BYTES, NULL, &result);
    if (!check_opencl(result, "clCreateBuffer", &suspect->failure))
        return suspect->failure.status;
    if (OPENCL(&suspect->failure, clEnqueueWriteBuffer, queue, both, CL_TRUE, 0, size, in, 0, NULL,
               NULL) &&
        calls[operation](suspect, (st5_cl_span){both, 0, size},
                         (st5_cl_span){both, ROOM_BYTES, ROOM_BYTES}, written) == ST5_OK &&
        *written > 0)
        (void)OPENCL(&suspect->failure, clEnqueueReadBuffer, queue, both, CL_TRUE, ROOM_BYTES,
                     *written, trial->answer, 0, NULL, NULL);
    (void)clReleaseMemObject(both);
    return suspect->failure.status;
}

static bool try_settings(trial *trial, settings settings, size_t size, failure *failure)
{
    static __typeof__(st5_compress) *const calls[] = {[ST5_TRANSFORM] = st5_transform,
                                                      [ST5_COMPRESS] = st5_compress,
                                                      [ST5_DECOMPRESS] = st5_decompress};
    const st5_operation encoding = settings.coder ? ST5_COMPRESS : ST5_TRANSFORM;
    size_t archive_size;
    size_t answer_size = 0;
    trial->host->settings = trial->suspect->settings = settings;
    if (calls[encoding](trial->host, trial->sample, size, trial->archive, ROOM_BYTES,
                        &archive_size))
        return FAIL(failure, trial->host->failure.status, "%s", trial->host->failure.detail);
    const st5_operation operation = trial->decodes ? ST5_DECOMPRESS : encoding;
    u8 *in = trial->decodes ? trial->archive : trial->sample;
    const size_t in_size = trial->decodes ? archive_size : size;
    const st5_status status = is_tried(&hash_stage)
                                  ? run_in_buffers(trial, operation, in, in_size, &answer_size)
                                  : calls[operation](trial->suspect, in, in_size, trial->answer,
                                                     ROOM_BYTES, &answer_size);
    /* These may pass, and say nothing about the program. */
    if (status == ST5_ERROR_MEMORY || status == ST5_ERROR_DEVICE || status == ST5_ERROR_LIMIT ||
        status == ST5_ERROR_NO_DEVICE)
        return FAIL(failure, status, "%s", trial->suspect->failure.detail);
    trial->is_wrong =
        status != ST5_OK || answer_size != (trial->decodes ? size : archive_size) ||
        memcmp(trial->answer, trial->decodes ? trial->sample : trial->archive, answer_size) != 0;
    return !trial->is_wrong;
}

static bool try_order(trial *trial, st5_order order, failure *failure)
{
    static const st5_filter filters[] = {ST5_FILTER_X86, ST5_FILTER_ARM64, ST5_FILTER_PLANES + 3};
    settings settings = {.level = ST5_DEFAULT_LEVEL,
                         .block_size = SAMPLE_BLOCK_BYTES,
                         .segment_size = 2 * SAMPLE_BLOCK_BYTES,
                         .order = order,
                         .filter = is_tried(&filter_stage) ? ST5_FILTER_AUTO : ST5_FILTER_NONE};
    /* A program may hold both coders. The filters then go with the faster. */
    if (is_tried(&adaptive_stage) && is_tried(&static_stage)) {
        settings.coder = ST5_CODER_ADAPTIVE;
        if (!try_settings(trial, settings, SAMPLE_BYTES, failure))
            return false;
    }
    settings.coder = is_tried(&static_stage)     ? ST5_CODER_STATIC
                     : is_tried(&adaptive_stage) ? ST5_CODER_ADAPTIVE
                                                 : ST5_CODER_AUTO;
    bool is_right = try_settings(trial, settings, SAMPLE_BYTES, failure);
    settings.block_size = SHORT_BLOCK_BYTES;
    is_right = is_right && try_settings(trial, settings, SHORT_SAMPLE_BYTES, failure);
    for (size_t i = 0; is_right && is_tried(&filter_stage) && i < COUNT_OF(filters); i++) {
        settings.filter = filters[i];
        is_right = try_settings(trial, settings, SHORT_SAMPLE_BYTES, failure);
    }
    return is_right;
}

static bool open_trial(trial *trial, const st5_context *context, device *device, failure *failure)
{
    st5_context *host = trial->host = st5_create();
    st5_context *suspect = trial->suspect = st5_create();
    if (!host || !suspect)
        return FAIL(failure, ST5_ERROR_MEMORY, "out of memory");
    make_sample(trial->sample);
    host->choice = CHOOSE_HOST;
    host->allows_simd = context->allows_simd;
    host->threads = suspect->threads = 1;
    suspect->choice = CHOOSE_ATTACHED;
    suspect->is_on_trial = true;
    suspect->shape = context->shape;
    suspect->gather = context->gather;
    suspect->tuning.kernels = context->tuning.kernels;
    attach_device(suspect, share_device(device));
    return true;
}

static program_verdict run_trial(const st5_context *context, device *device,
                                 const batch_plan *segment, failure *failure)
{
    trial *trial = allocate(1, sizeof *trial, failure);
    if (!trial)
        return IS_UNTRIED;
    tried_stages = segment->stages | (segment->hashes ? stage_bit(&hash_stage) : 0);
    trial->decodes = segment->decodes;
    const bool is_right = open_trial(trial, context, device, failure) &&
                          (!is_tried(&st5_stage) || try_order(trial, ST5_ORDER_5, failure)) &&
                          (!is_tried(&bwt_stage) || try_order(trial, ST5_ORDER_FULL, failure));
    const program_verdict verdict = is_right ? IS_RIGHT : trial->is_wrong ? IS_WRONG : IS_UNTRIED;
    st5_destroy(trial->host);
    st5_destroy(trial->suspect);
    free(trial);
    return verdict;
}

bool plan_trusted_device(const st5_context *context, device *device, const workload *work,
                         u64 budget, worker_plan *plan, failure *failure)
{
    if (context->is_on_trial) {
        /* With fewer stages it would get another program. */
        workload whole = *work;
        whole.segment.stages = tried_stages & ~stage_bit(&hash_stage);
        return plan_device(context, device, &whole, budget, plan, failure);
    }
    if (!plan_device(context, device, work, budget, plan, failure))
        return false;
    const device_facts *facts = &device->facts;
    _Atomic program_verdict *verdict = &((program *)plan->program)->verdict;
    if (facts->is_tested || *verdict == IS_RIGHT)
        return true;
    pthread_mutex_lock(&trial_lock);
    if (*verdict == IS_UNTRIED)
        *verdict = run_trial(context, device, &work->segment, failure);
    const program_verdict found = *verdict;
    pthread_mutex_unlock(&trial_lock);
    if (found == IS_WRONG)
        record_failure(failure, ST5_ERROR_DEVICE, "%s gives wrong results under %s %s", facts->name,
                       facts->platform, facts->driver);
    return found == IS_RIGHT;
}
