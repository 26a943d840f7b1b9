#include "cli/report/progress.h"

#include "cli/report/messages.h"
#include "os/clock.h"
#include "os/files.h"

#include <inttypes.h>
#include <stdio.h>

#define REDRAW_SECONDS 0.2

progress start_progress(const options *options, uint64_t total)
{
    return (progress){.is_shown = !quietness && is_terminal(STANDARD_ERROR),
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

int show_progress(void *user, uint64_t read, uint64_t written)
{
    progress *state = user;
    const double now = seconds_now();
    state->read = state->read_before + read;
    state->written = state->written_before + written;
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

void continue_progress(progress *state)
{
    state->read_before = state->read;
    state->written_before = state->written;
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
