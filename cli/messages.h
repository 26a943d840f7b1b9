/* Everything that st5 says. Names pass through print_safely(), so none can drive a terminal. */
#ifndef ST5_CLI_MESSAGES_H
#define ST5_CLI_MESSAGES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Keeps printable UTF-8 as it is, and writes any other byte as \xNN. */
void print_safely(FILE *stream, const char *text);

/* One line on stderr: "st5: name: text", or "st5: text" if `name` is NULL. */
void say(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Says what errno holds, and returns false. A closed pipe ends the program quietly. */
bool say_errno(const char *name, const char *action);

typedef struct progress {
    bool is_shown;
    bool decodes;
    uint64_t total; /* bytes to read, or 0 if that is unknown */
    uint64_t read;
    uint64_t written;
    double started;
    double drawn;
} progress;

progress start_progress(bool may_show, bool decodes, uint64_t total);
/* An st5_progress_fn. */
int show_progress(void *user, uint64_t read, uint64_t written);
void erase_progress(void);
void say_summary(const char *name, const progress *done);

#endif
