/* Everything that st5 says on stderr. Any thread may speak. */
#ifndef ST5_CLI_MESSAGES_H
#define ST5_CLI_MESSAGES_H

#include <stdbool.h>

/* The name that the program was called by, without its folder. */
const char *program_name(void);

/* One line: "st5: name: text", or "st5: text" if `name` is NULL. */
void say(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same after "warning: ". */
void say_warning(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* One -q silences warnings, and two silence errors too. */
void set_quietness(unsigned times);

/* These three return false. */
bool refuse(const char *name, const char *problem);
bool refuse_usage(const char *option, const char *problem);
/* Says what errno holds. A closed pipe ends the program quietly. */
bool say_errno(const char *name, const char *action);

/* A line that the next one, or any message, overwrites. */
void draw_status_line(const char *text);
void erase_status_line(void);

#endif
