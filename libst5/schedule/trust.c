/* In each case of the known-answer test, a batch of samples goes through the codec on the host and
 * on the device, and the two must agree in every byte. */
#include "schedule/trust.h"

#include "schedule/trust_sample.h"

#include <stdlib.h>

/* Each long sample has blocks of more than a slice and a dozen tiles. A short one's are less than a
 * tile, whose ragged end compilers tend to get wrong. */
#define LONG_BLOCKS 66001U
#define SHORT_BLOCKS 3001U
#define FALLBACK_BLOCKS 20011U /* these are sorted as the worst data would be */
#define SAMPLE_BYTES (2 * LONG_BLOCKS)

typedef struct trial_case {
    st5_operation operation;
    u32 block_size;
    settings settings;
} trial_case;

/* A program is tried on all of these that it has the kernels for. */
static const trial_case cases[] = {
    {ST5_COMPRESS, SHORT_BLOCKS, {.coder = ST5_CODER_AUTO}},
    {ST5_COMPRESS, LONG_BLOCKS, {.coder = ST5_CODER_AUTO}},
    {ST5_COMPRESS, SHORT_BLOCKS, {.coder = ST5_CODER_ADAPTIVE, .order = ST5_ORDER_FULL}},
    {ST5_COMPRESS, LONG_BLOCKS, {.coder = ST5_CODER_ADAPTIVE}},
    /* These force what the chooser might not take. */
    {ST5_COMPRESS, SHORT_BLOCKS, {.filter = ST5_FILTER_X86}},
    {ST5_COMPRESS, SHORT_BLOCKS, {.filter = ST5_FILTER_ARM64}},
    {ST5_COMPRESS, SHORT_BLOCKS, {.filter = ST5_FILTER_PLANES + 3}},
    {ST5_COMPRESS, SHORT_BLOCKS, {.filter = ST5_FILTER_NUMBERS}},
    {ST5_COMPRESS, SHORT_BLOCKS, {.filter = ST5_FILTER_COLUMNS_AND_NUMBERS}},
    {ST5_COMPRESS, SHORT_BLOCKS, {.filter = ST5_FILTER_ITEM_PLANES}},
    {ST5_COMPRESS, SHORT_BLOCKS, {.filter = ST5_FILTER_TOKENS}},
    {ST5_COMPRESS, LONG_BLOCKS, {.filter = ST5_FILTER_RANKS}},
    {ST5_COMPRESS, SHORT_BLOCKS, {.item_size = sizeof(float)}},
    /* Only a compressor sorts blocks backwards. */
    {ST5_COMPRESS, SHORT_BLOCKS, {.order = ST5_ORDER_5}},
    {ST5_COMPRESS, LONG_BLOCKS, {.order = ST5_ORDER_SCHINDLER + 2}},
    {ST5_TRANSFORM, SHORT_BLOCKS, {.order = ST5_ORDER_5}},
    {ST5_TRANSFORM, LONG_BLOCKS, {.order = ST5_ORDER_5}},
    {ST5_TRANSFORM, SHORT_BLOCKS, {.order = ST5_ORDER_FULL}},
    {ST5_TRANSFORM, LONG_BLOCKS, {.order = ST5_ORDER_FULL}},
    {ST5_TRANSFORM, FALLBACK_BLOCKS, {.order = ST5_ORDER_FULL}},
    /* Between them, these make tuples of every width, and take both ways to invert. */
    {ST5_TRANSFORM, SHORT_BLOCKS, {.order = ST5_ORDER_SCHINDLER + 1}},
    {ST5_TRANSFORM, LONG_BLOCKS, {.order = ST5_ORDER_SCHINDLER + 2}},
    {ST5_TRANSFORM, LONG_BLOCKS, {.order = ST5_ORDER_SCHINDLER + 3}},
    {ST5_TRANSFORM, SHORT_BLOCKS, {.order = ST5_ORDER_SCHINDLER + 4}},
    {ST5_TRANSFORM, SHORT_BLOCKS, {.order = ST5_ORDER_SCHINDLER + MAX_ORDER}}};

typedef struct trial {
    batch host; /* the queues of these two keep any failure */
    batch suspect;
    batch_plan program; /* what the suspect's kernels were built for */
    encoding encoding;  /* these two for the case at hand */
    segment_header headers[SAMPLE_KINDS];
    u8 contents[SAMPLE_KINDS][SAMPLE_BYTES];
    u8 answer[2 * SAMPLE_BYTES];
} trial;

/* False if the case has no such format, or needs other kernels than the program's. */
static bool set_up(trial *trial, trial_case wanted, u32 format)
{
    static const u32 lengths[2][SAMPLE_KINDS] = {{24001, 6003, 8192}, {SAMPLE_BYTES, 70003, 65536}};
    wanted.settings.level = ST5_DEFAULT_LEVEL;
    wanted.settings.format = format;
    wanted.settings.block_size = wanted.block_size;
    wanted.settings.segment_size = SAMPLE_BYTES;
    if (!choose_encoding(&wanted.settings, wanted.operation == ST5_COMPRESS, &trial->encoding,
                         &(failure){0}))
        return false;
    /* However short they are, the samples may take all that a long segment may. */
    for (u32 s = 0; s < SAMPLE_KINDS; s++) {
        trial->headers[s] = header_for(&trial->encoding, ST5_MAX_BLOCK_SIZE);
        trial->headers[s].length = lengths[wanted.block_size == LONG_BLOCKS][s];
    }
    batch_plan needed = plan_for(trial->headers, trial->program.decodes);
    needed.extent = trial->program.extent;
    return plan_holds(&trial->program, &needed);
}

