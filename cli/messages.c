#include "messages.h"

#include "text.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_status_line; /* guarded by stderr's lock */
static unsigned quietness;

const char *program_name(void)
{
    return program_invocation_short_name;
}

void draw_status_line(const char *text)
{
    flockfile(stderr);
    (void)fprintf(stderr, "\r%s\033[K", text);
    (void)fflush(stderr);
    has_status_line = *text;
    funlockfile(stderr);
}

void erase_status_line(void)
{
    flockfile(stderr);
    if (has_status_line)
        draw_status_line("");
    funlockfile(stderr);
}

__attribute__((format(printf, 3, 0))) static void say_line(const char *kind, const char *name,
                                                           const char *format, va_list arguments)
{
    char text[PATH_MAX + 1024];
    (void)vsnprintf(text, sizeof text, format, arguments);
    flockfile(stderr);
    erase_status_line();
    print_safely(stderr, program_name());
    (void)fprintf(stderr, ": %s", kind);
    if (name) {
        print_safely(stderr, name);
        (void)fputs(": ", stderr);
    }
    print_safely(stderr, text);
    (void)fputc('\n', stderr);
    funlockfile(stderr);
}

void say(const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (quietness < 2)
        say_line("", name, format, arguments);
    va_end(arguments);
}

void say_warning(const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (quietness < 1)
        say_line("warning: ", name, format, arguments);
    va_end(arguments);
}

void set_quietness(unsigned times)
{
    quietness = times;
}

bool refuse(const char *name, const char *problem)
{
    say(name, "%s", problem);
    return false;
}

bool refuse_usage(const char *option, const char *problem)
{
    say(option, "%s (see %s --help)", problem, program_name());
    return false;
}

bool say_errno(const char *name, const char *action)
{
    if (errno == EPIPE) {
        /* The library's threads block the signal that would have ended the program. */
        erase_status_line();
        (void)raise(SIGPIPE);
        (void)signal(SIGPIPE, SIG_DFL); /* it was ignored, but st5grep must be able to tell */
        (void)raise(SIGPIPE);
        _exit(EXIT_FAILURE);
    }
    say(name, "cannot %s: %s", action, strerror(errno));
    return false;
}
