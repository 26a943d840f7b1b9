#include "stream.h"

#include "io.h"
#include "messages.h"
#include "progress.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define PIECE_BYTES MIB

typedef struct stream {
    const conversion *job;
    const stream_plan *plan;
    int alarm; /* readable once the output has failed, so that a silent input hides no error */
    bool was_stopped; /* by the observer of the output */
    char *piece;
    double flush_time; /* of the input that waits, or 0 */
} stream;

static int deliver(void *user, const void *bytes, size_t size)
{
    stream *state = user;
    const stream_plan *plan = state->plan;
    if (write_fully(state->job->output.descriptor, bytes, size)) {
        state->was_stopped = plan->see_output && !plan->see_output(plan->user, bytes, size);
        if (!state->was_stopped)
            return 0;
    }
    const int error = errno;
    (void)eventfd_write(state->alarm, 1);
    errno = error;
    return 1;
}

/* For poll(). */
static int milliseconds_to_flush(const stream *state)
{
    const double left = state->flush_time - seconds_now();
    return state->flush_time == 0 ? -1 : left > 0 ? (int)(1000 * left) : 0;
}

/* 0 at the end of the input, or once the output has failed. */
static ssize_t read_piece(stream *state)
{
    struct pollfd events[] = {{state->job->input.descriptor, POLLIN, 0}, {state->alarm, POLLIN, 0}};
    const uint64_t timeout = state->job->options->flush_milliseconds;
    for (;;) {
        ssize_t got = poll(events, COUNT_OF(events), milliseconds_to_flush(state));
        if (got == 0) {
            state->flush_time = 0;
            if (st5_stream_flush(state->job->context) == ST5_OK)
                continue;
        }
        if (got > 0)
            got = events[1].revents ? 0 : read(events[0].fd, state->piece, PIECE_BYTES);
        if (timeout && state->flush_time == 0)
            state->flush_time = seconds_now() + (double)timeout / 1000;
        if (got >= 0 || (errno != EINTR && errno != EAGAIN))
            return got;
    }
}

/* A file in /sys also ends before its stated size, but it does not change. */
static bool has_shrunk(const input_file *input)
{
    return has_changed(input) && lseek(input->descriptor, 0, SEEK_CUR) < input->facts.st_size;
}

static bool feed(stream *state)
{
    const conversion *job = state->job;
    const stream_plan *plan = state->plan;
    st5_status status = st5_stream_write(job->context, plan->head, plan->head_size);
    for (ssize_t got; status == ST5_OK && (got = read_piece(state)) != 0;) {
        if (got < 0)
            return say_errno(job->input.name, "read");
        if (plan->see_input && !plan->see_input(plan->user, state->piece, (size_t)got))
            return false;
        status = st5_stream_write(job->context, state->piece, (size_t)got);
    }
    /* Before the stream ends, so that what went to stdout does not pass for a whole archive. */
    if (status == ST5_OK && eventfd_read(state->alarm, &(eventfd_t){0}) != 0 &&
        has_shrunk(&job->input))
        return refuse(job->input.name, "the file shrank while it was being read");
    status = st5_stream_end(job->context);
    return !state->was_stopped && check_status(job, status);
}

bool convert_as_stream(const conversion *job, const stream_plan *plan)
{
    stream state = {.job = job,
                    .plan = plan,
                    .alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                    .piece = malloc(PIECE_BYTES)};
    const bool ok =
        (state.alarm >= 0 && state.piece)
            ? check_status(job, st5_stream_begin(job->context, operation_of(job->options), deliver,
                                                 &state)) &&
                  feed(&state)
            : say_errno(job->input.name, "read");
    st5_stream_abort(job->context);
    if (state.alarm >= 0)
        (void)close(state.alarm);
    free(state.piece);
    return ok;
}
