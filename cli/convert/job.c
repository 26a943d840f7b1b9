#include "cli/convert/job.h"

#include "cli/convert/compare.h"
#include "cli/convert/convert.h"
#include "cli/files/names.h"
#include "cli/files/shared_flush.h"
#include "cli/report/messages.h"
#include "os/flush.h"

/* Returns false, and says nothing. */
static bool leave_batch(job *job)
{
    job->must_run_alone = true;
    return false;
}

static bool check_name(const job *job)
{
    const input_file *input = &job->input;
    st5_info info;
    if (encodes(job->options) || !derives_names(job->options) || input->is_stdin ||
        has_suffix(job->options, input->name))
        return true;
    /* That it is not an archive at all is the more useful thing to say. */
    if (input->facts.kind == KIND_REGULAR &&
        st5_inspect_fd(job->context, input->descriptor, &info, sizeof info) == ST5_ERROR_FORMAT)
        return check_status(job, ST5_ERROR_FORMAT);
    say(input->name, "does not end in %s: use -o or -c", job->options->suffix);
    return false;
}

/* An interrupted run leaves inputs beside their outputs. Returns whether this is such an output,
 * which then needs only its flush. */
static bool adopt_output(job *job)
{
    const input_file *input = &job->input;
    const output_file *output = &job->output;
    if (!job->options->takes_many || job->options->recovers || job->options->forces ||
        !output->derived_name || !output->is_taken || output->entry.kind != KIND_REGULAR ||
        input->facts.kind != KIND_REGULAR || is_same_file(&output->entry, &input->facts))
        return false;
    const int found = open_for_reading(output->name, OPEN_NO_LINK);
    if (found < 0)
        return false;
    const bool is_done = encodes(job->options)
                             ? restores_to(job->context, found, input->descriptor, false)
                             : restores_to(job->context, input->descriptor, found, false);
    if (is_done && job->options->is_verbose)
        say(input->name, "its output is there already");
    if (is_done && (!input->is_to_be_removed || (flush_file(found) && flush_name(output->name)) ||
                    say_errno(output->name, "flush")))
        job->status = STATUS_OK;
    (void)close_file(found);
    return is_done;
}

static bool connect_output(job *job, bool shares_flush)
{
    output_file *output = &job->output;
    if (!check_name(job) || !find_output(output, &job->input, job->options))
        return false;
    /* A batch can neither compare files, nor write through to what may be shared. */
    if (!job->context && output->is_taken &&
        !(job->options->forces && output->entry.kind == KIND_REGULAR))
        return leave_batch(job);
    return !adopt_output(job) && open_output(output, &job->input, job->options, shares_flush);
}

static void end_job(job *job)
{
    if (job->status == STATUS_OK && job->input.is_to_be_removed && !remove_input(&job->input))
        job->status = STATUS_FAILED;
    end_output(&job->output);
}

bool open_job(job *job, const char *name, bool shares_flush)
{
    job->status = STATUS_FAILED;
    job->must_run_alone = false;
    job->output = (output_file){.name = "", .descriptor = ST5_DISCARD};
    if (!open_input(&job->input, name, job->options))
        return false;
    if (!writes(job->options) || connect_output(job, shares_flush))
        return true;
    close_input(&job->input);
    end_job(job);
    return false;
}

/* An archive must not mix two versions of its input. Where the input's size and times leave that
 * open, the archive is compared with it, if it can be read back. */
static bool check_changes(job *job)
{
    const input_file *input = &job->input;
    const change change = find_change(input);
    if (change == UNCHANGED && !input->had_writer)
        return true;
    if (change != OVERWRITTEN && !job->context)
        return leave_batch(job);
    const bool can_compare = job->output.temporary && !input->is_stdin && !job->options->is_raw;
    if (change == OVERWRITTEN ||
        (can_compare ? !restores_to(job->context, job->output.descriptor, input->descriptor, true)
                     : change == TOUCHED && !is_relabelled(input)))
        return refuse(input->name, "shrank, or was changed in place, while it was being read");
    /* remove_input() speaks for itself. */
    if (change != UNCHANGED && !input->is_to_be_removed)
        say_warning(input->name, "changed while it was being read");
    return true;
}

void close_job(job *job)
{
    /* An input that is an archive has checksums. */
    if (job->status != STATUS_FAILED && ((encodes(job->options) && !check_changes(job)) ||
                                         !close_output(&job->output, &job->input)))
        job->status = STATUS_FAILED;
    close_input(&job->input);
    if (job->status == STATUS_FAILED || !job->output.awaits_flush)
        end_job(job);
}

/* Flushes for those that await it. If that fails, their inputs stay and their new outputs go, as a
 * later run would take those for finished. An input that was named twice may be gone already. */
static void flush_jobs(job *jobs, size_t count)
{
    for (job *job = jobs; job < jobs + count; job++) {
        if (!job->output.awaits_flush)
            continue;
        /* One success serves all. A failure comes again for each, at no cost. */
        if (run_shared_flush())
            return;
        (void)say_errno(job->output.name, "flush");
        if (!job->output.temporary && !job->output.is_taken &&
            describe_path(job->input.name, true, &(file_facts){0}))
            (void)remove_file(job->output.name);
        job->status = STATUS_FAILED;
        end_job(job);
    }
}

void commit_jobs(job *jobs, size_t count)
{
    bool has_new_names = false;
    flush_jobs(jobs, count);
    for (job *job = jobs; job < jobs + count; job++) {
        if (!job->output.temporary)
            continue;
        has_new_names = true;
        if (!replace_with_output(&job->output)) {
            job->status = STATUS_FAILED;
            end_job(job);
        }
    }
    if (has_new_names && jobs->options->removes_input)
        flush_jobs(jobs, count);
    for (job *job = jobs; job < jobs + count; job++)
        if (job->output.awaits_flush)
            end_job(job);
}

exit_status run_job(st5_context *context, const options *options, const char *name)
{
    job job = {.context = context, .options = options};
    if (open_job(&job, name, false)) {
        job.status = convert(&job);
        close_job(&job);
    }
    return job.status;
}
