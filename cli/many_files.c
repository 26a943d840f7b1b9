#include "many_files.h"

#include "group.h"
#include "messages.h"
#include "one_file.h"
#include "os/limits.h"
#include "parallel.h"
#include "progress.h"
#include "settings.h"
#include "temporary.h"
#include "walk.h"

#include <sched.h>
#include <unistd.h>

#define GROUPS 4 /* being read, converted, written, and flushed */
#define LARGEST_GROUP_BYTES (64 * MIB)
/* With less, the threads of the groups would take what a file needs. */
#define LEAST_ADDRESS_SPACE (256 * MIB)
#define GROUP_BYTES_PER_FILE 8192

_Static_assert(GROUPS *MAX_LOOP_THREADS <= MAX_TEMPORARIES, "each thread may be writing a file");

typedef struct slot {
    group group;
    pthread_t thread;
    bool is_running;
} slot;

typedef struct pipeline {
    group_plan plan;
    bool uses_groups;
    bool has_halved_memory; /* the context's share of --memory, while groups hold buffers */
    slot slots[GROUPS];
    unsigned filling; /* the slot that takes new files; the oldest comes after it */
    progress progress;
    exit_status status;
} pipeline;

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static unsigned file_threads(const options *options)
{
    cpu_set_t cpus;
    uint64_t threads = options->settings[ST5_OPTION_THREADS].value;
    if (!threads)
        threads = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint64_t)CPU_COUNT(&cpus)
                                                                : MAX_LOOP_THREADS;
    /* Each has one file open, and so has each group's flush. */
    const uint64_t descriptors = (uint64_t)sysconf(_SC_OPEN_MAX) / GROUPS / 4 + 1;
    return (unsigned)smaller(smaller(threads, descriptors), MAX_LOOP_THREADS);
}

/* The library gets half of the memory, a verifier a quarter, and the groups the rest. Each group
 * holds its inputs and their outputs, and one at a time their decoded copies. */
static void plan_groups(group_plan *plan)
{
    const options *options = plan->options;
    const uint64_t memory = st5_memory_budget(plan->context);
    plan->bytes = smaller(memory / 4 / (GROUPS * 5 / 2 + 1), LARGEST_GROUP_BYTES);
    plan->files = plan->bytes / GROUP_BYTES_PER_FILE + 1;
    plan->threads = file_threads(options);
    plan->verifier_memory = memory / 4;
}

static void wait_for(slot *slot)
{
    if (slot->is_running)
        pthread_join(slot->thread, NULL);
    slot->is_running = false;
}

/* With the context and all of the memory to itself. */
static void process_alone(pipeline *pipeline, const char *name)
{
    const group_plan *plan = &pipeline->plan;
    for (unsigned i = 0; i < GROUPS; i++) {
        wait_for(&pipeline->slots[i]);
        free_buffers(&pipeline->slots[i].group);
    }
    if (pipeline->has_halved_memory)
        limit_context(plan->context, plan->options, memory_limit(plan->options));
    pipeline->has_halved_memory = false;
    pipeline->status =
        worse_status(pipeline->status, process_file(plan->context, plan->options, name));
}

static void retire(pipeline *pipeline, slot *slot)
{
    group *group = &slot->group;
    wait_for(slot);
    for (size_t i = 0; i < group->count; i++) {
        if (group->members[i].state == MEMBER_LEFT)
            process_alone(pipeline, group->members[i].input.name);
        else if (group->members[i].state != MEMBER_DONE)
            pipeline->status = STATUS_FAILED;
    }
    if (group->bytes_read)
        (void)show_progress(&pipeline->progress, pipeline->progress.read + group->bytes_read,
                            pipeline->progress.written + group->bytes_written);
    empty_group(group);
}

static void *run_slot(void *user)
{
    run_group(&((slot *)user)->group);
    return NULL;
}

/* Starts the group that was filling, and retires the oldest to fill that. */
static void advance(pipeline *pipeline)
{
    const group_plan *plan = &pipeline->plan;
    slot *slot = &pipeline->slots[pipeline->filling];
    /* A file with no company is left for process_alone(). */
    if (slot->group.count > 1) {
        if (!pipeline->has_halved_memory)
            limit_context(plan->context, plan->options, memory_limit(plan->options) / 2);
        pipeline->has_halved_memory = true;
        slot->is_running = pthread_create(&slot->thread, NULL, run_slot, slot) == 0;
        if (!slot->is_running)
            run_group(&slot->group);
    }
    pipeline->filling = (pipeline->filling + 1) % GROUPS;
    retire(pipeline, &pipeline->slots[pipeline->filling]);
}

static void drain(pipeline *pipeline)
{
    for (unsigned i = 0; i < GROUPS; i++)
        advance(pipeline);
}

static bool add_to_group(pipeline *pipeline, const char *name, const struct stat *facts)
{
    return add_member(&pipeline->slots[pipeline->filling].group, name, facts);
}

/* A file that suits no group waits for all before it, as it may be the output of one. */
static void take_input(void *user, const char *name, const struct stat *facts)
{
    pipeline *pipeline = user;
    if (pipeline->uses_groups && suits_group(&pipeline->plan, name, facts)) {
        if (add_to_group(pipeline, name, facts))
            return;
        advance(pipeline);
        if (add_to_group(pipeline, name, facts))
            return;
    }
    drain(pipeline);
    process_alone(pipeline, name);
}

exit_status process_inputs(st5_context *context, const options *options)
{
    const bool writes_files = options->command <= COMMAND_DECOMPRESS && !options->to_stdout;
    pipeline pipeline = {
        .plan = {.options = options, .lock = PTHREAD_MUTEX_INITIALIZER, .context = context},
        .uses_groups = options->takes_many && !options->has_range && !options->recovers &&
                       !options->takes_one_frame && free_address_space(0) >= LEAST_ADDRESS_SPACE &&
                       (writes_files || options->command == COMMAND_TEST),
        .progress = start_progress(options, 0)};
    plan_groups(&pipeline.plan);
    for (unsigned i = 0; i < GROUPS; i++)
        pipeline.slots[i].group.plan = &pipeline.plan;
    const bool found_all = walk_inputs(options, take_input, &pipeline);
    drain(&pipeline);
    erase_status_line();
    for (unsigned i = 0; i < GROUPS; i++)
        free_group(&pipeline.slots[i].group);
    return found_all ? pipeline.status : STATUS_FAILED;
}
