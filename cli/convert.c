#include "convert.h"

#include "compare.h"
#include "messages.h"
#include "pass_through.h"
#include "progress.h"
#include "raw.h"
#include "stream.h"
#include "verify.h"

#include <inttypes.h>
#include <string.h>

static void say_loss(void *user, uint64_t offset, uint64_t length)
{
    const conversion *job = user;
    if (length)
        say(job->input.name, "lost %" PRIu64 " bytes at offset %" PRIu64 ", filled with zeros",
            length, offset);
    else
        say(job->input.name, "an unknown amount may be missing at offset %" PRIu64, offset);
}

static st5_status call_library(conversion *job)
{
    const options *options = job->options;
    const int in = job->input.descriptor;
    const int out = job->output.descriptor;
    /* Whatever is on stdout must be a prefix, even after a kill. */
    (void)st5_set_option(job->context, ST5_OPTION_WRITE_AHEAD, !job->output.is_borrowed);
    if (options->command == COMMAND_TRANSFORM)
        return st5_transform_fd(job->context, in, out);
    if (options->command == COMMAND_COMPRESS)
        return st5_compress_fd(job->context, in, out);
    if (options->recovers)
        return st5_recover_fd(job->context, in, out, say_loss, job);
    if (options->has_range)
        return st5_decompress_range_fd(job->context, in, options->range_offset,
                                       options->range_length, out);
    return st5_decompress_fd(job->context, in, out);
}

static bool passes_plain_files(const options *options)
{
    return options->command == COMMAND_DECOMPRESS && options->to_stdout && options->forces &&
           !options->has_range && !options->recovers;
}

static exit_status convert_frames(conversion *job)
{
    if (job->options->verifies)
        return encode_and_verify(job) ? STATUS_OK : STATUS_FAILED;
    if (job->options->flush_milliseconds && !S_ISREG(job->input.facts.st_mode))
        return convert_as_stream(job, &(stream_plan){0}) ? STATUS_OK : STATUS_FAILED;
    if (passes_plain_files(job->options))
        return restore_or_copy(job) ? STATUS_OK : STATUS_FAILED;
    const st5_status status = call_library(job);
    if (status == ST5_ERROR_LIMIT && strstr(st5_error_detail(job->context), "limit on zeros")) {
        say(job->input.name, "%s: --max-zeros raises it", st5_error_detail(job->context));
        return STATUS_FAILED;
    }
    if (!check_status(job, status))
        return status == ST5_ERROR_DATA_LOST ? STATUS_RECOVERED : STATUS_FAILED;
    const bool needs_proof = job->input.is_to_be_removed && st5_used_untested_driver(job->context);
    return !needs_proof || verify_files(job) ? STATUS_OK : STATUS_FAILED;
}

static exit_status convert_with_progress(conversion *job)
{
    const options *options = job->options;
    const bool has_total = S_ISREG(job->input.facts.st_mode) && !options->has_range;
    progress progress = start_progress(options, has_total ? (uint64_t)job->input.facts.st_size : 0);
    st5_set_progress(job->context, show_progress, &progress);
    const exit_status status = convert_frames(job);
    st5_set_progress(job->context, NULL, NULL);
    erase_status_line();
    if (status == STATUS_OK && options->is_verbose)
        say_summary(job->input.name, &progress);
    return status;
}

/* The output must not mix two versions of the input. Where the input's size and times leave that
 * open, the output is compared with it, if it can be read back. */
static bool check_changes(const conversion *job)
{
    const input_file *input = &job->input;
    const bool is_changed = has_changed(input);
    if (!is_changed && !input->had_writer)
        return true;
    const bool can_compare = job->output.temporary && !input->is_stdin && !job->options->is_raw;
    if (was_overwritten(input) ||
        (can_compare ? !restores_to(job->context, job->output.descriptor, input->descriptor, true)
                     : is_changed && !has_grown(input)))
        return refuse(input->name, "was changed in place while it was being read");
    /* remove_input() speaks for itself. */
    if (is_changed && !input->is_to_be_removed)
        say_warning(input->name, "changed while it was being read");
    return true;
}

exit_status convert(conversion *job)
{
    const exit_status status = !job->options->is_raw ? convert_with_progress(job)
                               : convert_raw(job)    ? STATUS_OK
                                                     : STATUS_FAILED;
    /* An archive has checksums. */
    return status == STATUS_OK && encodes(job->options) && !check_changes(job) ? STATUS_FAILED
                                                                               : status;
}
