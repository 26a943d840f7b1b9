/* The two cases in which the command reads the input itself. */
#include "cli/convert/convert.h"
#include "cli/files/io.h"
#include "cli/report/messages.h"
#include "os/clock.h"
#include "os/descriptor.h"

#include <limits.h>
#include <string.h>

#define PAUSE_MILLISECONDS 50 /* after which a decoder gives all that it can */

/* Only the main thread comes here. */
static char in[MIB / 4];

/* Whether the input pauses for so long that what came `since` then must be flushed. */
static bool pauses(const job *job, double since)
{
    const double left = encodes(job->options) ? (double)job->options->flush_milliseconds.value -
                                                    1000 * (seconds_now() - since)
                                              : PAUSE_MILLISECONDS;
    return left < INT_MAX &&
           !wait_for_descriptor(job->input.descriptor, false, left > 0 ? (int)left : 0);
}

static bool feed_stream(const job *job, st5_buffers buffers)
{
    double since = 0; /* the first byte that is not flushed, or 0 */
    for (st5_action action = ST5_RUN;;) {
        const st5_status status = st5_stream_code(job->context, &buffers, action);
        if (status != ST5_OK || buffers.state == ST5_ENDED)
            return check_status(job, status);
        if (since > 0 && pauses(job, since)) {
            action = ST5_FLUSH;
            since = 0;
            continue;
        }
        const int64_t got = read_some(job->input.descriptor, in, sizeof in);
        if (got < 0)
            return say_errno(job->input.name, "read");
        buffers = (st5_buffers){.in = in, .in_size = (size_t)got};
        action = got > 0 ? ST5_RUN : ST5_FINISH;
        since = since > 0 ? since : seconds_now();
    }
}

static int write_output(void *descriptor, const void *bytes, size_t size)
{
    return !write_fully(*(const int *)descriptor, bytes, size);
}

bool convert_stream(const job *job, const char *head, size_t head_size)
{
    int out = job->output.descriptor;
    const bool ok = check_status(job, st5_stream_begin(job->context, operation_of(job->options),
                                                       write_output, &out)) &&
                    feed_stream(job, (st5_buffers){.in = head, .in_size = head_size});
    st5_stream_abort(job->context);
    return ok;
}

/* `in` holds the first `got` bytes. */
static bool copy_plain(const job *job, int64_t got)
{
    const setting *limit = &job->options->settings[ST5_OPTION_MAX_OUTPUT];
    for (uint64_t total = 0; got > 0; got = read_some(job->input.descriptor, in, sizeof in)) {
        total += (uint64_t)got;
        if (limit->source && total > limit->value)
            return refuse(job->input.name, "is larger than --max-output");
        if (!write_fully(job->output.descriptor, in, (size_t)got))
            return say_errno(job->output.name, "write");
    }
    return got == 0 || say_errno(job->input.name, "read");
}

bool restore_or_copy(const job *job)
{
    const int descriptor = job->input.descriptor;
    descriptor_facts facts;
    if (describe_descriptor(descriptor, &facts) && facts.can_seek &&
        has_archive_tag(descriptor, facts.position))
        return check_status(job,
                            st5_decompress_fd(job->context, descriptor, job->output.descriptor));
    const int64_t got = read_fully(descriptor, in, ARCHIVE_TAG_BYTES);
    return got == ARCHIVE_TAG_BYTES && memcmp(in, ARCHIVE_TAG, ARCHIVE_TAG_BYTES) == 0
               ? convert_stream(job, in, ARCHIVE_TAG_BYTES)
               : copy_plain(job, got);
}
