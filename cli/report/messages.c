#include "cli/report/messages.h"

#include "cli/report/text.h"
#include "os/error_text.h"
#include "os/files.h"
#include "os/process.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>

const char *program_name = "st5";
unsigned quietness;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards stderr, and this: */
static bool has_status_line;

static void replace_status_line(const char *text)
{
    if (*text || has_status_line) {
        (void)fprintf(stderr, "\r%s\033[K", text);
        (void)fflush(stderr);
    }
    has_status_line = *text;
}

void draw_status_line(const char *text)
{
    pthread_mutex_lock(&lock);
    replace_status_line(text);
    pthread_mutex_unlock(&lock);
}

__attribute__((format(printf, 3, 0))) static void say_line(const char *kind, const char *name,
                                                           const char *format, va_list arguments)
{
    char text[PATH_BYTES + 1024];
    (void)vsnprintf(text, sizeof text, format, arguments);
    pthread_mutex_lock(&lock);
    replace_status_line("");
    print_safely(stderr, program_name);
    (void)fprintf(stderr, ": %s", kind);
    if (name) {
        print_safely(stderr, name);
        (void)fputs(": ", stderr);
    }
    print_safely(stderr, text);
    (void)fputc('\n', stderr);
    (void)fflush(stderr);
    pthread_mutex_unlock(&lock);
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

bool refuse(const char *name, const char *problem)
{
    say(name, "%s", problem);
    return false;
}

bool refuse_usage(const char *option, const char *problem)
{
    say(option, "%s (see %s --help)", problem, program_name);
    return false;
}

bool say_errno(const char *name, const char *action)
{
    char text[256];
    /* The library holds back the signal that would have ended the program. */
    if (errno == EPIPE) {
        draw_status_line("");
        end_by_broken_pipe();
    }
    say(name, "cannot %s: %s", action, error_text(errno, text, sizeof text));
    return false;
}
