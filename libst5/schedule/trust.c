/* The cases come from the options, and not from a list of stages: a setting that the program can
 * run is tried if it brings a new stage, or narrows the sorts or the coders in a new way. */
#include "schedule/trust.h"

#include "schedule/known_answer.h"

#define MAX_RECIPES 16U

static pthread_mutex_t trial_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct trial {
    known_answer_test test;
    batch_plan program; /* what its kernels were built for */
    batch_plan tried;   /* on long samples */
    recipe recipes[MAX_RECIPES];
    u32 recipe_count;
    program_verdict verdict; /* IS_RIGHT for as long as it goes on */
} trial;

typedef struct trial_case {
    settings settings;
    bool compresses;
    u32 length; /* of a segment whose recipe the samples take */
} trial_case;

/* Whatever their sizes are. */
static bool holds_stages(const batch_plan *whole, const segment_header *header)
{
    batch_plan part = plan_for(header, whole->decodes);
    part.extent = whole->extent;
    return plan_holds(whole, &part);
}

/* False if the settings contradict each other, or need other kernels than the program's. */
static bool set_up(const trial *trial, trial_case wanted, u32 block_size, encoding *encoding,
                   segment_header *model)
{
    wanted.settings.block_size = block_size;
    wanted.settings.segment_size = SAMPLE_SEGMENT_BYTES;
    if (!choose_encoding(&wanted.settings, wanted.compresses, encoding, &(failure){0}))
        return false;
    *model = header_for(encoding, wanted.length);
    return holds_stages(&trial->program, model);
}

static void run_case(trial *trial, trial_case wanted, u32 block_size)
{
    encoding encoding;
    segment_header model;
    if (trial->verdict == IS_RIGHT && set_up(trial, wanted, block_size, &encoding, &model))
        trial->verdict = compare_with_host(&trial->test, &encoding, &model);
}

/* These leave the recipe as it is, and change what a stage does. */
static void try_hints(trial *trial, trial_case wanted)
{
    static const st5_filter filters[] = {ST5_FILTER_X86,         ST5_FILTER_ARM64,
                                         ST5_FILTER_PLANES + 3,  ST5_FILTER_COLUMNS_AND_NUMBERS,
                                         ST5_FILTER_ITEM_PLANES, ST5_FILTER_TOKENS,
                                         ST5_FILTER_RANKS,       ST5_FILTER_AUTO};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        wanted.settings.filter = filters[i];
        wanted.settings.item_size = filters[i] == ST5_FILTER_AUTO ? sizeof(float) : 0;
        run_case(trial, wanted, SHORT_BLOCK_BYTES);
    }
}

/* Between them, these make tuples of every width, and take both ways to invert. */
static void try_orders(trial *trial, trial_case wanted)
{
    static const u32 orders[] = {1, 2, 4, MAX_ORDER};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        wanted.settings.order = ST5_ORDER_SCHINDLER + orders[i];
        run_case(trial, wanted, orders[i] == 2 ? LONG_BLOCK_BYTES : SHORT_BLOCK_BYTES);
    }
}

static bool has_tried(const trial *trial, recipe wanted, recipe among)
{
    for (u32 i = 0; i < trial->recipe_count; i++)
        if (((trial->recipes[i] ^ wanted) & among) == 0)
            return true;
    return false;
}

static void try_if_new(trial *trial, trial_case wanted)
{
    encoding encoding;
    segment_header model;
    if (trial->recipe_count == MAX_RECIPES ||
        !set_up(trial, wanted, LONG_BLOCK_BYTES, &encoding, &model))
        return;
    if (holds_stages(&trial->tried, &model) &&
        has_tried(trial, model.recipe, stages_at(SORT_STEP)) &&
        has_tried(trial, model.recipe, STATIC_STAGE | ADAPTIVE_STAGE))
        return;
    trial->recipes[trial->recipe_count++] = model.recipe;
    run_case(trial, wanted, SHORT_BLOCK_BYTES);
    if (model.recipe & SCHINDLER_STAGE & ~trial->tried.stages)
        try_orders(trial, wanted);
    if (!holds_stages(&trial->tried, &model)) {
        trial->tried = joined_plan(trial->tried, plan_for(&model, trial->tried.decodes));
        run_case(trial, wanted, LONG_BLOCK_BYTES);
    }
    if (trial->recipe_count == 1)
        try_hints(trial, wanted);
}

