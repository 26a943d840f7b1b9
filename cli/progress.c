#include "progress.h"

#include "messages.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define REDRAW_SECONDS 0.2
#define LONG_STREAM_BYTES (4 * MIB)

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

progress start_progress(const options *options, uint64_t total)
{
    return (progress){.is_shown = !options->quietness && isatty(STDERR_FILENO),
                      .decodes = !encodes(options),
                      .total = total,
                      .started = seconds_now()};
}

static double content_megabytes(const progress *state)
{
    return (double)(state->decodes ? state->written : state->read) / 1e6;
}

static double archive_percent(const progress *state)
{
    const double archive = (double)(state->decodes ? state->read : state->written) / 1e6;
    return content_megabytes(state) > 0 ? 100 * archive / content_megabytes(state) : 100;
}

/* A larger pipe takes fewer turns with its other end, but all of a user's pipes share one quota. */
static void grow_pipe(int descriptor, uint64_t before, uint64_t now)
{
    if (before < LONG_STREAM_BYTES && now >= LONG_STREAM_BYTES)
        (void)fcntl(descriptor, F_SETPIPE_SZ, (int)MIB);
}

int show_progress(void *user, uint64_t read, uint64_t written)
{
    progress *state = user;
    const double now = seconds_now();
    grow_pipe(STDIN_FILENO, state->read, read);
    grow_pipe(STDOUT_FILENO, state->written, written);
    state->read = read;
    state->written = written;
    if (!state->is_shown || now - state->drawn < REDRAW_SECONDS)
        return 0;
    const double elapsed = now - state->started;
    state->drawn = now;
    char remainder[64] = "";
    if (read > 0 && state->total >= read) {
        const uint64_t left = (uint64_t)(elapsed * (double)(state->total - read) / (double)read);
        (void)snprintf(remainder, sizeof remainder, ", %" PRIu64 ":%02" PRIu64 " left", left / 60,
                       left % 60);
    }
    char line[256];
    (void)snprintf(line, sizeof line, "%.0f MB, %.0f MB/s, ratio %.1f%%%s",
                   content_megabytes(state), content_megabytes(state) / elapsed,
                   archive_percent(state), remainder);
    draw_status_line(line);
    return 0;
}

void say_summary(const char *name, const progress *done)
{
    const double elapsed = seconds_now() - done->started;
    say(name, "%.3f MB, ratio %.1f%%, %.2f s, %.1f MB/s", content_megabytes(done),
        archive_percent(done), elapsed, content_megabytes(done) / elapsed);
}

void say_sizes(const char *name, const options *options, uint64_t read, uint64_t written)
{
    const progress done = {.decodes = !encodes(options), .read = read, .written = written};
    say(name, "%.3f MB, ratio %.1f%%", content_megabytes(&done), archive_percent(&done));
}
