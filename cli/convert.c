#include "convert.h"

#include "messages.h"

#include <inttypes.h>

bool check_status(const conversion *job, st5_status status)
{
    if (status == ST5_ERROR_WRITE)
        return say_errno(job->output.name, "write");
    if (status != ST5_OK)
        say(job->input.name, "%s", st5_error_detail(job->context));
    return status == ST5_OK;
}

bool check_restored(const conversion *job, bool matches)
{
    if (!matches)
        say(job->input.name, "verification failed: the output does not restore the input");
    return matches;
}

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

exit_status convert(conversion *job)
{
    const options *options = job->options;
    if (options->is_raw)
        return convert_raw(job) ? STATUS_OK : STATUS_FAILED;
    const bool has_total = S_ISREG(job->input.facts.st_mode) && !options->has_range;
    progress progress = start_progress(!options->is_quiet, !encodes(options),
                                       has_total ? (uint64_t)job->input.facts.st_size : 0);
    st5_set_progress(job->context, show_progress, &progress);
    st5_status status = ST5_OK;
    bool ok;
    if (options->verifies && encodes(options)) {
        ok = encode_and_verify(job);
    } else {
        status = call_library(job);
        ok = check_status(job, status);
    }
    st5_set_progress(job->context, NULL, NULL);
    erase_progress();
    if (ok && options->is_verbose)
        say_summary(job->input.name, &progress);
    return ok ? STATUS_OK : status == ST5_ERROR_DATA_LOST ? STATUS_RECOVERED : STATUS_FAILED;
}