static void try_settings(trial *trial, settings settings)
{
    try_if_new(trial, (trial_case){settings, true, ST5_MAX_BLOCK_SIZE});
    try_if_new(trial, (trial_case){settings, true, SHORT_BLOCK_BYTES});
    try_if_new(trial, (trial_case){settings, false, ST5_MAX_BLOCK_SIZE});
}

static void try_all_settings(trial *trial, const settings *own)
{
    try_settings(trial, *own);
    for (st5_filter filter = ST5_FILTER_AUTO; filter <= ST5_FILTER_NONE; filter++)
        for (u32 format = 0; format <= LATEST_FORMAT; format++)
            for (st5_coder coder = ST5_CODER_AUTO; coder <= ST5_CODER_ADAPTIVE; coder++)
                for (st5_order order = ST5_ORDER_AUTO; order <= ST5_ORDER_FULL; order++)
                    for (u32 level = ST5_MIN_LEVEL; level <= ST5_MAX_LEVEL; level++)
                        try_settings(trial, (settings){.level = level,
                                                       .format = format,
                                                       .order = order,
                                                       .coder = coder,
                                                       .filter = filter});
}

static program_verdict run_trial(const st5_context *context, const worker_plan *plan,
                                 failure *failure)
{
    const batch_plan built = plan_of_program(plan->batch);
    trial trial = {.test = {.decodes = built.decodes, .hashes = built.hashes},
                   .program = built,
                   .tried = {.decodes = built.decodes}};
    host_threads threads = {.cpus = 1};
    open_pool(&threads.pool);
    batch *batches[2] = {&trial.test.host, &trial.test.suspect};
    batches[0]->queue =
        create_host_queue(choose_host_program(context->allows_simd), &threads, failure);
    batches[1]->queue = create_device_queue(plan->device, plan->program, failure);
    if (batches[0]->queue && batches[1]->queue) {
        batches[0]->queue->is_cancelled = batches[1]->queue->is_cancelled = &context->is_cancelled;
        trial.verdict = IS_RIGHT;
        try_all_settings(&trial, &context->settings);
    }
    for (size_t i = 0; i < 2; i++) {
        if (batches[i]->queue && !queue_settle(batches[i]->queue, failure))
            trial.verdict = IS_UNTRIED;
        free_batch(batches[i]);
    }
    region_free(&trial.test.bytes);
    close_pool(&threads.pool);
    return trial.verdict;
}

bool check_program(const st5_context *context, const worker_plan *plan, failure *failure)
{
    const device_facts *facts = &plan->device->facts;
    _Atomic program_verdict *verdict = &((program *)plan->program)->verdict;
    if (facts->is_tested || *verdict == IS_RIGHT)
        return true;
    pthread_mutex_lock(&trial_lock);
    if (*verdict == IS_UNTRIED)
        *verdict = run_trial(context, plan, failure);
    const program_verdict found = *verdict;
    pthread_mutex_unlock(&trial_lock);
    if (found == IS_WRONG)
        record_failure(failure, ST5_ERROR_DEVICE, "%s gives wrong results under %s %s", facts->name,
                       facts->platform, facts->driver);
    return found == IS_RIGHT;
}

bool plan_trusted_device(const st5_context *context, device *device, const workload *work,
                         u64 budget, worker_plan *plan, failure *failure)
{
    return plan_device(context, device, work, budget, plan, failure) &&
           check_program(context, plan, failure);
}