static const u8 *body_on_host(const trial *trial, u32 s)
{
    const buffer_span span = result_span(&trial->host, s);
    return (const u8 *)span.buffer.handle + span.start;
}

/* A decoder takes what the host has encoded. */
static bool run_samples(trial *trial, batch *batch, bool decodes)
{
    const segment *encoded = trial->host.segments;
    batch_plan plan = {
        .decodes = decodes, .hashes = batch == &trial->suspect, .extent.count = SAMPLE_KINDS};
    for (u32 s = 0; s < SAMPLE_KINDS; s++) {
        if (decodes) {
            trial->headers[s].recipe = encoded[s].recipe;
            trial->headers[s].side_size = encoded[s].side_size;
            trial->headers[s].body_size = encoded[s].body_size;
        }
        plan = joined_plan(plan, plan_for(&trial->headers[s], decodes));
    }
    if (!begin_batch(batch, &plan, &trial->encoding, UINT64_MAX))
        return false;
    for (u32 s = 0; s < SAMPLE_KINDS; s++) {
        const buffer_span span = input_span(batch, &trial->headers[s]);
        queue_write(batch->queue, span.buffer, span.start,
                    decodes ? body_on_host(trial, s) : trial->contents[s], span.end - span.start);
        (void)add_to_batch(batch, &trial->headers[s]);
        if (decodes)
            (void)read_side(batch, s, encoded[s].side.bytes, encoded[s].side_size, &(failure){0});
    }
    return decodes ? decode_batch(batch) : encode_batch(batch);
}

static bool has_result(trial *trial, u32 s, const u8 *expected, u32 size)
{
    const buffer_span span = result_span(&trial->suspect, s);
    if (span.end - span.start != size)
        return false;
    queue_read(trial->suspect.queue, span.buffer, span.start, trial->answer, size);
    return queue_finish(trial->suspect.queue) && memcmp(trial->answer, expected, size) == 0;
}

static bool is_right(trial *trial, u32 s)
{
    const segment *found = &trial->suspect.segments[s];
    const segment *known = &trial->host.segments[s];
    if (found->content_hash != hash_bytes(trial->contents[s], known->length))
        return false;
    if (trial->program.decodes)
        return !found->is_damaged && has_result(trial, s, trial->contents[s], known->length);
    return found->recipe == known->recipe && found->side_size == known->side_size &&
           memcmp(found->side.bytes, known->side.bytes, known->side_size) == 0 &&
           has_result(trial, s, body_on_host(trial, s), known->body_size);
}

static bool passes_all_cases(trial *trial)
{
    bool ok = true;
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
        make_sample(kind, trial->contents[kind], SAMPLE_BYTES);
    for (size_t i = 0; ok && i < COUNT_OF(cases); i++) {
        /* A program that lacks the usual format may have the older ones. */
        if (!set_up(trial, cases[i], 0) && !set_up(trial, cases[i], 2))
            continue;
        /* Sorts and coders share out their work differently on a crowded GPU, as in a large job. */
        trial->suspect.queue->workers = cases[i].block_size == LONG_BLOCKS ? UINT32_MAX : 1;
        trial->suspect.queue->takes_fallbacks = cases[i].block_size == FALLBACK_BLOCKS;
        ok = run_samples(trial, &trial->host, false) &&
             run_samples(trial, &trial->suspect, trial->program.decodes);
        for (u32 s = 0; ok && s < SAMPLE_KINDS; s++)
            ok = is_right(trial, s);
    }
    return ok;
}

/* A failure of either queue says nothing about the kernels, and leaves them untried. */
static program_verdict run_trial(const st5_context *context, const worker_plan *plan,
                                 failure *failure)
{
    trial *trial = allocate(1, sizeof *trial, failure);
    if (!trial)
        return IS_UNTRIED;
    host_threads threads = {.cpus = 1};
    open_pool(&threads.pool);
    trial->program = plan_of_program(plan->batch);
    queue *host = trial->host.queue = create_host_queue(plan->host_program, &threads, failure);
    queue *suspect = trial->suspect.queue =
        create_device_queue(plan->device, plan->program, failure);
    program_verdict verdict = IS_UNTRIED;
    if (host && suspect) {
        host->is_cancelled = suspect->is_cancelled = &context->is_cancelled;
        const bool has_passed = passes_all_cases(trial);
        if (queue_settle(suspect, failure) && queue_settle(host, failure))
            verdict = has_passed ? IS_RIGHT : IS_WRONG;
    }
    free_batch(&trial->host);
    free_batch(&trial->suspect);
    close_pool(&threads.pool);
    free(trial);
    return verdict;
}

bool check_program(const st5_context *context, const worker_plan *plan, failure *failure)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const device_facts *facts = &plan->device->facts;
    _Atomic program_verdict *verdict = &((program *)plan->program)->verdict;
    if (facts->is_tested || *verdict == IS_RIGHT)
        return true;
    pthread_mutex_lock(&lock);
    if (*verdict == IS_UNTRIED)
        *verdict = run_trial(context, plan, failure);
    const program_verdict found = *verdict;
    pthread_mutex_unlock(&lock);
    if (found == IS_WRONG)
        record_failure(failure, ST5_ERROR_DEVICE, "%s gives wrong results under %s %s", facts->name,
                       facts->platform, facts->driver);
    return found == IS_RIGHT;
}
