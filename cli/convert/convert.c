#include "cli/convert/convert.h"

#include "cli/commands/list.h"
#include "cli/report/messages.h"
#include "cli/report/progress.h"
#include "os/process.h"

#include <inttypes.h>

#define LONG_STREAM_BYTES (4 * MIB)

void prepare_call(st5_context *context, const options *options, bool owns_output, bool removes)
{
    /* Anything else may have other writers, and must hold a prefix even after a kill. */
    (void)st5_set_option(context, ST5_OPTION_WRITE_AHEAD, owns_output);
    (void)st5_set_option(context, ST5_OPTION_VERIFY,
                         options->verifies ? ST5_VERIFY_ALWAYS
                         : removes         ? ST5_VERIFY_UNTESTED
                                           : ST5_VERIFY_NEVER);
}

bool check_outcome(const job *job, st5_status status, const char *detail)
{
    if (status == ST5_ERROR_WRITE)
        return say_errno(job->output.name, "write");
    if (status == ST5_ERROR_LIMIT && job->options->recovers)
        say(job->input.name, "%s (see --max-zeros, --max-output and --memory)", detail);
    else if (status != ST5_OK)
        say(job->input.name, "%s", detail);
    return status == ST5_OK;
}

bool check_status(const job *job, st5_status status)
{
    return check_outcome(job, status, st5_error_detail(job->context));
}

static void say_loss(void *user, uint64_t offset, uint64_t length)
{
    const char *name = ((const job *)user)->input.name;
    if (length)
        say(name, "lost %" PRIu64 " bytes at offset %" PRIu64 ", filled with zeros", length,
            offset);
    else
        say(name, "an unknown amount may be missing at offset %" PRIu64, offset);
}

static st5_status call_library(job *job)
{
    const options *options = job->options;
    const int in = job->input.descriptor;
    const int out = job->output.descriptor;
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

static exit_status convert_frames(job *job)
{
    const options *options = job->options;
    if (encodes(options) && options->flush_milliseconds.value &&
        job->input.facts.kind != KIND_REGULAR)
        return status_of(convert_stream(job, NULL, 0));
    if (options->command == COMMAND_DECOMPRESS && options->to_stdout && options->forces &&
        !options->has_range && !options->recovers)
        return status_of(restore_or_copy(job));
    const st5_status status = call_library(job);
    const bool ok = check_status(job, status);
    return status == ST5_ERROR_DATA_LOST ? STATUS_RECOVERED : status_of(ok);
}

/* All of a user's pipes share one quota, so these grow only once their stream proves long. */
static int watch_stream(void *user, uint64_t read, uint64_t written)
{
    const progress *before = user;
    if (before->read < LONG_STREAM_BYTES && read >= LONG_STREAM_BYTES)
        grow_pipe(STANDARD_INPUT);
    if (before->written < LONG_STREAM_BYTES && written >= LONG_STREAM_BYTES)
        grow_pipe(STANDARD_OUTPUT);
    return show_progress(user, read, written);
}

exit_status convert(job *job)
{
    const options *options = job->options;
    if (options->command == COMMAND_LIST)
        return status_of(list_archive(job));
    prepare_call(job->context, options, job->output.temporary, job->input.is_to_be_removed);
    if (options->is_raw)
        return status_of(convert_raw(job));
    const bool has_total = job->input.facts.kind == KIND_REGULAR && !options->has_range;
    progress progress = start_progress(options, has_total ? job->input.facts.size : 0);
    st5_set_progress(job->context, watch_stream, &progress);
    const exit_status status = convert_frames(job);
    st5_set_progress(job->context, NULL, NULL);
    draw_status_line("");
    if (status == STATUS_OK && options->is_verbose)
        say_summary(job->input.name, &progress);
    return status;
}
