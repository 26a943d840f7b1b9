#include "cli/convert/batches.h"

#include "cli/convert/convert.h"
#include "cli/files/names.h"
#include "cli/files/walk.h"
#include "cli/report/messages.h"
#include "cli/report/progress.h"
#include "os/process.h"
#include "os/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Inputs go only after their batch, so these bound the extra room that a run takes on disk. */
#define BATCH_FILES 32768
#define BATCH_CONTENT_BYTES (256 * MIB)
#define BATCH_ARCHIVE_BYTES (64 * MIB)
/* A GPU idles at each end of a batch, so the later ones are longer where memory allows. */
#define FIRST_BATCH_FILES 4096
#define BUDGET_FOR_LONG_BATCHES (1024 * MIB)
#define NAME_BYTES_PER_FILE 128
/* The library opens up to 4,096 items, for a quarter of the limit. */
#define DESCRIPTORS (4 * 4096)
/* A shared flush also waits for what other programs wrote, which a few files do not repay. */
#define FEWEST_TO_SHARE_FLUSH 16
#define BATCHES 3
#define JOBS_TO_A_COMMIT 1024 /* each has a thread, as removing is slow beside a GPU */

typedef struct batch {
    size_t count;
    uint64_t bytes;
    size_t name_bytes;
    pthread_t committers[BATCH_FILES / JOBS_TO_A_COMMIT];
    size_t committer_count;
    atomic_size_t committed; /* jobs that some commit has taken */
    job *jobs;               /* one allocation, with the next two */
    uint64_t *sizes;
    char *names;
} batch;

typedef struct run {
    st5_context *context;
    const options *options;
    size_t most_files; /* that a batch has room for */
    batch *filling;    /* NULL if this command has no batches */
    batch *converting; /* the one before it */
    batch *committing; /* and the one before that */
    pthread_t thread;  /* which has the context, `converting` and `progress` until it is joined */
    bool has_thread;
    progress progress;
    exit_status status;
} run;

static void note_status(run *run, exit_status status)
{
    if (status != STATUS_OK && run->status != STATUS_FAILED)
        run->status = status;
}

static int open_item(void *user, size_t number, int *in, int *out)
{
    batch *batch = user;
    job *job = &batch->jobs[number];
    const bool has_work = open_job(job, job->input.name, batch->count >= FEWEST_TO_SHARE_FLUSH);
    *in = job->input.descriptor;
    *out = job->output.descriptor;
    return !has_work;
}

static void finish_item(void *user, size_t number, const st5_outcome *outcome)
{
    job *job = &((batch *)user)->jobs[number];
    errno = outcome->error_number;
    /* Alone, it has all of the memory. */
    job->must_run_alone = outcome->status == ST5_ERROR_MEMORY;
    job->status =
        status_of(!job->must_run_alone && check_outcome(job, outcome->status, outcome->detail));
    close_job(job);
    if (job->status == STATUS_OK && job->options->is_verbose)
        say_sizes(job->input.name, job->options, outcome->bytes_read, outcome->bytes_written);
}

static void *run_commit(void *user)
{
    batch *batch = user;
    const size_t first = atomic_fetch_add(&batch->committed, JOBS_TO_A_COMMIT);
    const size_t left = batch->count - first;
    commit_jobs(batch->jobs + first, left < JOBS_TO_A_COMMIT ? left : JOBS_TO_A_COMMIT);
    return NULL;
}

/* They wait for the disk while the next batch is converted. */
static void start_commits(batch *batch)
{
    for (size_t i = 0; i < batch->count; i += JOBS_TO_A_COMMIT)
        if (batch->count >= FEWEST_TO_SHARE_FLUSH &&
            start_thread(&batch->committers[batch->committer_count], run_commit, batch))
            batch->committer_count++;
        else
            (void)run_commit(batch);
}

/* Waits for its commits, runs the jobs that it left, and empties it. */
static void end_batch(run *run, batch *batch)
{
    while (batch->committer_count > 0)
        pthread_join(batch->committers[--batch->committer_count], NULL);
    for (const job *job = batch->jobs; job < batch->jobs + batch->count; job++)
        note_status(run, job->must_run_alone ? run_job(run->context, run->options, job->input.name)
                                             : job->status);
    batch->committed = batch->count = batch->bytes = batch->name_bytes = 0;
}

