#include "one_file.h"

#include "compare.h"
#include "convert.h"
#include "listing.h"
#include "messages.h"
#include "names.h"
#include "os/flush.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void refuse_name(const conversion *job)
{
    st5_info info;
    if (encodes(job->options)) {
        errno = ENAMETOOLONG;
        (void)say_errno(job->input.name, "name its output");
    } else if (S_ISREG(job->input.facts.st_mode) &&
               st5_inspect_fd(job->context, job->input.descriptor, &info, sizeof info) ==
                   ST5_ERROR_FORMAT) {
        /* That it is not an archive at all is the more useful thing to say. */
        (void)check_status(job, ST5_ERROR_FORMAT);
    } else {
        say(job->input.name, "does not end in %s: use -o or -c", suffix_of(job->options));
    }
}

/* A range or a bare block goes to stdout: under the usual name it would pass for something else. */
static const char *name_output(const conversion *job, char derived[PATH_MAX])
{
    const options *options = job->options;
    if (options->output_name)
        return options->output_name;
    if (job->input.is_stdin || options->to_stdout || options->is_raw || options->has_range)
        return "-";
    if (derive_name(options, job->input.name, derived))
        return derived;
    refuse_name(job);
    return NULL;
}

/* An interrupted run leaves inputs beside their outputs. Returns such an output, open, or -1. */
static int find_finished_output(const conversion *job, const char *name)
{
    const options *options = job->options;
    const input_file *input = &job->input;
    struct stat facts;
    if (!options->takes_many || options->forces || options->recovers || strcmp(name, "-") == 0 ||
        !S_ISREG(input->facts.st_mode) || lstat(name, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        is_same_file(&facts, &input->facts))
        return -1;
    const int output = open(name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (output < 0)
        return -1;
    if (encodes(options) ? restores_to(job->context, output, input->descriptor, false)
                         : restores_to(job->context, input->descriptor, output, false))
        return output;
    (void)close(output);
    (void)lseek(input->descriptor, 0, SEEK_SET);
    return -1;
}

static bool accept_finished_output(const conversion *job, const char *name, int output)
{
    if (job->options->is_verbose)
        say(job->input.name, "its output is there already");
    const bool ok = !job->input.is_to_be_removed ||
                    (((flush_file(output) && flush_name(name)) || say_errno(name, "sync")) &&
                     remove_input(&job->input));
    (void)close(output);
    return ok;
}

static exit_status write_output(conversion *job)
{
    char derived[PATH_MAX];
    const char *name = name_output(job, derived);
    const int finished = name ? find_finished_output(job, name) : -1;
    if (finished >= 0)
        return accept_finished_output(job, name, finished) ? STATUS_OK : STATUS_FAILED;
    if (!name || !open_output(&job->output, name, &job->input, job->options))
        return STATUS_FAILED;
    const exit_status status = convert(job);
    if (status == STATUS_FAILED)
        abandon_output(&job->output);
    else if (!commit_output(&job->output, &job->input, job->options) ||
             (status == STATUS_OK && job->input.is_to_be_removed && !remove_input(&job->input)))
        return STATUS_FAILED;
    return status;
}

exit_status process_file(st5_context *context, const options *options, const char *name)
{
    conversion job = {context, options, .output = {.name = "", .descriptor = ST5_DISCARD}};
    if (!open_input(&job.input, name, options))
        return STATUS_FAILED;
    exit_status status = STATUS_FAILED;
    if (!encodes(options) && !options->forces && isatty(job.input.descriptor))
        say(job.input.name, "is a terminal: name a file (see %s --help)", program_name());
    else if (options->command == COMMAND_LIST)
        status = list_archive(&job) ? STATUS_OK : STATUS_FAILED;
    else if (options->command == COMMAND_TEST)
        status = convert(&job);
    else
        status = write_output(&job);
    close_input(&job.input);
    return status;
}
