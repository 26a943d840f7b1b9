/* Everything that st5 says on stderr. Any thread may speak. */
#ifndef ST5_CLI_MESSAGES_H
#define ST5_CLI_MESSAGES_H

#include <stdbool.h>

/* Both are set before there are threads. */
extern const char *program_name; /* that it was called by, without its folder */
extern unsigned quietness;       /* one -q silences warnings, and two silence errors too */

/* One line: "st5: name: text", or "st5: text" if `name` is NULL. */
void say(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same after "warning: ". */
void say_warning(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These three return false. */
bool refuse(const char *name, const char *problem);
bool refuse_usage(const char *option, const char *problem);
/* Says what errno holds. A closed pipe ends the program quietly. */
bool say_errno(const char *name, const char *action);

/* A line that the next one, or any message, overwrites. "" erases it. */
void draw_status_line(const char *text);

#endif