/* A job that the library does not come to, or that has no company, is left to run alone. */
static void *convert_batch(void *user)
{
    run *run = user;
    batch *batch = run->converting;
    if (batch->count > 1) {
        prepare_call(run->context, run->options, true, run->options->removes_input);
        st5_set_progress(run->context, show_progress, &run->progress);
        (void)st5_batch_fd(run->context, operation_of(run->options), batch->count, batch->sizes,
                           open_item, finish_item, batch);
        st5_set_progress(run->context, NULL, NULL);
        continue_progress(&run->progress);
    }
    start_commits(batch);
    return NULL;
}

/* Moves each batch on by a step. A thread converts the full one if the walk has more to do. */
static void advance_batches(run *run, bool walks_on)
{
    if (run->has_thread)
        pthread_join(run->thread, NULL);
    batch *oldest = run->committing;
    end_batch(run, oldest);
    run->committing = run->converting;
    run->converting = run->filling;
    run->filling = oldest;
    run->has_thread =
        walks_on && run->converting->count > 1 && start_thread(&run->thread, convert_batch, run);
    if (!run->has_thread)
        (void)convert_batch(run);
}

static void drain(run *run)
{
    for (int i = 0; run->filling && i < BATCHES; i++)
        advance_batches(run, false);
}

/* Jobs in a batch run in any order, so none may read what another could write or change. */
static bool suits_batch(const options *options, const char *name, const file_facts *facts)
{
    const size_t length = strlen(name);
    const size_t suffix = suffix_length(options, name, length);
    if (!facts || facts->kind != KIND_REGULAR ||
        (options->removes_input && (facts->links > 1 || facts->has_special_mode)))
        return false;
    return encodes(options)
               ? !suffix
               : !writes(options) || (suffix && !suffix_length(options, name, length - suffix));
}

static void take_input(void *user, const char *name, const file_facts *facts)
{
    run *run = user;
    const options *options = run->options;
    if (!run->filling || !suits_batch(options, name, facts)) {
        drain(run); /* as it may be the output of a job before it */
        note_status(run, run_job(run->context, options, name));
        return;
    }
    const size_t name_size = strlen(name) + 1;
    const uint64_t most = encodes(options) ? BATCH_CONTENT_BYTES : BATCH_ARCHIVE_BYTES;
    const size_t most_files = run->converting->count ? run->most_files : FIRST_BATCH_FILES;
    if (run->filling->count == most_files || run->filling->bytes + facts->size > most ||
        run->filling->name_bytes + name_size > most_files * NAME_BYTES_PER_FILE)
        advance_batches(run, true);
    batch *batch = run->filling;
    name = memcpy(batch->names + batch->name_bytes, name, name_size);
    batch->jobs[batch->count] = (job){
        .options = options, .input = {.name = name, .is_plain = true}, .must_run_alone = true};
    batch->sizes[batch->count++] = facts->size;
    batch->bytes += facts->size;
    batch->name_bytes += name_size;
}

static bool make_batch(batch *batch, size_t files)
{
    batch->jobs = calloc(files, sizeof(job) + sizeof(uint64_t) + NAME_BYTES_PER_FILE);
    if (!batch->jobs)
        return false;
    batch->sizes = (uint64_t *)(batch->jobs + files);
    batch->names = (char *)(batch->sizes + files);
    return true;
}

exit_status run_jobs(st5_context *context, const options *options)
{
    bool has_batches = options->takes_many && !options->has_range && !options->recovers &&
                       !options->takes_one_frame &&
                       (derives_names(options) || options->command == COMMAND_TEST);
    batch batches[BATCHES] = {0};
    run run = {.context = context, .options = options, .progress = start_progress(options, 0)};
    run.most_files =
        st5_memory_budget(context) >= BUDGET_FOR_LONG_BATCHES ? BATCH_FILES : FIRST_BATCH_FILES;
    for (int i = 0; has_batches && i < BATCHES; i++)
        has_batches = make_batch(&batches[i], run.most_files);
    if (has_batches) {
        run.filling = &batches[0];
        run.converting = &batches[1];
        run.committing = &batches[2];
        allow_descriptors(DESCRIPTORS);
    }
    note_status(&run, status_of(walk_inputs(options, take_input, &run)));
    drain(&run);
    draw_status_line("");
    for (int i = 0; i < BATCHES; i++)
        free(batches[i].jobs);
    return run.status;
}
