#include "messages.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#define REDRAW_SECONDS 0.2

static bool has_progress_line; /* guarded by stderr's lock */

static bool reorders_text(wchar_t character)
{
    return (character >= 0x202A && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

void print_safely(FILE *stream, const char *text)
{
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t before = uselocale(utf8);
    for (size_t left = strlen(text); left > 0;) {
        wchar_t character;
        size_t length = mbrtowc(&character, text, left, &(mbstate_t){0});
        if (length <= left && iswprint((wint_t)character) && !reorders_text(character)) {
            (void)fwrite(text, 1, length, stream);
        } else {
            length = 1;
            (void)fprintf(stream, "\\x%02x", (unsigned char)*text);
        }
        text += length;
        left -= length;
    }
    uselocale(before);
    if (utf8)
        freelocale(utf8);
}

void erase_progress(void)
{
    flockfile(stderr);
    if (has_progress_line)
        (void)fputs("\r\033[K", stderr);
    has_progress_line = false;
    (void)fflush(stderr);
    funlockfile(stderr);
}

void say(const char *name, const char *format, ...)
{
    char text[PATH_MAX + 1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    flockfile(stderr);
    erase_progress();
    (void)fputs("st5: ", stderr);
    if (name) {
        print_safely(stderr, name);
        (void)fputs(": ", stderr);
    }
    print_safely(stderr, text);
    (void)fputc('\n', stderr);
    funlockfile(stderr);
}

bool say_errno(const char *name, const char *action)
{
    if (errno == EPIPE) {
        /* The library's threads block the signal that would have ended the program. */
        erase_progress();
        (void)raise(SIGPIPE);
        _exit(EXIT_FAILURE);
    }
    say(name, "cannot %s: %s", action, strerror(errno));
    return false;
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

progress start_progress(bool may_show, bool decodes, uint64_t total)
{
    return (progress){.is_shown = may_show && isatty(STDERR_FILENO),
                      .decodes = decodes,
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
    state->read = read;
    state->written = written;
    if (!state->is_shown || now - state->drawn < REDRAW_SECONDS)
        return 0;
    const double elapsed = now - state->started;
    state->drawn = now;
    flockfile(stderr);
    (void)fprintf(stderr, "\r%.0f MB, %.0f MB/s, ratio %.1f%%", content_megabytes(state),
                  content_megabytes(state) / elapsed, archive_percent(state));
    if (state->total >= read) {
        const uint64_t left = (uint64_t)(elapsed * (double)(state->total - read) / (double)read);
        (void)fprintf(stderr, ", %" PRIu64 ":%02" PRIu64 " left", left / 60, left % 60);
    }
    (void)fputs("\033[K", stderr);
    (void)fflush(stderr);
    has_progress_line = true;
    funlockfile(stderr);
    return 0;
}

void say_summary(const char *name, const progress *done)
{
    const double elapsed = seconds_now() - done->started;
    say(name, "%.3f MB, ratio %.1f%%, %.2f s, %.1f MB/s", content_megabytes(done),
        archive_percent(done), elapsed, content_megabytes(done) / elapsed);
}
